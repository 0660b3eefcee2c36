// Outputs with strides of their own, and batches that are padded to one size.

#include <algorithm>
#include <cstring>

#include "tests/image/guarded_call.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

// Where the rows of a batch of tensors lie.
struct Placement {
  // The axes nest in any order, with or without gaps.
  Placement(Dice& dice, const Variant& variant, Size tensor, int64_t count)
      : size(tensor), planes(variant.layout == Layout::kNCHW ? variant.channels : 1) {
    const int64_t element = BytesOf(variant.dtype);
    pixel_bytes = element * (variant.layout == Layout::kNC4HW4 ? 4 : variant.channels / planes);
    std::pair<int64_t*, int64_t> axes[] = {
        {&row_stride, size.height}, {&plane_stride, planes}, {&image_stride, count}};
    if (dice.Between(0, 3) == 0) std::swap(axes[dice.Between(0, 1)], axes[dice.Between(1, 2)]);
    bytes = size.width * pixel_bytes;
    for (const auto& [stride, length] : axes) {
      *stride = dice.Coin() ? bytes : bytes + element * dice.Between(1, 20);
      if (dice.Between(0, 3) == 0) *stride = (*stride + 63) / 64 * 64;
      bytes += (length - 1) * *stride;
    }
  }

  OutputView ViewOf(Buffer memory) const {
    OutputView view = memory;
    view.row_stride = row_stride;
    view.plane_stride = plane_stride;
    view.image_stride = image_stride;
    return view;
  }

  // Writes a packed tensor, which may be smaller, and `zero` around it.
  void Put(const Bytes& tensor, Size shown, uint8_t zero, int64_t image, Bytes& to) const {
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (int64_t y = 0; y < size.height; ++y) {
        uint8_t* row = &to[image * image_stride + plane * plane_stride + y * row_stride];
        std::memset(row, zero, size.width * pixel_bytes);
        const int64_t length = shown.width * pixel_bytes;
        if (y < shown.height)
          std::memcpy(row, &tensor[(plane * shown.height + y) * length], length);
      }
    }
  }

  Size size;
  int64_t planes, pixel_bytes, row_stride = 0, plane_stride = 0, image_stride = 0, bytes;
};

class Outputs : public TargetTest {
 protected:
  // A batch of random draws, whose windows have these sizes.
  testing::AssertionResult IsExact(const Variant& variant, const std::vector<Size>& sizes,
                                   std::optional<Size> padded, Executor* executor) {
    NormalizeOptions options = dice_.AnyOptions(variant);
    if (BytesOf(variant.dtype) > 1 && dice_.Between(0, 3) == 0) options.erase_fill = {{}, true};
    const Style style = dice_.AnyStyle(variant.channels);
    const Pipeline pipeline = PipelineFor(style, options);
    const auto count = static_cast<int64_t>(sizes.size());
    const Placement placement(dice_, variant, padded.value_or(sizes[0]), count);
    const auto zero =
        static_cast<uint8_t>(options.quantization.value_or(Quantization()).zero_point);

    Bytes expected(placement.bytes, kUnwritten);
    std::vector<int64_t> expected_mask;
    const Picture picture = dice_.AnyPicture(dice_.AnySize({50, 150}), variant.format);
    const std::vector<Source> images(count, static_cast<ImageView>(picture));
    std::vector<Draw> draws;
    for (const Size size : sizes) {
      Draw draw = WholeDraw({picture.height, picture.width}, size);
      if (dice_.Coin()) draw = dice_.AnyDraw(draw.source, size, dice_.Coin());
      draw.window = {draw.window.top, draw.window.left, size.height, size.width};
      draw.augment = dice_.AnyAugment(size);
      if (dice_.Between(0, 5) == 0) static_cast<void>(draw.effects.Add({EffectKind::kFlip}));
      placement.Put(Apply(pipeline, picture, draw), size, zero, static_cast<int64_t>(draws.size()),
                    expected);
      draws.push_back(draw);
      for (int64_t i = 0; i < placement.size.height * placement.size.width; ++i) {
        expected_mask.push_back(i / placement.size.width < size.height &&
                                i % placement.size.width < size.width);
      }
    }
    std::vector<int64_t> mask(dice_.Coin() ? expected_mask.size() + 1 : 0, -1);
    expected_mask.push_back(-1);
    testing::AssertionResult result =
        guarded_.Gives(expected, dice_.OneOf(kEdges), 0, [&](Buffer memory) {
          OutputView view = placement.ViewOf(memory);
          view.padded_size = padded;
          view.mask = mask;
          return count == 1 ? pipeline.Run(images[0], draws[0], view, executor)
                            : pipeline.RunBatch(images, draws, view, executor);
        });
    if (result && !mask.empty() && mask != expected_mask)
      result = testing::AssertionFailure() << "the mask is wrong";
    return result << "; " << Text(draws[0]) << Text(style) << Text(options) << "strides "
                  << placement.row_stride << ", " << placement.plane_stride;
  }

