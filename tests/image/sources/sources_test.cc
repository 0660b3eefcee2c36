// Planes and rows give the bits that the same pixels give as an ImageView.

#include "tests/image/sources/guarded_sources.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

class Sources : public TargetTest {
 protected:
  // With any options and style that suit the variant.
  testing::AssertionResult IsExact(const SourceExample& example, const Variant& variant,
                                   const Draw& draw, Executor* executor = nullptr) {
    const NormalizeOptions options = dice_.AnyOptions(variant);
    const Style style = dice_.AnyStyle(variant.channels);
    const Pipeline pipeline = PipelineFor(style, options);
    return guarded_.Gives(
               Apply(pipeline, example.picture, draw), dice_.OneOf(kEdges), 0,
               [&](Buffer output) { return pipeline.Run(example.source, draw, output, executor); })
           << "; " << example.text << Text(draw) << Text(style) << Text(options);
  }

  // Half of them show the whole source, and so read up to its guard pages.
  Draw AnyDraw(Size source, bool resizes) {
    if (dice_.Coin()) return dice_.AnyDraw(source, most_, resizes);
    Draw draw = WholeDraw(source, resizes ? dice_.AnySize(most_) : source);
    draw.augment = dice_.AnyAugment(draw.resized);
    return draw;
  }

  Dice dice_{1};
  const Size most_ = ShortRun() ? Size{10, 70} : Size{40, 150};
  const std::vector<Variant> variants_ = PipelineVariants();
  GuardedCall guarded_{1 << 22};
};
FUSENORM_INSTANTIATE_ON_TARGETS(Sources);

TEST_P(Sources, PlanesWithAnyStrides) {
  GuardedSources sources(dice_, most_.height * most_.width);
  int trial = 0;
  for (const Variant& variant : variants_) {
    for (const Strides strides : kAllStrides) {
      for (const bool resizes : {false, true}) {
        if (ShortRun() && ++trial % 11 != 0) continue;
        const Size size = dice_.AnySize(most_);
        const SourceExample example = dice_.Between(0, 7) == 0
                                          ? sources.MixedPlanes(size, variant.format)
                                          : sources.Planes(size, variant.format, strides);
        ASSERT_TRUE(IsExact(example, variant, AnyDraw(size, resizes)));
      }
    }
  }
}

TEST_P(Sources, RowsWithAnySpacing) {
  GuardedSources sources(dice_, most_.height * most_.width);
  int trial = 0;
  for (const Variant& variant : variants_) {
    for (const Spacing spacing : kSpacings) {
      for (const int way : {0, 1, 2, 3}) {
        if (ShortRun() && ++trial % 19 != 0) continue;
        const Size size = dice_.AnySize(most_);
        const SourceExample example = sources.Rows(size, variant.format, spacing, way / 2 == 1);
        ASSERT_TRUE(IsExact(example, variant, AnyDraw(size, way % 2 == 1)));
      }
    }
  }
}

TEST_P(Sources, PlanesOfEveryWidth) {
  GuardedSources sources(dice_, 2 * 130);
  for (const PixelFormat format : {PixelFormat::kRGB, PixelFormat::kBGRA}) {
    const Pipeline pipeline = PipelineOf({}, PixelOptions(format));
    for (int64_t width = 1; width <= 130; ++width) {
      for (int trial = 0; trial < (ShortRun() ? 1 : 8); ++trial) {
        const SourceExample example = sources.Planes({2, width}, format, Strides::kPadded);
        ASSERT_TRUE(
            guarded_.Gives(example.picture.bytes, dice_.OneOf(kEdges), 0,
                           [&](Buffer output) { return pipeline.Run(example.source, output); }))
            << example.text << width;
      }
    }
  }
}

// A large shrink takes three planes at once. Their rows may be shorter than one load.
TEST_P(Sources, ShrunkPlanesOfEveryWidth) {
  GuardedSources sources(dice_, 40 * 700);
  const Variant variant = {PixelFormat::kRGB, 3, DType::kU8, Layout::kNHWC};
  for (int64_t width = 10; width <= 700; width += ShortRun() ? 99 : width < 150 ? 1 : 11) {
    const Size size = {dice_.Between(1, 40), width};
    const Draw draw = WholeDraw(size, {dice_.Between(1, 9), 1 + width / dice_.Between(8, 30)});
    ASSERT_TRUE(IsExact(sources.Planes(size, variant.format, Strides::kPadded), variant, draw));
  }
}

