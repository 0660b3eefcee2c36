// Carries operations out in few passes over a window. They wait in a list until an effect needs
// statistics, or the effects end. A pass then takes the window in chunks that fit the first-level
// cache, and does the whole list and the statistics on each. Between passes the bundles stay split.

#if defined(FUSENORM_KERNELS_IMAGE_COLOUR_PASSES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_COLOUR_PASSES_INL_H_
#undef FUSENORM_KERNELS_IMAGE_COLOUR_PASSES_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_COLOUR_PASSES_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "kernels/image/colour/operation-inl.h"
#include "kernels/image/window.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::colour::HWY_NAMESPACE {

class Passes {
 public:
  // A bundle can be larger than the window's margin, so the pixels after the last whole bundle are
  // worked on in a copy.
  explicit Passes(const Window& window)
      : whole_{window.pixels, window.pixels + window.pixel_count() / kBundlePixels * kBundleBytes},
        rest_pixels_(window.pixel_count() % kBundlePixels) {
    if (rest_pixels_ == 0) return;
    for (int i = 0; i < kBundlePixels; ++i) std::memcpy(rest_ + 4 * i, whole_.end, 4);
    std::memcpy(rest_, whole_.end, 4 * rest_pixels_);
  }

  // The caller fills in what the kind needs.
  Operation& Add(Operation::Kind kind) {
    if (waiting_ == kMostWaiting) Pass(nothing_, /*joins=*/false);
    Operation& operation = operations_[waiting_++];
    operation.kind = kind;
    return operation;
  }

  // The last operation, if it still waits and is a lookup, which further maps can join for free.
  Operation* OpenLookup() {
    if (waiting_ == 0) return nullptr;
    Operation& last = operations_[waiting_ - 1];
    return last.kind == Operation::Kind::kTables ? &last : nullptr;
  }

  // Of the pixels as all operations so far leave them.
  template <typename Statistics>
  void Gather(Statistics& statistics) {
    Pass(statistics, /*joins=*/false);
    if (rest_pixels_ != 0) statistics.Discount(rest_, kBundlePixels - rest_pixels_);
  }

  void Finish() {
    Pass(nothing_, /*joins=*/true);
    std::memcpy(whole_.end, rest_, 4 * rest_pixels_);
  }

 private:
  static constexpr int kMostWaiting = 6;
  static constexpr int64_t kChunkBytes = 8192;

  struct NoStatistics {
    void Add(Bundles /*bundles*/) {}
  };

  template <typename Statistics>
  void Pass(Statistics& statistics, bool joins) {
    if (waiting_ == 0 && is_split_ == joins) operations_[waiting_++].kind = Operation::Kind::kNone;
    for (int i = 0; i < waiting_; ++i) {
      if (operations_[i].kind != Operation::Kind::kTables) continue;
      for (uint8_t* table : operations_[i].tables) ByteTable::Arrange(table);
    }
    for (uint8_t* at = whole_.begin; at != whole_.end;) {
      const Bundles chunk = {at, at + std::min<int64_t>(kChunkBytes, whole_.end - at)};
      RunWaiting(chunk, joins);
      statistics.Add(chunk);
      at = chunk.end;
    }
    if (rest_pixels_ != 0) {
      RunWaiting({rest_, rest_ + kBundleBytes}, joins);
      statistics.Add({rest_, rest_ + kBundleBytes});
    }
    waiting_ = 0;
    is_split_ = !joins;
  }

  void RunWaiting(Bundles chunk, bool joins) const {
    for (int i = 0; i < waiting_; ++i) {
      Run(operations_[i], chunk, {i == 0 && !is_split_, i == waiting_ - 1 && joins});
    }
  }

  Operation operations_[kMostWaiting];
  HWY_ALIGN uint8_t rest_[kBundleBytes];
  Bundles whole_;
  int64_t rest_pixels_;
  int waiting_ = 0;
  bool is_split_ = false;
  NoStatistics nothing_;
};

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_PASSES_INL_H_