  Dice dice_{1};
  const std::vector<Variant> variants_ = PipelineVariants();
  GuardedCall guarded_{1 << 23};
};
FUSENORM_INSTANTIATE_ON_TARGETS(Outputs);

TEST_P(Outputs, WithStridesAtEveryWidth) {
  for (int64_t width = 1; width <= 130; width += ShortRun() ? 3 : 1) {
    for (int trial = 0; trial < (ShortRun() ? 1 : 8); ++trial) {
      const std::vector<Size> sizes(dice_.Between(1, 3), {dice_.Between(1, 7), width});
      ASSERT_TRUE(IsExact(dice_.OneOf(variants_), sizes, std::nullopt, nullptr));
    }
  }
}

TEST_P(Outputs, PaddedToOneSize) {
  for (int trial = 0; trial < (ShortRun() ? 10 : 200); ++trial) {
    // Some are large enough for threads to cut through an image, and for aligned rows.
    const Size padded =
        trial % 10 == 0 ? Size{ShortRun() ? 20 : 90, 1100} : dice_.AnySize({30, 100});
    std::vector<Size> sizes(dice_.Between(1, 3));
    for (Size& size : sizes) size = dice_.Between(0, 3) == 0 ? padded : dice_.AnySize(padded);
    BackwardExecutor executor(1 + trial % 7);
    ASSERT_TRUE(IsExact(dice_.OneOf(variants_), sizes, padded, &executor));
  }
}

TEST(OutputViews, AStrideOfZeroFollowsTheAxesWithin) {
  NormalizeOptions options = PixelOptions();
  options.layout = Layout::kNCHW;
  const Picture picture({2, 1}, PixelFormat::kRGB, {1, 2, 3, 4, 5, 6});
  const std::vector<Source> images(2, static_cast<ImageView>(picture));
  Bytes memory(23, 0);
  OutputView view = {memory.data(), memory.size()};
  view.row_stride = 2;
  Must(PipelineOf({}, options).RunBatch(images, view));
  EXPECT_EQ(memory, (Bytes{1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6, 0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6}));
}

TEST(OutputViews, BadOnesAreRefusedWithNothingWritten) {
  const Pipeline pipeline = PipelineOf({});
  std::vector<int64_t> memory(200, -1);
  const auto* inside = reinterpret_cast<const uint8_t*>(&memory[150]);
  const std::vector<Source> images(2, ImageView{inside, 2, 4});
  const auto run = [&](const std::function<void(OutputView&)>& spoil) {
    OutputView view = {memory.data(), 800};
    spoil(view);
    return pipeline.RunBatch(images, view);
  };
  using View = OutputView;
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.row_stride = 12; }), {"row_stride", "overlap", "16"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.row_stride = 18; }), {"row_stride", "multiple of 4"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.row_stride = -16; }), {"row_stride", "positive"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.plane_stride = 28; }), {"plane_stride", "overlap"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.plane_stride = 16; }), {"stride", "overlap"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.image_stride = 92; }), {"image_stride", "overlap"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.image_stride = 708; }), {"800 bytes", "804"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.plane_stride = INT64_MAX - 3; }), {"overflows"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.padded_size = {2, 3}; }), {"image 0", "padded size"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.padded_size = {0, 4}; }), {"padded_size"}));
  EXPECT_TRUE(IsInvalid(run([&](View& v) { v.mask = {&memory[110], 15}; }), {"mask", "15", "16"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) { v.mask = {nullptr, 16}; }), {"mask", "null"}));
  EXPECT_TRUE(IsInvalid(run([&](View& v) { v.mask = {&memory[23], 16}; }), {"mask", "output"}));
  EXPECT_TRUE(IsInvalid(run([&](View& v) { v.mask = {&memory[140], 16}; }), {"mask", "image 0"}));
  EXPECT_TRUE(IsInvalid(run([](View& v) {
                          v.memory.bytes = 1600;
                          v.image_stride = 1400;
                        }),
                        {"output overlaps", "image 0"}));
  EXPECT_EQ(memory, std::vector<int64_t>(200, -1));
}

}  // namespace
}  // namespace fusenorm::test
