// Each field of the C API does what its counterpart does in C++.

#include <fusenorm/c.h>

#include <cstddef>
#include <cstring>

#include "tests/c/from_c.h"
#include "tests/c/harness.h"

namespace fusenorm::test {
namespace {

TEST(CApi, GivesKnownValuesToC) { EXPECT_STREQ(CheckKnownValuesFromC(), nullptr); }
TEST(CApi, RefusesBadInputFromC) { EXPECT_STREQ(CheckErrorsFromC(), nullptr); }

class CPipelines : public testing::Test {
 protected:
  CPipelines() {
    image_.height = 20;
    image_.width = 26;
    image_.planes[0].memory = {memory_.data(), memory_.size()};
  }

  Bytes RunC(const fusenorm_pipeline* pipeline, uint64_t index = 0) const {
    fusenorm_shape shape;
    Must(StatusOf(fusenorm_pipeline_shape(pipeline, &image_, &shape, &error)));
    return Written(shape.bytes, [&](Buffer memory) {
      fusenorm_output output = Defaults(&fusenorm_output_init);
      output.memory = {memory.data, memory.bytes};
      const fusenorm_key key = {1, 2, index};
      return StatusOf(fusenorm_pipeline_run(pipeline, &image_, &key, 1, &output, nullptr, &error));
    });
  }

  testing::AssertionResult ActAlike(const fusenorm_step& c_step, const Step& step) const {
    Bytes from_c, expected;
    for (uint64_t index = 0; index < 6; ++index) {
      Append(from_c, RunC(CPipeline({c_step}).get(), index));
      Append(expected, Apply(PipelineOf({step}), {memory_.data(), 20, 26}, {1, 2, index}));
    }
    return SameBytes(from_c, expected);
  }

  const Bytes memory_ = Dice(1).AnyPicture({20, 30}, PixelFormat::kRGBA).bytes;
  fusenorm_image image_ = Defaults(&fusenorm_image_init);
};

TEST_F(CPipelines, StepsHaveTheDefaultsOfCpp) {
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RESIZE), Resize{24, 36}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_CENTER_CROP), CenterCrop{24, 36}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_LETTERBOX), Letterbox{24, 36}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RANDOM_RESIZED_CROP), RandomResizedCrop{24, 36}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RANDOM_HORIZONTAL_FLIP), RandomHorizontalFlip{}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RANDOM_VERTICAL_FLIP), RandomVerticalFlip{}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RANDOM_ERASING), RandomErasing{}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RAND_AUGMENT), RandAugment{}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_TRIVIAL_AUGMENT_WIDE), TrivialAugmentWide{}));
}

TEST_F(CPipelines, StepsTakeTheirFields) {
  Resize resize = WithFilter(Resize{9}, {Filter::kBicubic, false});
  resize.max_size = 10;
  resize.rounding = Rounding::kHuggingFace;
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RESIZE,
                             [](fusenorm_step& step) {
                               step.height = step.width = step.antialias = 0;
                               step.short_side = 9;
                               step.max_size = 10;
                               step.filter = FUSENORM_BICUBIC;
                               step.rounding = FUSENORM_ROUND_AS_HUGGING_FACE;
                             }),
                       resize));

  Letterbox box{24, 36};
  box.enlarge = box.center = false;
  box.stride = 4;
  box.fill = {114, 7, 114};
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_LETTERBOX,
                             [](fusenorm_step& step) {
                               step.enlarge = step.center = 0;
                               step.stride = 4;
                               step.fill[1] = 7;
                             }),
                       box));

  RandomCrop crop = PaddedCrop({24, 36}, {1, 0, 3, 0}, {{}, true, {}, PaddingMode::kReflect});
  crop.pad_if_needed = true;
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RANDOM_CROP,
                             [](fusenorm_step& step) {
                               step.padding[0] = step.pad_if_needed = 1;
                               step.padding[2] = 3;
                               step.padding_mode = FUSENORM_PAD_REFLECT;
                             }),
                       crop));

  RandomErasing erasing{0.9};
  erasing.scale.min = 0.3;
  erasing.ratio.max = 1;
  erasing.fill.noise = true;
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RANDOM_ERASING,
                             [](fusenorm_step& step) {
                               step.p = 0.9;
                               step.scale[0] = 0.3;
                               step.ratio[1] = step.erases_with_noise = 1;
                             }),
                       erasing));

  EXPECT_TRUE(ActAlike(CStep(FUSENORM_COLOR_JITTER,
                             [](fusenorm_step& step) {
                               step.brightness = 0.1;
                               step.contrast = 0.2;
                               step.saturation = 0.3;
                               step.hue = 0.4;
                             }),
                       ColorJitter{0.1, 0.2, 0.3, 0.4}));
  EXPECT_TRUE(ActAlike(CStep(FUSENORM_RAND_AUGMENT,
                             [](fusenorm_step& step) {
                               step.num_ops = 3;
                               step.magnitude = 20;
                             }),
                       RandAugment{3, 20}));
}

