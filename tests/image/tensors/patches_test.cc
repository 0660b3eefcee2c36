// Outputs in the order of patches hold the values of the plain tensors, rearranged.

#include <algorithm>

#include "tests/image/guarded_call.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

// `frames` are plain tensors of `planes` planes.
Bytes InPatches(const std::vector<Bytes>& frames, Size size, int64_t planes, Patches patches) {
  const auto [side, merge, depth] = patches;
  const auto count = static_cast<int64_t>(frames.size());
  const auto pixel_bytes =
      static_cast<int64_t>(frames[0].size()) / (planes * size.height * size.width);
  Bytes all;
  const auto add_patch = [&, side = side, depth = depth](int64_t first, int64_t top, int64_t left) {
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (int64_t t = first; t < first + depth; ++t) {
        for (int64_t y = top; y < top + side; ++y) {
          const uint8_t* row = &frames[std::min(
              t, count - 1)][((plane * size.height + y) * size.width + left) * pixel_bytes];
          all.insert(all.end(), row, row + side * pixel_bytes);
        }
      }
    }
  };
  for (int64_t first = 0; first < count; first += depth) {
    for (int64_t top = 0; top < size.height; top += side * merge) {
      for (int64_t left = 0; left < size.width; left += side * merge) {
        for (int64_t i = 0; i < merge * merge; ++i)
          add_patch(first, top + i / merge * side, left + i % merge * side);
      }
    }
  }
  return all;
}

Status RunInPatches(const Pipeline& pipeline, const ImageView& image, Patches patches,
                    OutputView output) {
  output.patches = patches;
  return pipeline.Run(Source(image), output);
}

FUSENORM_TARGET_SUITE(PatchOrder);

TEST_P(PatchOrder, KnownValues) {
  const Picture picture({2, 4}, PixelFormat::kGray, {1, 2, 3, 4, 5, 6, 7, 8});
  const auto in = [&](Patches patches) {
    return Written(8 * patches.frames, [&](Buffer to) {
      return RunInPatches(PipelineOf({}, PixelOptions()), picture, patches, to);
    });
  };
  EXPECT_EQ(in({2}), (Bytes{1, 2, 5, 6, 3, 4, 7, 8}));
  EXPECT_EQ(in({1, 2, 2}), (Bytes{1, 1, 2, 2, 5, 5, 6, 6, 3, 3, 4, 4, 7, 7, 8, 8}));
}

TEST_P(PatchOrder, AnyClipInAnyFormat) {
  GuardedCall guarded(1 << 23);
  Dice dice(1);
  for (const Variant& variant : PipelineVariants()) {
    for (int trial = 0; trial < (ShortRun() ? 1 : 3); ++trial) {
      const NormalizeOptions options = dice.AnyOptions(variant);
      const int64_t sides[] = {1, 3, 4, 8, 14, 16, 33};
      const int64_t side = sides[dice.Between(0, ShortRun() ? 5 : 6)];
      const Patches patches = {side, dice.Between(1, side > 8 ? 2 : 3), dice.Between(1, 3)};
      const int64_t block = side * patches.merge;
      const Size size = {block * (ShortRun() ? 1 : dice.Between(1, 2)),
                         block * dice.Between(1, ShortRun() ? 2 : 5)};
      const Style style = dice.AnyStyle(variant.channels);
      const Pipeline pipeline = PipelineOf(
          {WithFilter(Resize{9}, style), PaddedCrop({9, 9}, 1, style), RandomInvert{}}, options);

      const Size stored = dice.Coin() ? size : dice.AnySize({40, 70});
      Draw draw = dice.Coin() ? WholeDraw(stored, size) : dice.AnyDraw(stored, size, dice.Coin());
      draw.window.height = size.height;
      draw.window.width = size.width;
      if (dice.Between(0, 5) == 0) {
        ASSERT_TRUE(draw.effects.Add({EffectKind::kInvert}));
      }

      std::vector<Picture> clip;
      std::vector<Bytes> plain;
      for (int64_t count = dice.Between(1, ShortRun() ? 2 : 4); count > 0; --count)
        plain.push_back(
            Apply(pipeline, clip.emplace_back(dice.AnyPicture(stored, variant.format)), draw));
      const std::vector<ImageView> views(clip.begin(), clip.end());
      const std::vector<Source> sources(views.begin(), views.end());
      const int64_t planes = variant.layout == Layout::kNCHW ? variant.channels : 1;
      ASSERT_TRUE(guarded.Gives(InPatches(plain, size, planes, patches), dice.OneOf(kEdges),
                                dice.Coin() ? 0 : 4 * dice.Between(1, 15),
                                [&](Buffer memory) {
                                  OutputView output = memory;
                                  output.patches = patches;
                                  return pipeline.RunBatch(
                                      sources, std::vector<Draw>(clip.size(), draw), output);
                                }))
          << Text(draw) << Text(options) << Text(style) << " side " << side << " merge "
          << patches.merge << " frames " << patches.frames;
    }
  }
}

TEST_P(PatchOrder, ThreadsShareAnImageOrAClip) {
  const Size size = {ShortRun() ? 84 : 280, 336};
  const Pipeline pipeline = PipelineOf({Resize{size.height, size.width}});
  const Picture picture = Dice(2).AnyPicture({50, 60}, PixelFormat::kRGB);
  for (const size_t count : {1, 3}) {
    const Bytes expected = InPatches({count, Apply(pipeline, picture)}, size, 3, {14, 2, 2});
    BackwardExecutor executor(3);
    EXPECT_TRUE(SameBytes(Written(expected.size(),
                                  [&](Buffer memory) {
                                    OutputView output = memory;
                                    output.patches = {14, 2, 2};
                                    return pipeline.RunBatch(
                                        std::vector<Source>(count, ImageView(picture)), output,
                                        &executor);
                                  }),
                          expected));
  }
}

TEST(PatchErrors, NameTheirCauseWithNothingWritten) {
  const Picture picture({4, 6}, PixelFormat::kGray);
  const ImageView image = picture;
  const Pipeline pipeline = PipelineOf({}, PixelOptions());
  Bytes memory(47, kUnwritten);
  OutputView output(memory.data(), memory.size());
  EXPECT_TRUE(
      IsInvalid(RunInPatches(pipeline, image, {2, 2}, output), {"width 6", "multiples of 4"}));
  EXPECT_TRUE(IsInvalid(RunInPatches(pipeline, image, {2, 1, 2}, output), {"output", "47", "48"}));
  for (const Patches patches : {Patches{}, Patches{2, 0}, Patches{2, 1, -1}, Patches{INT64_MAX, 2}})
    EXPECT_TRUE(
        IsInvalid(RunInPatches(pipeline, image, patches, output), {"patches", "1 to 1024"}));
  EXPECT_TRUE(
      IsInvalid(RunInPatches(PipelineOf({RandomErasing{0}}, PixelOptions()), image, {2}, output),
                {"RandomErasing"}));
  output.row_stride = 8;
  EXPECT_TRUE(IsInvalid(RunInPatches(pipeline, image, {2}, output), {"strides"}));
  EXPECT_EQ(memory, Bytes(47, kUnwritten));
}

}  // namespace
}  // namespace fusenorm::test
