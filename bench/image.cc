// The rows for Normalizer and Pipeline. Sizes are [images x] height x width.

#include "bench/matrix.h"

namespace fusenorm::bench {
namespace {

enum class Held { kInterleaved, kPlanes, kNv12, kI420 };

struct Input {
  int64_t count;
  int64_t height;
  int64_t width;
  PixelFormat format = PixelFormat::kRGB;
  Held held = Held::kInterleaved;
  Orientation orientation = Orientation::kNone;

  std::string Name() const {
    constexpr const char* kSuffixes[] = {"-grey", "", "-bgr", "-rgba", "-bgra"};
    constexpr const char* kHeld[] = {"", "-planes", "-nv12", "-i420"};
    return (count == 1 ? "" : std::to_string(count) + 'x') + std::to_string(height) + 'x' +
           std::to_string(width) + kSuffixes[static_cast<int>(format)] +
           kHeld[static_cast<int>(held)] + (orientation == Orientation::kNone ? "" : "-turned");
  }

  size_t ImageBytes() const {
    constexpr int64_t kChannels[] = {1, 3, 3, 4, 4};
    return height * width * kChannels[static_cast<int>(format)];
  }

  std::vector<ImageView> Images(Arena& arena) const {
    const size_t bytes = ImageBytes();
    const Buffer pixels = arena.Take(count * bytes);
    FillRandom(pixels);
    std::vector<ImageView> images(count);
    for (int64_t i = 0; i < count; ++i) {
      images[i] = {static_cast<const uint8_t*>(pixels.data) + i * bytes, height, width, format};
    }
    return images;
  }

  std::vector<Source> Sources(Arena& arena) const {
    std::vector<Source> sources;
    for (const ImageView& image : Images(arena)) {
      const ConstBuffer memory{image.pixels, ImageBytes()};
      const Source views[] = {image, PlanarView::Contiguous(memory, height, width, format),
                              YuvView::Nv12(memory, height, width, width, height),
                              YuvView::I420(memory, height, width, width, height)};
      sources.emplace_back(views[static_cast<int>(held)], orientation);
    }
    return sources;
  }