// Without a resize, the fused kernel reads a grey plane or a list of rows where it lies, and has
// paths of its own for short rows.
TEST_P(Sources, ShortRowsThatOverlap) {
  GuardedSources sources(dice_, 40 * 70);
  for (const Variant& variant : variants_) {
    for (int trial = 0; trial < (ShortRun() ? 1 : 12); ++trial) {
      const Size size = {dice_.Between(2, 40), dice_.Between(1, dice_.Coin() ? 8 : 70)};
      const SourceExample example =
          variant.format == PixelFormat::kGray
              ? sources.Planes(size, variant.format, Strides::kTiny)
              : sources.Rows(size, variant.format, Spacing::kOverlapping, false);
      ASSERT_TRUE(IsExact(example, variant, AnyDraw(size, false)));
    }
  }
}

// Many bands, large shrinks, and sources so thin that the vertical pass comes first.
TEST_P(Sources, LargeOnesWithAnExecutor) {
  const int64_t side = ShortRun() ? 150 : 500;
  GuardedSources sources(dice_, side * side);
  for (int trial = 0; trial < (ShortRun() ? 4 : 90); ++trial) {
    const Variant variant = dice_.OneOf(variants_);
    const Size size = trial % 3 == 0 ? Size{dice_.Between(2 * side, 4 * side), dice_.Between(1, 5)}
                                     : Size{dice_.Between(side / 2, side), dice_.Between(40, side)};
    const SourceExample example = sources.Any(size, variant.format);
    Draw draw =
        WholeDraw(size, trial % 4 == 3 ? size : dice_.AnySize({250, dice_.Coin() ? 30 : 250}));
    if (dice_.Coin()) draw.window = {dice_.Between(-50, 9), dice_.Between(-50, 9), 260, 255};
    BackwardExecutor executor(1 + trial % 5);
    ASSERT_TRUE(IsExact(example, variant, draw, &executor));
  }
}

// A long vertical filter on a wide output makes the resize work in strips, and the planes' results
// are joined strip by strip.
TEST_P(Sources, InStrips) {
  std::vector<Draw> draws = {WholeDraw({400, 4}, {1, 1100})};
  // Several rows, and a shrink for the other horizontal pass.
  if (!ShortRun()) draws = {WholeDraw({400, 4}, {3, 3001}), WholeDraw({2000, 700}, {2, 140})};
  for (const Draw& draw : draws) {
    GuardedSources sources(dice_, draw.source.height * draw.source.width);
    const PixelFormat format = draw.source.width == 4 ? PixelFormat::kBGR : PixelFormat::kRGBA;
    const Pipeline pipeline = PipelineFor({Filter::kLanczos}, PixelOptions(format));
    for (const SourceExample& example :
         {sources.Planes(draw.source, format, Strides::kPadded),
          sources.Rows(draw.source, format, Spacing::kBlocks, true)}) {
      ASSERT_TRUE(
          guarded_.Gives(Apply(pipeline, example.picture, draw), Edge::kLastByte, 0,
                         [&](Buffer output) { return pipeline.Run(example.source, draw, output); }))
          << example.text << Text(draw);
    }
  }
}

TEST_P(Sources, ABatchMayMixTheKinds) {
  GuardedSources sources(dice_, 60 * 90);
  ThreadPool pool(3);
  BackwardExecutor backward(4);
  Executor* const executors[] = {&pool, &backward, nullptr};
  for (uint64_t trial = 0; trial < (ShortRun() ? 2 : 24); ++trial) {
    const Variant variant = dice_.OneOf(variants_);
    NormalizeOptions options = dice_.AnyOptions(variant);
    const Style style = dice_.AnyStyle(variant.channels);
    options.pillow = style.pillow;
    const Pipeline pipeline = PipelineOf(
        {WithFilter(RandomResizedCrop{60}, style), PaddedCrop({64, 64}, 4, style), RandomErasing{}},
        options);
    std::vector<Source> images;
    std::vector<SampleKey> keys;
    std::vector<Draw> draws;
    Bytes expected;
    for (uint64_t index = 0; index < 7; ++index) {
      const bool takes_any_format = variant.channels == 3 && variant.dtype != DType::kU8;
      const Size size = dice_.AnySize({60, 90});
      const SourceExample example =
          sources.Any(size, takes_any_format ? dice_.OneOf(kFormats) : variant.format);
      images.push_back(example.source);
      keys.push_back({1, trial, index});
      draws.push_back(Must(pipeline.Sample(size.height, size.width, keys.back())));
      Append(expected, Apply(pipeline, example.picture, keys.back()));
    }
    Executor* executor = executors[trial % 3];
    ASSERT_TRUE(guarded_.Gives(expected, Edge::kLastByte, 0, [&](Buffer output) {
      Must(pipeline.CheckBatch(images, keys, output));
      return pipeline.RunBatch(images, keys, output, executor);
    })) << trial;
    ASSERT_TRUE(guarded_.Gives(expected, Edge::kFirstByte, 0, [&](Buffer output) {
      Must(pipeline.CheckBatch(images, draws, output));
      return pipeline.RunBatch(images, draws, output, executor);
    })) << trial;
  }
  EXPECT_GT(backward.tasks(), 0);
}

