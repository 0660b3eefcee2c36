// A fused Pipeline gives what its stages give one after another.

#include <algorithm>

#include "tests/image/guarded_call.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

Bytes InStages(const Picture& picture, const Draw& draw, const Style& style,
               const NormalizeOptions& options) {
  return Definition(options).Tensor(Drawn(picture, draw, style), draw.augment);
}

FUSENORM_TARGET_SUITE(Fusion);

TEST_P(Fusion, AnyDrawGivesWhatItsStagesGive) {
  GuardedCall guarded(1 << 16);
  Dice dice(1);
  for (const Variant& variant : PipelineVariants()) {
    for (int trial = 0; trial < (ShortRun() ? 2 : 24); ++trial) {
      const NormalizeOptions options = dice.AnyOptions(variant);
      const Style style = dice.AnyStyle(variant.channels);
      const Pipeline pipeline = PipelineFor(style, options);
      const Size most{14, ShortRun() ? 70 : 150}, size = dice.AnySize(most);
      const Picture picture = dice.AnyPicture(size, variant.format);
      const Draw draw = dice.AnyDraw(size, most, trial % 2 == 0);
      const Edge edge = dice.OneOf(kEdges);
      const ImageView image = guarded.PlaceAnyhow(picture, edge, dice);
      const size_t inset = dice.Coin() ? 0 : BytesOf(variant.dtype) * dice.Between(0, 15);
      ASSERT_TRUE(guarded.Gives(InStages(picture, draw, style, options), edge, inset,
                                [&](Buffer output) { return pipeline.Run(image, draw, output); }))
          << Text(image) << Text(draw) << Text(style) << Text(options);
    }
  }
}

// Large enough to pass through the kernels in several bands, and to be split among threads.
TEST_P(Fusion, ALargeDrawGivesWhatItsStagesGive) {
  Dice dice(5);
  const std::vector<Variant> variants = PipelineVariants();
  for (int trial = 0; trial < (ShortRun() ? 2 : 48); ++trial) {
    const Variant variant = dice.OneOf(variants);
    const NormalizeOptions options = dice.AnyOptions(variant);
    const Style style = dice.AnyStyle(variant.channels);
    const Pipeline pipeline = PipelineFor(style, options);
    Draw draw;
    draw.source = {dice.Between(50, 300), dice.Between(50, 300)};
    draw.crop = {1, 2, draw.source.height - 3, draw.source.width - 5};
    draw.resized = {dice.Between(20, 250), dice.Between(20, 250)};
    if (trial % 4 == 3) draw.resized = {draw.crop.height, draw.crop.width};
    draw.window = {dice.Between(-100, 15), dice.Between(-100, 15), dice.Between(250, 350),
                   dice.Between(250, 350)};
    draw.augment = dice.AnyAugment({draw.window.height, draw.window.width});
    const Picture picture = dice.AnyPicture(draw.source, variant.format);
    BackwardExecutor executor(1 + trial % 5);
    ASSERT_TRUE(SameBytes(Apply(pipeline, picture, draw, &executor),
                          InStages(picture, draw, style, options)))
        << Text(draw) << Text(style) << Text(options);
  }
}

TEST_P(Fusion, AKeyGivesWhatItsDrawGives) {
  Dice dice(2);
  const std::vector<Variant> variants = PipelineVariants();
  for (uint64_t trial = 0; trial < (ShortRun() ? 14 : 280); ++trial) {
    const Variant variant = dice.OneOf(variants);
    NormalizeOptions options = dice.AnyOptions(variant);
    Style style = dice.AnyStyle(variant.channels);
    options.pillow = style.pillow;
    const Size to{dice.Between(12, 40), dice.Between(12, 40)};
    Letterbox letterbox = WithFilter(Letterbox{to.height, to.width}, style);
    letterbox.fill = style.fill;
    const std::vector<Step> lists[] = {
        {letterbox},
        {},
        {PaddedCrop({20, 20}, {1, 2, 3, 4}, style)},
        {WithFilter(RandomResizedCrop{to.height, to.width}, style)},
        {WithFilter(Resize{to.width}, style), CenterCrop{12}},
        {CenterCrop{18, 19}, RandomCrop{15}, WithFilter(Resize{to.height, to.width}, style)},
        {WithFilter(Resize{to.height, to.width}, style), PaddedCrop(to, 4, style)}};
    std::vector<Step> steps = lists[trial % 7];
    if (trial % 7 == 0) style.padding_mode = PaddingMode::kConstant;
    steps.insert(steps.end(), {RandomHorizontalFlip{}, RandomVerticalFlip{}, RandomErasing{}});
    const Pipeline pipeline = PipelineOf(steps, options);

    const Picture picture =
        dice.AnyPicture({dice.Between(20, 60), dice.Between(20, 60)}, variant.format);
    const SampleKey key{dice.Next(), dice.Next(), trial};
    const Draw draw = Must(pipeline.Sample(picture.height, picture.width, key));
    const Bytes expected = InStages(picture, draw, style, options);
    ASSERT_TRUE(SameBytes(Apply(pipeline, picture, key), expected))
        << Text(draw) << Text(style) << Text(options);
    ASSERT_TRUE(SameBytes(Apply(pipeline, picture, draw), expected));
  }
}