TEST_F(CPipelines, OptionsTakeTheirFields) {
  fusenorm_options given = Defaults(&fusenorm_options_init);
  given.mean[2] = 0.5f;
  given.stddev[0] = 2;
  given.dtype = FUSENORM_U8;
  given.layout = FUSENORM_NC4HW4;
  given.bgr_output = given.streams = 1;
  given.quantization_scale = 0.01f;
  given.zero_point = 60;
  given.pillow = 13;
  NormalizeOptions options = OptionsOf({{0, 0, 0.5f}, {2, 1, 1}}, DType::kU8, Layout::kNC4HW4);
  options.bgr_output = true;
  options.quantization = {0.01f, 60};
  options.pillow = 13;
  const fusenorm_step step =
      CStep(FUSENORM_RESIZE, [](fusenorm_step& resize) { resize.height = 7; });
  EXPECT_EQ(RunC(CPipeline({step}, &given).get()),
            Apply(PipelineOf({Resize{7, 36}}, options), {memory_.data(), 20, 26}));

  given = Defaults(&fusenorm_options_init);
  given.dtype = FUSENORM_U8;
  image_.format = FUSENORM_GRAY;
  EXPECT_THROW(RunC(CPipeline({}, &given).get()), std::runtime_error);
  given.channels = 1;
  EXPECT_EQ(RunC(CPipeline({}, &given).get()), Bytes(memory_.begin(), memory_.begin() + 520));
}

TEST_F(CPipelines, TakeEveryFormat) {
  const ConstBuffer all = {memory_.data(), memory_.size()};
  const Plane second = {{&memory_[1], 2000}, std::nullopt, 2}, third = {{&memory_[9], 2000}, -30};
  YuvView nv21 = YuvView::Nv21(all, 20, 26, 30, 22);
  nv21.matrix = YuvMatrix::kBt709;
  nv21.full_range = true;
  const std::tuple<int32_t, int64_t, Source> formats[] = {
      {FUSENORM_BGRA, -120, ImageView{&memory_[19 * 120], 20, 26, PixelFormat::kBGRA, -120}},
      {FUSENORM_NV12, 26, YuvView::Nv12(all, 20, 26, 26, 22)},
      {FUSENORM_NV21, 30, nv21},
      {FUSENORM_I420, 28, YuvView::I420(all, 20, 26, 28, 22)},
      {FUSENORM_RGB_PLANES, 0, PlanarView{{{all}, second, third}, 20, 26}},
      {FUSENORM_YUV_PLANES, 27, YuvView{{all, 27}, second, third, 20, 26}}};
  image_.format = FUSENORM_NV12;
  EXPECT_THROW(RunC(CPipeline({}).get()), std::runtime_error);  // the memory is too large
  image_.stored_height = 22;
  image_.planes[1] = {{&memory_[1], 2000}, 0, 2};
  image_.planes[2] = {{&memory_[9], 2000}, -30, 1};
  for (const auto& [format, row_stride, source] : formats) {
    image_.format = format;
    image_.planes[0].row_stride = row_stride;
    image_.yuv_matrix = image_.full_range = format == FUSENORM_NV21 ? 1 : 0;
    image_.orientation = format - 1;
    const Source turned(source, static_cast<Orientation>(image_.orientation));
    EXPECT_EQ(RunC(CPipeline({}).get()),
              Written(20 * 26 * 12, [&](Buffer to) { return PipelineOf({}).Run(turned, to); }))
        << format;
  }
}

