// Normalizer over widths, alignments, strides and erase boxes, between guard pages.

#include "tests/image/guarded_call.h"

namespace fusenorm::test {
namespace {

// A Normalizer beside its definition.
class Pair {
 public:
  explicit Pair(const NormalizeOptions& options)
      : options_(options), normalizer_(Must(Normalizer::Create(options))), definition_(options) {}

  testing::AssertionResult Agree(GuardedCall& guarded, const ImageView& image,
                                 const Augment& augment, Edge edge, size_t inset = 0) const {
    testing::AssertionResult same =
        guarded.Gives(definition_.Tensor(Picture(image), augment), edge, inset,
                      [&](Buffer output) { return normalizer_.Run(image, augment, output); });
    if (same) return same;
    return same << "; " << Text(options_) << Text(image) << Text(augment) << "inset " << inset;
  }

 private:
  NormalizeOptions options_;
  Normalizer normalizer_;
  Definition definition_;
};

NormalizeOptions WithStores(NormalizeOptions options, Stores stores) {
  options.stores = stores;
  return options;
}

FUSENORM_TARGET_SUITE(ImageSweep);

// The short form keeps every variant, kind of constants and width, with each flip at alternate
// edges.
TEST_P(ImageSweep, EveryWidthAgainstBothGuardPages) {
  GuardedCall guarded(1 << 14);
  Dice dice(1);
  // The reference is slow, and has one way to store.
  const int passes = ShortRun() || GetParam() == "scalar" ? 2 : 8;
  for (const Variant& variant : NormalizerVariants()) {
    for (int pass = 0; pass < passes; ++pass) {
      NormalizeOptions options =
          dice.AnyOptions(variant, pass % 2 == 0 ? Constants::kImageNet : Constants::kAwkward);
      if (passes == 8) {
        options.bgr_output = pass / 2 % 2 == 1;
        options.stores = pass / 4 == 1 ? Stores::kStreaming : Stores::kCached;
      }
      const Pair pair(options);
      for (int64_t width = 1; width <= 130; ++width) {
        const Size size{dice.Between(1, ShortRun() ? 2 : 3), width};
        const Picture picture = dice.AnyPicture(size, variant.format);
        for (const Edge edge : kEdges) {
          const ImageView image = guarded.PlaceAnyhow(picture, edge, dice);
          for (const bool flip : {false, true}) {
            if (ShortRun() && flip != ((edge == Edge::kLastByte) == (pass == 0))) continue;
            const Rect box = dice.Between(0, 3) == 0 ? dice.AnyBox(size) : Rect{};
            ASSERT_TRUE(pair.Agree(guarded, image, {flip, box}, edge));
          }
        }
      }
    }
  }
}

TEST_P(ImageSweep, EveryAlignmentOfTheOutput) {
  GuardedCall guarded(1 << 16);
  Dice dice(2);
  for (const Variant& variant : NormalizerVariants()) {
    for (const Stores stores : {Stores::kStreaming, Stores::kCached}) {
      const Pair pair(WithStores(dice.AnyOptions(variant), stores));
      const size_t element = BytesOf(variant.dtype);
      const size_t step = ShortRun() ? 7 * element : element;
      for (size_t inset = dice.Next() % step / element * element; inset < 64; inset += step) {
        const Size size{dice.Between(1, 4), dice.Between(1, 300)};
        const Edge edge = dice.OneOf(kEdges);
        const ImageView image =
            guarded.PlaceAnyhow(dice.AnyPicture(size, variant.format), edge, dice);
        ASSERT_TRUE(pair.Agree(guarded, image, dice.AnyAugment(size), edge, inset));
      }
    }
  }
}

// With an odd row length, the rows also begin at every alignment.
TEST_P(ImageSweep, EveryStrideInBothDirections) {
  GuardedCall guarded(1 << 14);
  Dice dice(3);
  for (const PixelFormat format : kFormats) {
    for (const Layout layout : kImageLayouts) {
      const Pair pair(dice.AnyOptions({format, 3, dice.OneOf(kImageTypes), layout}));
      for (int64_t gap = 0; gap <= 65; gap += ShortRun() ? 13 : 1) {
        const Size size{3, dice.Between(1, 100)};
        const Picture picture = dice.AnyPicture(size, format);
        for (const Edge edge : kEdges) {
          for (const bool bottom_up : {false, true}) {
            ASSERT_TRUE(pair.Agree(guarded, guarded.Place(picture, edge, gap, bottom_up),
                                   dice.AnyAugment(size), edge));
          }
        }
      }
    }
  }
}

TEST_P(ImageSweep, BytesBetweenRowsAreNeverRead) {
  GuardedCall guarded(1 << 15);
  Dice dice(4);
  for (const Variant& variant : NormalizerVariants()) {
    const Pair pair(dice.AnyOptions(variant));
    for (int64_t width = 1; width <= 130; width += ShortRun() ? dice.Between(1, 60) : 1) {
      const Size size{dice.Between(2, 4), width};
      const Picture picture = dice.AnyPicture(size, variant.format);
      for (const Edge edge : kEdges) {
        const ImageView image = guarded.Fence(picture, edge, dice.Coin());
        ASSERT_TRUE(pair.Agree(guarded, image, dice.AnyAugment(size), edge));
      }
    }
  }
}

// Every pair of a left and a right edge, over more than the widest vector of pixels. The variants
// take turns.
TEST_P(ImageSweep, EveryEraseSpan) {
  constexpr int64_t kWidth = 83;
  GuardedCall guarded(1 << 14);
  Dice dice(5);
  std::vector<std::pair<Picture, Pair>> variants;
  for (const Variant& variant : NormalizerVariants()) {
    variants.emplace_back(dice.AnyPicture({3, kWidth}, variant.format),
                          Pair(dice.AnyOptions(variant)));
  }
  size_t turn = 0;
  for (int64_t left = 0; left < kWidth; ++left) {
    for (int64_t right = left + 1; right <= kWidth; right += ShortRun() ? 7 : 1) {
      for (const bool flip : {false, true}) {
        const auto& [picture, pair] = variants[(turn++ / 2 + left) % variants.size()];
        const Rect rows = dice.AnyBox({3, 1});
        const Edge edge = dice.OneOf(kEdges);
        ASSERT_TRUE(pair.Agree(guarded, guarded.PlaceAnyhow(picture, edge, dice),
                               {flip, {rows.top, left, rows.height, right - left}, dice.Coin()},
                               edge));
      }
    }
  }
}

// Long rows and long columns pass the ends of whatever buffers a kernel keeps.
TEST_P(ImageSweep, LargerShapes) {
  GuardedCall guarded(1 << 20);
  Dice dice(6);
  for (const Variant& variant : NormalizerVariants()) {
    for (const Stores stores : {Stores::kStreaming, Stores::kCached}) {
      const Pair pair(WithStores(dice.AnyOptions(variant), stores));
      for (int trial = 0; trial < (ShortRun() ? 1 : 6); ++trial) {
        const int64_t near_a_power =
            (64 << dice.Between(1, ShortRun() ? 4 : 7)) + dice.Between(-2, 2);
        const Size sizes[] = {{2, near_a_power},
                              {dice.Between(100, 600), dice.Between(1, 5)},
                              {dice.Between(20, 40), dice.Between(20, 70)},
                              {dice.Between(5, 12), 16 * dice.Between(1, 20)}};
        const Size size = dice.OneOf(sizes);
        const Edge edge = dice.OneOf(kEdges);
        const ImageView image =
            guarded.PlaceAnyhow(dice.AnyPicture(size, variant.format), edge, dice);
        const size_t inset = dice.Coin() ? 0 : BytesOf(variant.dtype) * dice.Between(0, 15);
        ASSERT_TRUE(pair.Agree(guarded, image, dice.AnyAugment(size), edge, inset));
      }
    }
  }
}

// Sixteen 16-bit values fill half a cache line. A plane may begin or end with such a half, and if
// it has an odd number of them, the next plane does the opposite.
TEST_P(ImageSweep, StreamedPlanesOfHalfCacheLines) {
  GuardedCall guarded(1 << 14);
  Dice dice(8);
  for (const Variant& variant : NormalizerVariants()) {
    if (variant.layout != Layout::kNCHW || BytesOf(variant.dtype) != 2) continue;
    const Pair pair(WithStores(dice.AnyOptions(variant), Stores::kStreaming));
    for (const Size size : {Size{1, 16}, Size{2, 16}, Size{3, 80}, Size{4, 72}}) {
      for (const size_t inset : {0, 2, 32, 62}) {
        const ImageView image =
            guarded.PlaceAnyhow(dice.AnyPicture(size, variant.format), Edge::kFirstByte, dice);
        ASSERT_TRUE(pair.Agree(guarded, image, dice.AnyAugment(size), Edge::kFirstByte, inset));
      }
    }
  }
}

// Planes of an odd size begin at different alignments, so they cannot be streamed in step.
TEST_P(ImageSweep, StreamedPlanesOfAnOddSize) {
  GuardedCall guarded(1 << 20);
  Dice dice(7);
  for (const Variant& variant : NormalizerVariants()) {
    if (variant.layout != Layout::kNCHW || variant.channels == 1) continue;
    if (ShortRun() && variant.format != PixelFormat::kBGR) continue;
    const Pair pair(WithStores(dice.AnyOptions(variant), Stores::kStreaming));
    const Size size{2 * dice.Between(65, 110) + 1, 2 * dice.Between(65, 110) + 1};
    const ImageView image =
        guarded.PlaceAnyhow(dice.AnyPicture(size, variant.format), Edge::kLastByte, dice);
    ASSERT_TRUE(pair.Agree(guarded, image, dice.AnyAugment(size), Edge::kLastByte));
  }
}

}  // namespace
}  // namespace fusenorm::test
