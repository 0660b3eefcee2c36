// Drives Normalizer and Pipeline with arbitrary arguments. Every target must give the scalar
// reference's verdict and bits, and a refused call must write nothing.

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "tests/fuzz/fuzz.h"

namespace fusenorm::fuzz {
namespace {

// Larger calls are legal, but slow. They get a buffer that is too short, and so test the checks.
constexpr int64_t kMostPixels = 1 << 17;
constexpr size_t kMostOutputBytes = 1 << 20;
constexpr int64_t kMostSide = 1 << 20;

int64_t AnySide(Input& in) { return in.Integer(1, in.Between(0, 3) == 3 ? 300 : 48); }

size_t AnyCount(Input& in, size_t right) { return in.Rarely() ? in.Between(0, 5) : right; }

std::vector<float> AnyFloats(Input& in, size_t count, double least, double most) {
  std::vector<float> values(AnyCount(in, count));
  for (float& value : values) value = static_cast<float>(in.Real(least, most));
  return values;
}

EraseFill AnyEraseFill(Input& in, size_t channels) {
  EraseFill fill;
  const int64_t kind = in.Between(0, 3);
  fill.noise = kind == 3;
  if (kind == 1 || kind == 2 || in.Rarely()) {
    fill.values = AnyFloats(in, kind == 1 ? 1 : channels, 0, 255);
  }
  return fill;
}

std::vector<uint8_t> AnyPadFill(Input& in, size_t channels) {
  std::vector<uint8_t> fill(AnyCount(in, in.PickValueInArray<size_t>({0, 1, channels})));
  for (uint8_t& value : fill) value = in.ConsumeIntegral<uint8_t>();
  return fill;
}

int64_t Channels(PixelFormat format) {
  if (format == PixelFormat::kGray) return 1;
  return format == PixelFormat::kRGB || format == PixelFormat::kBGR ? 3 : 4;
}

NormalizeOptions AnyOptions(Input& in, PixelFormat format, bool for_pipeline) {
  NormalizeOptions options;
  options.dtype = in.UpTo(for_pipeline ? DType::kU8 : DType::kBF16);
  options.layout = in.UpTo(Layout::kNC4HW4);
  options.stores = in.UpTo(Stores::kCached);
  options.bgr_output = in.ConsumeBool();
  const size_t channels = in.ConsumeBool() ? Channels(format) : 3;
  if (options.dtype != DType::kU8 || in.Rarely()) {
    options.normalization = {AnyFloats(in, channels, -1, 1), AnyFloats(in, channels, 0.001, 2)};
  }
  if (!for_pipeline || in.Rarely()) options.erase_fill = AnyEraseFill(in, channels);
  return options;
}

Rect AnyRectIn(Input& in, Size size) {
  size = {std::clamp<int64_t>(size.height, 1, kMostSide),
          std::clamp<int64_t>(size.width, 1, kMostSide)};
  const int64_t top = in.Between(0, size.height - 1);
  const int64_t left = in.Between(0, size.width - 1);
  return {in.Integer(top, top), in.Integer(left, left), in.Integer(1, size.height - top),
          in.Integer(1, size.width - left)};
}

Augment AnyAugment(Input& in, Size size) {
  Augment augment;
  augment.flip = in.ConsumeBool();
  augment.flip_vertical = in.ConsumeBool();
  augment.noise_key = in.ConsumeIntegral<uint8_t>();
  if (in.ConsumeBool()) augment.erase = AnyRectIn(in, size);
  return augment;
}

template <typename Resizing>
Resizing WithAnyFilter(Input& in, Resizing step) {
  step.filter = in.UpTo(Filter::kNearest);
  step.antialias = !in.ConsumeBool();
  return step;
}

Step AnyResize(Input& in, size_t channels) {
  const Size size{AnySide(in), AnySide(in)};
  switch (in.Between(0, 3)) {
    case 0:
      return WithAnyFilter(in, Resize{size.height, size.width});
    case 1: {
      Resize resize{size.height};
      if (in.ConsumeBool()) resize.max_size = in.Integer(1, 400);
      return WithAnyFilter(in, resize);
    }
    case 2: {
      RandomResizedCrop crop{size.height, size.width};
      if (in.ConsumeBool()) crop.scale = {in.Real(0, 0.5), in.Real(0.5, 1)};
      if (in.ConsumeBool()) crop.ratio = {in.Real(0.01, 1), in.Real(1, 100)};
      return WithAnyFilter(in, crop);
    }
    default: {
      Letterbox letterbox{size.height, size.width};
      letterbox.enlarge = in.ConsumeBool();
      letterbox.fill = AnyPadFill(in, channels);
      return WithAnyFilter(in, letterbox);
    }
  }
}

Step AnyCrop(Input& in, size_t channels) {
  if (in.ConsumeBool()) {
    CenterCrop crop{AnySide(in), AnySide(in)};
    crop.fill = AnyPadFill(in, channels);
    return crop;
  }
  RandomCrop crop{AnySide(in), AnySide(in)};
  if (in.ConsumeBool()) {
    crop.padding = {in.Integer(0, 20), in.Integer(0, 20), in.Integer(0, 20), in.Integer(0, 20)};
  }
  crop.pad_if_needed = in.ConsumeBool();
  crop.padding_mode = in.UpTo(PaddingMode::kSymmetric);
  if (crop.padding_mode == PaddingMode::kConstant) crop.fill = AnyPadFill(in, channels);
  return crop;
}

std::vector<Step> AnySteps(Input& in, size_t channels) {
  std::vector<Step> steps;
  for (int64_t count = in.Between(0, 4); count > 0; --count) {
    const int64_t kind = in.Between(0, 6);
    if (kind <= 1) steps.push_back(AnyResize(in, channels));
    if (kind == 2 || kind == 3) steps.push_back(AnyCrop(in, channels));
    if (kind == 4) steps.emplace_back(RandomHorizontalFlip{in.Real(0, 1)});
    if (kind == 5) steps.emplace_back(RandomVerticalFlip{in.Real(0, 1)});
    if (kind == 6) {
      RandomErasing erasing{in.Real(0.5, 1)};
      if (in.ConsumeBool()) erasing.scale = {in.Real(0, 0.3), in.Real(0.3, 1)};
      if (in.ConsumeBool()) erasing.ratio = {in.Real(0.01, 1), in.Real(1, 100)};
      erasing.fill = AnyEraseFill(in, channels);
      steps.emplace_back(erasing);
    }
  }
  return steps;
}

// One that no list of steps need give.
Draw AnyDraw(Input& in, Size source, Size output) {
  Draw draw;
  draw.source = in.Rarely() ? Size{AnySide(in), AnySide(in)} : source;
  draw.crop = AnyRectIn(in, source);
  draw.resized =
      in.ConsumeBool() ? Size{AnySide(in), AnySide(in)} : Size{draw.crop.height, draw.crop.width};
  draw.window = {in.Integer(-40, 40), in.Integer(-40, 40), output.height, output.width};
  draw.augment = AnyAugment(in, output);
  return draw;
}

// Owns the pixels. The library cannot know their extent, so a view is either true to its memory or
// invalid in itself.
class Images {
 public:
  void Add(Input& in, Size size, PixelFormat format) {
    const auto possible = [](int64_t side) { return side >= 1 && side <= kMostSide; };
    if (!possible(size.height) || !possible(size.width)) {
      views_.push_back({blocks_.emplace_back(1).data(), size.height, size.width, format});
      return;
    }
    size.width = std::min(size.width, kMostPixels);
    size.height = std::min(size.height, kMostPixels / size.width);
    const int64_t row = size.width * Channels(format);
    const int64_t stride = row + (in.ConsumeBool() ? in.Between(0, 40) : 0);
    const Block& block = blocks_.emplace_back((size.height - 1) * stride + row, in.Between(0, 63));
    block.FillRandom(in.ConsumeIntegral<uint8_t>());
    for (int64_t y = 0; y + 1 < size.height; ++y) {
      ASAN_POISON_MEMORY_REGION(block.data() + y * stride + row, stride - row);
    }
    ImageView view{block.data(), size.height, size.width, format, stride};
    if (in.ConsumeBool()) {
      view.pixels += (size.height - 1) * stride;
      view.row_stride = -stride;
    } else if (stride == row && in.ConsumeBool()) {
      view.row_stride = 0;
    }
    if (in.Rarely()) view.pixels = nullptr;
    if (in.Rarely() && size.height > 1) {
      view.row_stride = in.PickValueInArray<int64_t>({INT64_MIN, INT64_MAX, -INT64_MAX, 1 - row});
      if (view.row_stride == 0) view.pixels = nullptr;
    }
    views_.push_back(view);
  }