TEST_P(Fusion, AMaskTakesTheImagesDrawWithItsOwnFilterAndFill) {
  const Pipeline for_images =
      PipelineOf({RandomResizedCrop{24}, CenterCrop{30}, RandomHorizontalFlip{}, RandomErasing{1}});
  Resize nearest{1};
  nearest.filter = Filter::kNearest;
  CenterCrop ignored{1};
  ignored.fill = {255};
  const Pipeline for_masks = PipelineOf({nearest, ignored}, PixelOptions());
  const Picture mask = Dice(3).AnyPicture({40, 50}, PixelFormat::kGray);
  for (uint64_t index = 0; index < 6; ++index) {
    const Draw draw = Must(for_images.Sample(40, 50, {1, 0, index}));
    ASSERT_GT(draw.augment.erase.height, 0);
    ASSERT_EQ(Text(draw.window), Text(Rect{-3, -3, 30, 30}));
    const Picture padded =
        Drawn(mask, draw, {Filter::kNearest, true, {}, PaddingMode::kConstant, {255}});
    EXPECT_TRUE(SameBytes(Apply(for_masks, mask, draw),
                          Definition(PixelOptions()).Tensor(padded, {draw.augment.flip, {}})));
  }
}

TEST_P(Fusion, TheStepsEraseFillServesAsTheOptionsDoes) {
  RandomErasing erasing{1};
  erasing.fill.values = {1, 2, 3};
  NormalizeOptions options;
  options.erase_fill = erasing.fill;
  const Picture picture = Dice(4).AnyPicture({20, 30}, PixelFormat::kBGR);
  const Pipeline pipeline = PipelineOf({erasing});
  const Augment augment = Must(pipeline.Sample(20, 30, {})).augment;
  ASSERT_GT(augment.erase.height, 0);
  EXPECT_TRUE(SameBytes(Apply(pipeline, picture), Definition(options).Tensor(picture, augment)));
}

// The image is three pages wide, and only a band of the middle page can be read. A crop that fills
// that band may touch nothing else, and nor may a window whose filter reaches no further.
TEST_P(Fusion, OnlyPixelsThatReachTheOutputAreRead) {
  const int64_t page = PageBytes();
  constexpr int64_t kBand = 16;
  const GuardedBuffer memory(3 * kBand * 3 * page);
  ASSERT_TRUE(ClosePages(memory.begin(), memory.end() - memory.begin()));
  for (int64_t y = kBand; y < 2 * kBand; ++y) {
    uint8_t* band = memory.begin() + (3 * y + 1) * page;
    ASSERT_TRUE(OpenPages(band, page));
    std::fill_n(band, page, 77);
  }
  for (const PixelFormat format : {PixelFormat::kGray, PixelFormat::kRGB, PixelFormat::kRGBA}) {
    const int64_t channels = ChannelsOf(format);
    const ImageView image{memory.begin(), 3 * kBand, 3 * page / channels, format, 3 * page};
    const int64_t first = (page + channels - 1) / channels;
    const int64_t end = 2 * page / channels;
    for (const Filter filter : kFilters) {
      Resize resize{1};
      resize.filter = filter;
      const Pipeline pipeline = PipelineOf({resize}, PixelOptions());
      Draw draw;
      draw.source = {image.height, image.width};
      for (const int64_t left : {first, end - 100}) {
        draw.crop = {kBand, left, kBand, 100};
        draw.resized = {7, 45};
        draw.window = {0, 0, 7, 45};
        EXPECT_TRUE(SameBytes(Apply(pipeline, image, draw), Bytes(7 * 45 * channels, 77)));
      }
      draw.crop = {0, 0, image.height, image.width};
      draw.resized = {image.height / 2, image.width / 2};
      const int64_t reach = filter == Filter::kLanczos ? 3 : 2, rows = kBand / 2 - 2 * reach;
      for (const int64_t left : {first / 2 + reach + 1, end / 2 - reach - 41}) {
        draw.window = {kBand / 2 + reach, left, rows, 40};
        EXPECT_TRUE(SameBytes(Apply(pipeline, image, draw), Bytes(rows * 40 * channels, 77)));
      }
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
