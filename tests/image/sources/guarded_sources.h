// Planes and rows of random pixels, laid out in every way, against pages that fault.

#ifndef FUSENORM_TESTS_IMAGE_SOURCES_GUARDED_SOURCES_H_
#define FUSENORM_TESTS_IMAGE_SOURCES_GUARDED_SOURCES_H_

#include "tests/image/guarded_call.h"

namespace fusenorm::test {

enum class Strides { kPacked, kPadded, kBottomUp, kTransposed, kSpread, kTiny };
inline constexpr Strides kAllStrides[] = {Strides::kPacked,   Strides::kPadded,
                                          Strides::kBottomUp, Strides::kTransposed,
                                          Strides::kSpread,   Strides::kTiny};

enum class Spacing { kEven, kBlocks, kShuffled, kRepeated, kOverlapping, kFenced };
inline constexpr Spacing kSpacings[] = {Spacing::kEven,        Spacing::kBlocks,
                                        Spacing::kShuffled,    Spacing::kRepeated,
                                        Spacing::kOverlapping, Spacing::kFenced};

// A view, the same pixels packed, and words for a failure.
struct SourceExample {
  Source source;
  Picture picture;
  std::string text;
};

// The views share one stretch of memory that never changes, so they all last as long as this does.
class GuardedSources {
 public:
  // For views of up to this many pixels.
  GuardedSources(Dice& dice, int64_t most_pixels);

  // Some of the planes touch the guard page before them, and the others the one after.
  SourceExample Planes(Size size, PixelFormat format, Strides strides);
  // Each plane has its own kind of strides.
  SourceExample MixedPlanes(Size size, PixelFormat format);
  SourceExample Rows(Size size, PixelFormat format, Spacing spacing, bool has_padded_pixels);
  // With any colours, and with U and V in pairs or apart.
  SourceExample Frame(Size size);
  // Any of those, or an ImageView.
  SourceExample Any(Size size, PixelFormat format);

 private:
  static constexpr int64_t kFences = 8;

  Plane AnyPlane(Size size, Strides strides);
  // `bytes` of memory beside a guard page.
  const uint8_t* AtAnEdge(int64_t bytes);
  std::vector<int64_t> RowOffsets(int64_t rows, int64_t row_bytes, Spacing spacing);

  Dice& dice_;
  int64_t page_;
  GuardedBuffer memory_;
  GuardedBuffer fenced_;  // every second page faults
  std::vector<std::vector<const uint8_t*>> row_lists_;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_IMAGE_SOURCES_GUARDED_SOURCES_H_
