// Effects change the pixels of a draw's window: its colours, its sharpness, or where they lie. Each
// turns uint8 pixels into uint8 pixels of the same size, as Pillow does.

#ifndef FUSENORM_INCLUDE_FUSENORM_EFFECTS_H_
#define FUSENORM_INCLUDE_FUSENORM_EFFECTS_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "fusenorm/image.h"

namespace fusenorm {

// The comments list each kind's values. All but the flips, kAffine and kGaussianBlur leave alpha as
// it is.
enum class EffectKind {
  kBrightness,  // a factor of 0 or more; 1 changes nothing
  kContrast,    // the same
  kSaturation,  // the same
  kSharpness,   // the same
  kHue,         // a share of the colour circle, from -0.5 to 0.5
  kGrayscale,
  kInvert,
  kAutocontrast,
  kEqualize,
  kPosterize,    // the bits to keep, from 0 to 8
  kSolarize,     // the threshold from which on a value is inverted
  kSolarizeAdd,  // a whole amount from 0 to 255, and the threshold below which it is added
  kFlip,         // left to right
  kFlipVertical,
  kAffine,        // a to f: the output's point (x, y) shows (a x + b y + c, d x + e y + f)
  kGaussianBlur,  // sigma, and the kernel's rows and columns, which are odd
};

struct Effect {
  EffectKind kind = EffectKind::kInvert;
  std::array<double, 6> values = {};
  // These two are for kAffine. The fill is R, G, B, A; a grey image takes its first value.
  Filter filter = Filter::kNearest;
  std::array<uint8_t, 4> fill = {};
};

// A short list that needs no allocation.
class Effects {
 public:
  static constexpr size_t kMost = 16;

  Effects() noexcept {}  // NOLINT(modernize-use-equals-default): the unused entries stay unset

  // False, with nothing added, if the list is full.
  [[nodiscard]] bool Add(const Effect& effect) noexcept {
    if (size_ == kMost) return false;
    entries_[size_++] = effect;
    return true;
  }
  void clear() noexcept { size_ = 0; }

  size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  const Effect* data() const noexcept { return entries_; }
  const Effect* begin() const noexcept { return entries_; }
  const Effect* end() const noexcept { return entries_ + size_; }
  const Effect& operator[](size_t index) const noexcept { return entries_[index]; }
  Effect& operator[](size_t index) noexcept { return entries_[index]; }

 private:
  size_t size_ = 0;
  union {
    Effect entries_[kMost];
  };
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_EFFECTS_H_