TEST(SourceViews, ContiguousPlanesAreATensorsChannels) {
  const Bytes tensor = {1, 2, 3, 4, 11, 12, 13, 14, 21, 22, 23, 24};
  const PlanarView planes = PlanarView::Contiguous({tensor.data(), tensor.size()}, 2, 2);
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  EXPECT_EQ(Written(12, [&](Buffer output) { return pipeline.Run(planes, output); }),
            (Bytes{1, 11, 21, 2, 12, 22, 3, 13, 23, 4, 14, 24}));
}

TEST(SourceViews, NegativeStridesStartFromTheFarEndOfTheMemory) {
  const Bytes memory = {1, 2, 3, 9, 4, 5, 6};
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  const auto pixels = [&](int64_t row_stride, int64_t pixel_stride) {
    const Plane plane = {{memory.data(), memory.size()}, row_stride, pixel_stride};
    const PlanarView view = {{plane}, 2, 3, PixelFormat::kGray};
    return Written(6, [&](Buffer output) { return pipeline.Run(view, output); });
  };
  EXPECT_EQ(pixels(-4, 1), (Bytes{4, 5, 6, 1, 2, 3}));
  EXPECT_EQ(pixels(4, -1), (Bytes{3, 2, 1, 6, 5, 4}));
  EXPECT_EQ(pixels(0, 2), (Bytes{1, 3, 4, 1, 3, 4}));
}

// A braced list could fit an overload for ImageView and one for Source, and then fail to compile.
TEST(SourceViews, BracedListsPickAnOverload) {
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  const uint8_t pixel[] = {1, 2, 3};
  const uint8_t* const rows[] = {pixel};
  const ImageView view = {pixel, 1, 1}, views[] = {view, view};
  const PlanarView planes = PlanarView::Contiguous({pixel, 3}, 1, 1);
  const RowsView listed = {rows, 1};
  const Source sources[] = {planes, listed};
  const Draw draw = WholeDraw({1, 1}, {1, 1});
  const SampleKey key;
  using Call = std::function<Status(Buffer)>;
  for (const Call& call : std::initializer_list<Call>{
           [&](Buffer to) {
             return pipeline.Run({pixel, 1, 1}, to);
           },
           [&](Buffer to) {
             return pipeline.Run({pixel, 1, 1}, {1, 2, 3}, {to.data, 3}, nullptr);
           },
           [&](Buffer to) {
             return pipeline.Run({pixel, 1, 1, PixelFormat::kRGB, 3}, draw, to);
           },
           [&](Buffer to) { return pipeline.Run({view}, key, to); },
           [&](Buffer to) { return pipeline.RunBatch({view}, to); },
           [&](Buffer to) {
             return pipeline.RunBatch({{pixel, 1, 1}}, to);
           },
           [&](Buffer to) { return pipeline.Run(planes, to); },
           [&](Buffer to) {
             return pipeline.Run(listed, {1, 2, 3}, to);
           }}) {
    EXPECT_EQ(Written(3, call), (Bytes{1, 2, 3}));
  }
  for (const Call& call : std::initializer_list<Call>{
           [&](Buffer to) {
             return pipeline.RunBatch({view, view}, to);
           },
           [&](Buffer to) {
             return pipeline.RunBatch({view, view}, {key, key}, to);
           },
           [&](Buffer to) {
             return pipeline.RunBatch({view, view}, {draw, draw}, to);
           },
           [&](Buffer to) {
             return pipeline.RunBatch({{pixel, 1, 1}, {pixel, 1, 1}}, to);
           },
           [&](Buffer to) {
             return pipeline.RunBatch({views, 2}, {{1, 2, 3}, {1, 2, 4}}, to);
           },
           [&](Buffer to) {
             return pipeline.RunBatch({view, planes}, to);
           },
           [&](Buffer to) {
             return pipeline.RunBatch({listed, planes}, {key, key}, to);
           },
           [&](Buffer to) { return pipeline.RunBatch(sources, to); }}) {
    EXPECT_EQ(Written(6, call), (Bytes{1, 2, 3, 1, 2, 3}));
  }
  uint8_t output[6];
  EXPECT_TRUE(IsOk(pipeline.CheckBatch({view, view}, {key, key}, {output, 6})));
  EXPECT_TRUE(IsOk(pipeline.CheckBatch({view, view}, {draw, draw}, {output, 6})));
  EXPECT_TRUE(IsOk(pipeline.RunBatch({}, {output, 6})));
}

}  // namespace
}  // namespace fusenorm::test