  Place place() const { return count == 1 ? Place::kCache : Place::kMemory; }
};

NormalizeOptions Options(const Input& input, DType dtype, Layout layout) {
  NormalizeOptions options;
  if (dtype != DType::kU8) {
    options.normalization =
        input.format == PixelFormat::kGray ? Normalization::Mnist() : Normalization::ImageNet();
  }
  if (dtype == DType::kI8) options.quantization = {0.018658f, -14};
  options.dtype = dtype;
  options.layout = layout;
  return options;
}

// Flipped, and with a tenth of the area erased. By slots, a batch is filled image by image, as a
// loader's worker does.
Row NormalizerRow(const Input& input, DType dtype, Layout layout, bool by_slots = false) {
  const auto prepare = [=](Arena& arena) -> Result<Work> {
    NormalizeOptions options = Options(input, dtype, layout);
    if (by_slots) options.stores = Stores::kStreaming;
    const Result<Normalizer> made = Normalizer::Create(options);
    if (!made.ok()) return made.status();

    Augment augment;
    augment.flip = true;
    augment.erase = {input.height / 5, input.width / 3, input.height / 3, input.width * 3 / 10};
    const size_t slot_bytes = made->OutputBytes(input.height, input.width);
    Work work;
    work.output = arena.Take(input.count * slot_bytes);
    work.run = [=, normalizer = *made, images = input.Images(arena), output = work.output,
                augments = std::vector<Augment>(input.count, augment)](Executor* executor) {
      if (input.count == 1) return normalizer.Run(images[0], augment, output, executor);
      if (!by_slots) return normalizer.RunBatch(images, augments, output, executor);
      for (int64_t i = 0; i < input.count; ++i) {
        const Buffer slot{static_cast<uint8_t*>(output.data) + i * slot_bytes, slot_bytes};
        Status status = normalizer.Run(images[i], augment, slot, executor);
        if (!status.ok()) return status;
      }
      return Status();
    };
    return work;
  };
  const std::string size = (by_slots ? "slots:" : "") + input.Name();
  return {"normalize", dtype, layout, size, input.place(), prepare};
}

// Each call takes new keys, so that it pays for new draws and filter weights. They repeat soon, so
// that quick and slow targets meet the same crops.
Row PipelineRow(const char* recipe, const std::vector<Step>& steps, const Input& input,
                DType dtype = DType::kF32, Layout layout = Layout::kNCHW,
                std::optional<int> pillow = std::nullopt) {
  constexpr int64_t kEpochs = 16;
  const auto prepare = [=](Arena& arena) -> Result<Work> {
    NormalizeOptions options = Options(input, dtype, layout);
    options.pillow = pillow;
    const Result<Pipeline> made = Pipeline::Create(steps, options);
    if (!made.ok()) return made.status();

    Work work;
    work.output =
        arena.Take(input.count * made->OutputBytes(input.height, input.width, input.format));
    work.period = input.count == 1 ? kEpochs : 1;
    work.run = [pipeline = *made, images = input.Sources(arena), output = work.output,
                keys = std::vector<SampleKey>(input.count), period = work.period,
                calls = uint64_t{0}](Executor* executor) mutable {
      const uint64_t epoch = calls++ % period;
      for (size_t i = 0; i < keys.size(); ++i) keys[i] = {1, epoch, i};
      return keys.size() == 1 ? pipeline.Run(images[0], keys[0], output, executor)
                              : pipeline.RunBatch(images, keys, output, executor);
    };
    return work;
  };
  return {"pipeline", dtype, layout, recipe + (":" + input.Name()), input.place(), prepare};
}

// DETR's batch of a wide photo and a tall one, whose rows have strides of their own.
Row PaddedBatchRow() {
  const auto prepare = [](Arena& arena) -> Result<Work> {
    constexpr Size kPadded = {1066, 1066};
    const Result<Pipeline> made = Pipeline::Create({Resize{800}});
    if (!made.ok()) return made.status();
    const std::vector<Source> images = {Input{1, 480, 640}.Sources(arena)[0],
                                        Input{1, 640, 480}.Sources(arena)[0]};
    Work work;
    work.output = arena.Take(images.size() * 3 * kPadded.height * kPadded.width * sizeof(float));
    OutputView output = work.output;
    output.padded_size = kPadded;
    work.run = [pipeline = *made, images, output](Executor* executor) {
      return pipeline.RunBatch(images, output, executor);
    };
    return work;
  };
  return {"pipeline", DType::kF32, Layout::kNCHW, "padded:2x480x640", Place::kMemory, prepare};
}

std::vector<Row> NormalizerRows() {
  std::vector<Row> rows;
  for (const Input& input : {Input{1, 224, 224}, Input{1, 32, 32}, Input{256, 224, 224}}) {
    for (const DType dtype : kFloatTypes) {
      for (const Layout layout : kLayouts) rows.push_back(NormalizerRow(input, dtype, layout));
    }
  }
  for (const DType dtype : kFloatTypes) {
    rows.push_back(NormalizerRow({1, 28, 28, PixelFormat::kGray}, dtype, Layout::kNCHW));
  }
  for (const Input& input : {Input{1, 224, 224, PixelFormat::kBGRA}, Input{1, 299, 299},
                             Input{8192, 32, 32}, Input{4, 1080, 1920}}) {
    rows.push_back(NormalizerRow(input, DType::kF32, Layout::kNCHW));
  }
  for (const DType dtype : kFloatTypes) {
    rows.push_back(NormalizerRow({256, 224, 224}, dtype, Layout::kNCHW, true));
  }
  rows.push_back(NormalizerRow({256, 224, 224}, DType::kF16, Layout::kNC4HW4, true));
  return rows;
}

std::vector<Row> PipelineRows() {
  const std::vector<Step> train = {RandomResizedCrop{224}, RandomHorizontalFlip{}, RandomErasing{}};
  const std::vector<Step> validate = {Resize{256}, CenterCrop{224}};
  RandomCrop padded_crop{32};
  padded_crop.padding = 4;
  Resize bicubic{224};
  bicubic.filter = Filter::kBicubic;
  RandomErasing noise{1};
  noise.fill.noise = true;
  RandomResizedCrop nearest{224};
  nearest.filter = Filter::kNearest;
  Resize lanczos{224};
  lanczos.filter = Filter::kLanczos;
  Resize narrow{224, 224};
  narrow.antialias = false;
  const Input planes{1, 375, 500, PixelFormat::kRGB, Held::kPlanes};
  const Input photo{1, 375, 500};
  const Input video_frame{1, 1080, 1920};
  return {
      PipelineRow("train", train, photo),
      PipelineRow("train", train, photo, DType::kF16, Layout::kNC4HW4),
      PipelineRow("train", train, photo, DType::kBF16, Layout::kNHWC),
      PipelineRow("train", train, photo, DType::kU8, Layout::kNHWC),
      PipelineRow("train", train, video_frame),
      PipelineRow("train", train, {128, 375, 500}),
      PipelineRow("val", validate, photo),
      PipelineRow("val", validate, video_frame),
      PipelineRow("val", validate, {128, 375, 500}),
      PipelineRow("cifar", {padded_crop, RandomHorizontalFlip{}}, {1, 32, 32}),
      PipelineRow("clip", {bicubic, CenterCrop{224}}, photo),
      PipelineRow("noise", {RandomResizedCrop{224}, noise}, photo),
      PipelineRow("mask", {nearest}, {1, 375, 500, PixelFormat::kGray}, DType::kU8),
      PipelineRow("letterbox", {Letterbox{640}}, video_frame),
      PipelineRow("train", train, planes),
      PipelineRow("val", validate, planes),
      PipelineRow("val", validate, {1, 1080, 1920, PixelFormat::kRGB, Held::kPlanes}),
      PipelineRow("crop", {CenterCrop{224}}, planes),
      // The same work in both orders of the passes.
      PipelineRow("pillow12", {Resize{224, 224}}, {1, 1000, 400}, DType::kF32, Layout::kNCHW, 12),
      PipelineRow("pillow13", {Resize{224, 224}}, {1, 1000, 400}, DType::kF32, Layout::kNCHW, 13),
      PipelineRow("lanczos", {lanczos, CenterCrop{224}}, photo),
      PipelineRow("narrow", {narrow}, video_frame),
      PipelineRow("narrow", {narrow}, {1, 2160, 3840}),
  };
}

// A camera's frame to a detector's input.
std::vector<Row> ServingRows() {
  Letterbox narrow{640};
  narrow.antialias = false;
  constexpr PixelFormat kRgb = PixelFormat::kRGB;
  constexpr Orientation kTurned = Orientation::kRotateClockwise;
  std::vector<Row> rows;
  for (const Input& input :
       {Input{1, 1080, 1920}, Input{1, 1080, 1920, kRgb, Held::kNv12},
        Input{1, 1080, 1920, kRgb, Held::kI420}, Input{1, 1080, 1920, kRgb, Held::kNv12, kTurned},
        Input{1, 1080, 1920, kRgb, Held::kInterleaved, kTurned}, Input{1, 720, 1280},
        Input{1, 720, 1280, kRgb, Held::kNv12}}) {
    rows.push_back(PipelineRow("narrow", {narrow}, input));
  }
  for (const Layout layout : kLayouts)
    rows.push_back(PipelineRow("narrow", {narrow}, {1, 1080, 1920}, DType::kI8, layout));
  rows.push_back(PipelineRow("letterbox", {Letterbox{640}}, {1, 1080, 1920, kRgb, Held::kNv12}));
  rows.push_back(PaddedBatchRow());
  for (Row& row : rows) row.kernel = "serving";
  return rows;
}

template <typename Warping>
Warping WithFilter(Warping step, Filter filter) {
  step.filter = filter;
  return step;
}

// Each step alone on a window, and then whole recipes.
std::vector<Row> EffectRows() {
  const std::pair<const char*, Step> singles[] = {
      {"brightness", ColorJitter{0.4}},
      {"contrast", ColorJitter{0, 0.4}},
      {"saturation", ColorJitter{0, 0, 0.4}},
      {"hue", ColorJitter{0, 0, 0, 0.1}},
      {"jitter", ColorJitter{0.4, 0.4, 0.4, 0.1}},
      {"solarize", RandomSolarize{128, 1}},
      {"autocontrast", RandomAutocontrast{1}},
      {"equalize", RandomEqualize{1}},
      {"sharpness", RandomAdjustSharpness{1.5, 1}},
      {"blur9", GaussianBlur{9}},
      {"rotate-nearest", RandomRotation{30}},
      {"rotate-bilinear", WithFilter(RandomRotation{30}, Filter::kBilinear)},
      {"rotate-bicubic", WithFilter(RandomRotation{30}, Filter::kBicubic)}};
  std::vector<Row> rows;
  for (const auto& [name, step] : singles) rows.push_back(PipelineRow(name, {step}, {1, 224, 224}));
  const Step augment = WithFilter(RandAugment{}, Filter::kBilinear);
  rows.push_back(PipelineRow(
      "randaugment", {RandomResizedCrop{224}, RandomHorizontalFlip{}, augment}, {1, 375, 500}));
  for (Row& row : rows) row.kernel = "effects";
  return rows;
}

[[maybe_unused]] const bool kAdded = AddFamily(10, NormalizerRows) && AddFamily(20, PipelineRows) &&
                                     AddFamily(25, EffectRows) && AddFamily(27, ServingRows);

}  // namespace
}  // namespace fusenorm::bench