  const std::vector<ImageView>& views() const { return views_; }

 private:
  std::deque<Block> blocks_;
  std::vector<ImageView> views_;
};

// `run` takes a Buffer and an Executor. It is told that the buffer holds `bytes`, if those are few.
template <typename Run>
void CompareTargets(Input& in, size_t bytes, const Run& run) {
  const bool cut_short = bytes > kMostOutputBytes || (bytes > 0 && in.Rarely());
  if (cut_short) bytes = std::min(bytes - 1, kMostOutputBytes);
  const size_t offset = in.Rarely() ? in.Between(0, 63) : 4 * in.Between(0, 15);
  BackwardExecutor executor(static_cast<int>(in.Between(1, 9)));
  Executor* maybe_executor = in.ConsumeBool() ? &executor : nullptr;

  Use("scalar");
  const Block expected(bytes, offset);
  const Status verdict = run(expected.buffer(), nullptr);
  FUZZ_CHECK(Accepted(verdict) ? !cut_short : expected.Untouched());
  for (const char* target : SupportedTargets()) {
    if (std::strcmp(target, "scalar") == 0 && maybe_executor == nullptr) continue;
    Use(target);
    const Block actual(bytes, offset);
    FUZZ_CHECK(run(actual.buffer(), maybe_executor).code() == verdict.code());
    FUZZ_CHECK(actual == expected);
  }
}

void FuzzNormalizer(Input& in) {
  const PixelFormat format = in.UpTo(PixelFormat::kBGRA);
  const Result<Normalizer> normalizer = Normalizer::Create(AnyOptions(in, format, false));
  if (!Accepted(normalizer.status())) return;

  const bool batch = in.ConsumeBool();
  const Size size{AnySide(in), AnySide(in)};
  Images images;
  std::vector<Augment> augments;
  for (int64_t count = batch ? in.Between(1, 3) : 1; count > 0; --count) {
    images.Add(in, in.Rarely() ? Size{AnySide(in), AnySide(in)} : size,
               in.Rarely() ? in.UpTo(PixelFormat::kBGRA) : format);
    augments.push_back(AnyAugment(in, size));
  }
  if (batch) augments.resize(AnyCount(in, augments.size()));
  const std::vector<ImageView>& views = images.views();
  const size_t bytes = views.size() * normalizer->OutputBytes(views[0].height, views[0].width);
  CompareTargets(in, bytes, [&](Buffer output, Executor* executor) {
    return batch ? normalizer->RunBatch(views, augments, output, executor)
                 : normalizer->Run(views[0], augments[0], output, executor);
  });
}

// A vast enlargement is legal, and cheap if the window on it is small. So only the output's size
// is held down, by CompareTargets.
void FuzzPipeline(Input& in) {
  const PixelFormat format = in.UpTo(PixelFormat::kBGRA);
  const NormalizeOptions options = AnyOptions(in, format, true);
  const size_t channels =
      options.dtype == DType::kU8 ? Channels(format) : options.normalization.mean.size();
  const Result<Pipeline> pipeline = Pipeline::Create(AnySteps(in, channels), options);
  if (!Accepted(pipeline.status())) return;

  const bool batch = in.ConsumeBool();
  const bool own_draws = in.ConsumeBool();
  const Size own_output{AnySide(in), AnySide(in)};
  Images images;
  std::vector<SampleKey> keys;
  std::vector<Draw> draws;
  for (int64_t count = batch ? in.Between(1, 3) : 1; count > 0; --count) {
    images.Add(in, {AnySide(in), AnySide(in)}, in.Rarely() ? in.UpTo(PixelFormat::kBGRA) : format);
    keys.push_back({in.ConsumeIntegral<uint8_t>(), 0, keys.size()});
    const ImageView& view = images.views().back();
    if (own_draws) draws.push_back(AnyDraw(in, {view.height, view.width}, own_output));
  }
  const std::vector<ImageView>& views = images.views();
  const ImageView& first = views[0];
  const size_t bytes = own_draws ? pipeline->OutputBytes(draws[0], first.format)
                                 : pipeline->OutputBytes(first.height, first.width, first.format);
  CompareTargets(in, views.size() * bytes, [&](Buffer output, Executor* executor) {
    if (own_draws) {
      return batch ? pipeline->RunBatch(views, draws, output, executor)
                   : pipeline->Run(first, draws[0], output, executor);
    }
    if (batch) return pipeline->RunBatch(views, keys, output, executor);
    if (executor == nullptr) return pipeline->Run(first, keys[0], output);
    // The draw that Sample gives must do as its key does.
    const Result<Draw> draw = pipeline->Sample(first.height, first.width, keys[0]);
    return draw.ok() ? pipeline->Run(first, *draw, output, executor) : draw.status();
  });
}

}  // namespace
}  // namespace fusenorm::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fusenorm::fuzz::Input in(data, size);
  if (in.Between(0, 2) == 0) {
    fusenorm::fuzz::FuzzNormalizer(in);
  } else {
    fusenorm::fuzz::FuzzPipeline(in);
  }
  return 0;
}