TEST_F(CPipelines, FillAPaddedBatchWithStrides) {
  fusenorm_image images[] = {image_, image_};
  images[1].orientation = 6;
  const ImageView view = {memory_.data(), 20, 26};
  const Source sources[] = {view, Source(view, Orientation::kRotateClockwise)};
  std::vector<int64_t> mask(2 * 26 * 27), expected_mask = mask;
  const Bytes from_c = Written(30000, [&](Buffer memory) {
    const fusenorm_output output = {sizeof output,
                                    {memory.data, memory.bytes},
                                    112,
                                    3000,
                                    10000,
                                    26,
                                    27,
                                    {mask.data(), 8 * mask.size()},
                                    0,
                                    0,
                                    0};
    return StatusOf(
        fusenorm_pipeline_run(CPipeline({}).get(), images, nullptr, 2, &output, nullptr, &error));
  });
  EXPECT_EQ(from_c, Written(30000, [&](Buffer memory) {
              OutputView output = memory;
              output.row_stride = 112;
              output.plane_stride = 3000;
              output.image_stride = 10000;
              output.padded_size = {26, 27};
              output.mask = expected_mask;
              return PipelineOf({}).RunBatch(sources, output);
            }));
  EXPECT_EQ(mask, expected_mask);
}

TEST_F(CPipelines, WriteAClipInPatches) {
  const fusenorm_step step = CStep(FUSENORM_RESIZE_TO_AREA, [](fusenorm_step& area) {
    area.min_pixels = 100;
    area.max_pixels = 300;
    area.multiple = 6;
  });
  fusenorm_options given = Defaults(&fusenorm_options_init);
  given.scaling = FUSENORM_SCALE_BY_MULTIPLYING;
  given.resampling = FUSENORM_PYTORCH;
  NormalizeOptions options;
  options.scaling = Scaling::kMultiply;
  options.resampling = Resampling::kPyTorch;
  const fusenorm_image images[] = {image_, image_, image_};
  const std::vector<Source> sources(3, ImageView{memory_.data(), 20, 26});
  constexpr size_t kBytes = 4 * 12 * 18 * 12;
  const Bytes from_c = Written(kBytes, [&](Buffer memory) {
    fusenorm_output output = Defaults(&fusenorm_output_init);
    output.memory = {memory.data, memory.bytes};
    output.patch_side = 2;
    output.patch_merge = 3;
    output.patch_frames = 4;
    return StatusOf(fusenorm_pipeline_run(CPipeline({step}, &given).get(), images, nullptr, 3,
                                          &output, nullptr, &error));
  });
  EXPECT_EQ(from_c, Written(kBytes, [&](Buffer memory) {
              OutputView output = memory;
              output.patches = {2, 3, 4};
              return PipelineOf({ResizeToArea{100, 300, 6}}, options).RunBatch(sources, output);
            }));
}

// An array of the first `size` bytes of each, as a program built with an earlier header has it.
template <typename Struct>
std::vector<uint64_t> Shortened(std::vector<Struct> structs, size_t size) {
  std::vector<uint64_t> words(structs.size() * size / 8);
  for (size_t i = 0; i < structs.size(); ++i) {
    structs[i].struct_size = size;
    std::memcpy(&words[i * size / 8], &structs[i], size);
  }
  return words;
}

TEST_F(CPipelines, TakeTheStructsOfEarlierVersions) {
  const std::vector<fusenorm_step> steps = {CStep(FUSENORM_RESIZE), CStep(FUSENORM_COLOR_JITTER)};
  const auto old_steps = Shortened(steps, offsetof(fusenorm_step, min_pixels));
  constexpr size_t kOptionsSize = offsetof(fusenorm_options, scaling);
  fusenorm_options options;
  options.scaling = 77;
  Must(StatusOf(fusenorm_options_init(&options, kOptionsSize, &error)));
  EXPECT_EQ(options.scaling, 77);
  fusenorm_pipeline* pipeline = nullptr;
  Must(StatusOf(fusenorm_pipeline_create(reinterpret_cast<const fusenorm_step*>(old_steps.data()),
                                         2, &options, &pipeline, &error)));

  Bytes expected = RunC(CPipeline(steps).get());
  Append(expected, Bytes(expected));
  const auto old_images =
      Shortened<fusenorm_image>({image_, image_}, offsetof(fusenorm_image, stored_height));
  EXPECT_EQ(expected, Written(expected.size(), [&](Buffer memory) {
              fusenorm_output output = Defaults(&fusenorm_output_init);
              output.memory = {memory.data, memory.bytes};
              output.struct_size = offsetof(fusenorm_output, patch_side);
              output.patch_side = 77;
              const fusenorm_key keys[2] = {};
              return StatusOf(fusenorm_pipeline_run(
                  pipeline, reinterpret_cast<const fusenorm_image*>(old_images.data()), keys, 2,
                  &output, nullptr, &error));
            }));
  fusenorm_pipeline_destroy(pipeline);
}

TEST_F(CPipelines, RefuseAnInvertedBoxAndMapNone) {
  const std::vector<double> given = {1, 2, 3, 4, 9, 2, 3, 4};
  std::vector<double> boxes = given;
  EXPECT_TRUE(IsInvalid(
      StatusOf(fusenorm_pipeline_map(CPipeline({CStep(FUSENORM_RESIZE)}).get(), &image_, nullptr,
                                     FUSENORM_BOXES_TO_OUTPUT, boxes.data(), 2, &error)),
      {"box 1", "left 9"}));
  EXPECT_EQ(boxes, given);
}

TEST_F(CPipelines, MapPointsAndBoxesBothWays) {
  const auto pipeline = CPipeline({CStep(FUSENORM_CENTER_CROP)});
  const auto mapped = [&](int32_t mapping, size_t count, std::vector<double> values) {
    Must(StatusOf(fusenorm_pipeline_map(pipeline.get(), &image_, nullptr, mapping, values.data(),
                                        count, &error)));
    return values;
  };
  using Values = std::vector<double>;
  EXPECT_EQ(mapped(FUSENORM_POINTS_TO_OUTPUT, 2, {0, 0, 3, 4}), (Values{5, 2, 8, 6}));
  EXPECT_EQ(mapped(FUSENORM_POINTS_TO_SOURCE, 2, {0, 0, 8, 6}), (Values{-5, -2, 3, 4}));
  EXPECT_EQ(mapped(FUSENORM_BOXES_TO_OUTPUT, 1, {-1, 0, 3, 4}), (Values{5, 2, 8, 6}));
  EXPECT_EQ(mapped(FUSENORM_BOXES_TO_SOURCE, 1, {0, 0, 8, 6}), (Values{0, 0, 3, 4}));
}

TEST(CApi, GroupNormTakesItsFields) {
  Dice dice(1);
  Bytes x = dice.AnyPicture({2 * 64 * 5, 2}, PixelFormat::kGray).bytes;
  for (size_t i = 1; i < x.size(); i += 2) x[i] = 0x3F;
  std::vector<float> gamma(64, 2), beta(64, -0.5f);
  const GroupNormSpec spec = {
      2, 64, 5, 4, 0.1, DType::kBF16, DType::kF32, Layout::kNHWC, Activation::kSilu, {1, 2}};
  const Bytes from_c = Written(x.size(), [&](Buffer y) {
    fusenorm_group_norm call = Defaults(&fusenorm_group_norm_init);
    call.batch = call.part_count = 2;
    call.channels = 64;
    call.spatial = 5;
    call.groups = 4;
    call.epsilon = 0.1;
    call.dtype = FUSENORM_BF16;
    call.part_index = call.float32_weights = 1;
    call.layout = FUSENORM_NHWC;
    call.activation = FUSENORM_SILU;
    call.x = {x.data(), x.size()};
    call.gamma = {gamma.data(), 256};
    call.beta = {beta.data(), 256};
    call.y = {y.data, y.bytes};
    return StatusOf(fusenorm_group_norm_forward(&call, nullptr, &error));
  });
  EXPECT_EQ(from_c, Written(x.size(), [&](Buffer y) {
              return GroupNorm(
                  spec, {{x.data(), x.size()}, y, {gamma.data(), 256}, {beta.data(), 256}, {}});
            }));
}

}  // namespace
}  // namespace fusenorm::test
