// Drives Normalizer and Pipeline with arbitrary arguments. An accepted call must give the bits of
// tests/image/definition.cc, which shares no code with the library, and a refused one must write
// nothing. Every target must give the scalar reference's verdict and bits.

#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/fuzz/images.h"

namespace fusenorm::fuzz {
namespace {

using test::Bytes;
using test::Style;

// Larger calls are legal, but slow. They get a buffer that is too short, and so test the checks.
constexpr size_t kMostOutputBytes = 1 << 20;

int64_t AnySide(Input& in) { return in.Integer(1, in.Between(0, 3) == 3 ? 300 : 48); }

// Some are thin enough for the vertical pass to come first.
Size AnySourceSize(Input& in) {
  if (in.Between(0, 7) == 7) return {in.Between(90, 900), in.Between(1, 4)};
  return {AnySide(in), AnySide(in)};
}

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

NormalizeOptions AnyOptions(Input& in, PixelFormat format, bool for_pipeline) {
  NormalizeOptions options;
  options.dtype = in.UpTo(DType::kI8);
  const bool is_quantized = options.dtype == DType::kI8 ||
                            (options.dtype == DType::kU8 && (!for_pipeline || in.ConsumeBool()));
  if (is_quantized != in.Rarely()) {
    const int64_t zero = in.Integer(0, 255) % 1000 - (options.dtype == DType::kI8 ? 128 : 0);
    options.quantization = {static_cast<float>(in.Real(0.001, 0.1)), static_cast<int>(zero)};
  }
  if (for_pipeline && in.Between(0, 3) == 3) options.background = AnyPadFill(in, 3);
  options.layout = in.UpTo(Layout::kNC4HW4);
  options.stores = in.UpTo(Stores::kCached);
  options.bgr_output = in.ConsumeBool();
  const size_t channels = in.ConsumeBool() ? test::ChannelsOf(format) : 3;
  if (!test::KeepsPixels(options) || in.Rarely()) {
    options.normalization = {AnyFloats(in, channels, -1, 1), AnyFloats(in, channels, 0.001, 2)};
  }
  if (!for_pipeline || in.Rarely()) options.erase_fill = AnyEraseFill(in, channels);
  if (in.ConsumeBool()) options.pillow = static_cast<int>(in.Integer(12, 13));
  if (!options.pillow || in.Rarely())
    options.resampling = in.UpTo(Resampling::kPyTorchLegacyNearest);
  options.scaling = in.UpTo(Scaling::kNone);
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

// A list of steps, with what the definition needs to know of it.
class Recipe {
 public:
  Recipe(Input& in, const NormalizeOptions& options, size_t channels)
      : in_(in), channels_(channels), erase_fill_(options.erase_fill) {
    style_.pillow = options.pillow;
    style_.resampling = options.resampling;
    for (int64_t count = in.Between(0, 4); count > 0; --count) {
      const int64_t kind = in.Between(0, 6);
      if (kind <= 1) steps_.push_back(AnyResize());
      if (kind == 2 || kind == 3) steps_.push_back(AnyCrop());
      if (kind == 4) steps_.emplace_back(RandomHorizontalFlip{in.Real(0, 1)});
      if (kind == 5) steps_.emplace_back(RandomVerticalFlip{in.Real(0, 1)});
      if (kind == 6) steps_.push_back(AnyErasing());
    }
  }

  const std::vector<Step>& steps() const { return steps_; }
  const Style& style() const { return style_; }
  const EraseFill& erase_fill() const { return erase_fill_; }
  bool erases() const { return erases_; }

 private:
  template <typename Resizing>
  Resizing WithAnyFilter(Resizing step) {
    style_.filter = step.filter = in_.UpTo(Filter::kLanczos);
    style_.antialias = step.antialias = !in_.ConsumeBool();
    return step;
  }

  // Every step that could pad does so in one way, so it does not matter which of them does.
  // Returns whether a step that has only constant padding can.
  bool PadsWithFill() {
    if (!std::exchange(has_padding_, true)) {
      if (in_.ConsumeBool()) style_.padding_mode = in_.UpTo(PaddingMode::kSymmetric);
      if (style_.padding_mode == PaddingMode::kConstant) style_.fill = AnyPadFill(in_, channels_);
    }
    return style_.padding_mode == PaddingMode::kConstant;
  }

  Step AnyResize() {
    const Size size{AnySide(in_), AnySide(in_)};
    const int64_t kind = in_.Between(0, 3);
    if (kind == 0) return WithAnyFilter(Resize{size.height, size.width});
    if (kind == 1) {
      Resize resize{size.height};
      if (in_.ConsumeBool()) resize.max_size = in_.Integer(1, 400);
      resize.rounding = in_.UpTo(Rounding::kHuggingFace);
      return WithAnyFilter(resize);
    }
    if (kind == 2) {
      RandomResizedCrop crop{size.height, size.width};
      if (in_.ConsumeBool()) crop.scale = {in_.Real(0, 0.5), in_.Real(0.5, 1)};
      if (in_.ConsumeBool()) crop.ratio = {in_.Real(0.01, 1), in_.Real(1, 100)};
      return WithAnyFilter(crop);
    }
    if (!PadsWithFill()) return AnyCrop();
    Letterbox letterbox{size.height, size.width};
    letterbox.enlarge = in_.ConsumeBool();
    letterbox.fill = style_.fill;
    letterbox.center = in_.ConsumeBool();
    if (in_.Between(0, 3) == 3) letterbox.stride = in_.Integer(1, 3);
    return WithAnyFilter(letterbox);
  }

  Step AnyCrop() {
    if (PadsWithFill() && in_.ConsumeBool()) {
      CenterCrop crop{AnySide(in_), AnySide(in_)};
      crop.fill = style_.fill;
      crop.rounding = in_.UpTo(Rounding::kHuggingFace);
      return crop;
    }
    RandomCrop crop{AnySide(in_), AnySide(in_)};
    if (in_.ConsumeBool()) {
      crop.padding = {in_.Integer(0, 20), in_.Integer(0, 20), in_.Integer(0, 20),
                      in_.Integer(0, 20)};
    }
    crop.pad_if_needed = in_.ConsumeBool();
    crop.padding_mode = style_.padding_mode;
    crop.fill = style_.fill;
    return crop;
  }

  Step AnyErasing() {
    RandomErasing erasing{in_.Real(0.5, 1)};
    if (in_.ConsumeBool()) erasing.scale = {in_.Real(0, 0.3), in_.Real(0.3, 1)};
    if (in_.ConsumeBool()) erasing.ratio = {in_.Real(0.01, 1), in_.Real(1, 100)};
    erasing.fill = AnyEraseFill(in_, channels_);
    if (erasing.fill.noise || !erasing.fill.values.empty()) erase_fill_ = erasing.fill;
    erases_ = true;
    return erasing;
  }

  Input& in_;
  size_t channels_;
  std::vector<Step> steps_;
  Style style_;
  EraseFill erase_fill_;
  bool has_padding_ = false;
  bool erases_ = false;
};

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

// Whether `output` starts with the definition's tensor, and moves it on to the next one. The
// definition has no noise, so a box of that is left to the comparison among targets.
bool IsTheDefinitions(const uint8_t*& output, const test::Picture& picture, const Augment& augment,
                      NormalizeOptions options) {
  const Bytes expected = test::Definition(options).Tensor(picture, augment);
  const uint8_t* actual = std::exchange(output, output + expected.size());
  if (!options.erase_fill.noise) return std::memcmp(actual, expected.data(), expected.size()) == 0;
  options.erase_fill.values = {-1.2345f};  // none of whose bytes is 0, in any type
  const Bytes marked = test::Definition(options).Tensor(picture, augment);
  for (size_t i = 0; i < expected.size(); ++i) {
    if (actual[i] != expected[i] && marked[i] == expected[i]) return false;
  }
  return true;
}

// The definition finds Pillow's nearest pixel by an addition for each output before it.
bool IsTooFarToAdd(const Draw& draw, const Style& style) {
  return style.filter == Filter::kNearest && style.pillow &&
         std::max(draw.resized.height, draw.resized.width) > 16 * kMostSide;
}

// `run` takes a Buffer and an Executor. It is told that the buffer holds `bytes`, if those are few.
// `check` gets the output of a call that was accepted.
template <typename Run, typename Check>
void CompareTargets(Input& in, size_t bytes, const Run& run, const Check& check) {
  const bool cut_short = bytes > kMostOutputBytes || (bytes > 0 && in.Rarely());
  if (cut_short) bytes = std::min(bytes - 1, kMostOutputBytes);
  const size_t offset = in.Rarely() ? in.Between(0, 63) : 4 * in.Between(0, 15);
  BackwardExecutor executor(static_cast<int>(in.Between(1, 9)));
  Executor* maybe_executor = in.ConsumeBool() ? &executor : nullptr;

  Use("scalar");
  const Block expected(bytes, offset);
  const Status verdict = run(expected.buffer(), nullptr);
  FUZZ_CHECK(Accepted(verdict) ? !cut_short : expected.Untouched());
  if (verdict.ok()) check(expected.data());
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
  const NormalizeOptions options = AnyOptions(in, format, false);
  const Result<Normalizer> normalizer = Normalizer::Create(options);
  if (!Accepted(normalizer.status())) return;

  const bool batch = in.ConsumeBool();
  const Size size{AnySide(in), AnySide(in)};
  Images images;
  std::vector<Augment> augments;
  for (int64_t count = batch ? in.Between(1, 3) : 1; count > 0; --count) {
    images.AddImageView(in, in.Rarely() ? Size{AnySide(in), AnySide(in)} : size,
                        in.Rarely() ? in.UpTo(PixelFormat::kBGRA) : format);
    augments.push_back(AnyAugment(in, size));
  }
  if (batch) augments.resize(AnyCount(in, augments.size()));
  const std::vector<ImageView> views = images.image_views();
  const auto run = [&](Buffer output, Executor* executor) {
    return batch ? normalizer->RunBatch(views, augments, output, executor)
                 : normalizer->Run(views[0], augments[0], output, executor);
  };
  const auto check = [&](const uint8_t* output) {
    for (size_t i = 0; i < views.size(); ++i) {
      const Augment augment = augments.empty() ? Augment() : augments[i];
      FUZZ_CHECK(IsTheDefinitions(output, images.picture(i), augment, options));
    }
  };
  const size_t bytes = normalizer->OutputBytes(views[0].height, views[0].width);
  CompareTargets(in, views.size() * bytes, run, check);
}

// A vast enlargement is legal, and cheap if the window on it is small. So only the output's size
// is held down, by CompareTargets.
void FuzzPipeline(Input& in) {
  const PixelFormat format = in.UpTo(PixelFormat::kBGRA);
  NormalizeOptions options = AnyOptions(in, format, true);
  const size_t channels =
      test::KeepsPixels(options) ? test::ChannelsOf(format) : options.normalization.mean.size();
  const Recipe recipe(in, options, channels);
  const Result<Pipeline> pipeline = Pipeline::Create(recipe.steps(), options);
  if (!Accepted(pipeline.status())) return;
  options.erase_fill = recipe.erase_fill();

  const bool batch = in.ConsumeBool();
  const bool own_draws = in.ConsumeBool();
  const Size own_output{AnySide(in), AnySide(in)};
  Images images;
  std::vector<SampleKey> keys;
  std::vector<Draw> draws;
  for (int64_t count = batch ? in.Between(1, 3) : 1; count > 0; --count) {
    const Size size = AnySourceSize(in);
    images.AddAnyView(in, size, in.Rarely() ? in.UpTo(PixelFormat::kBGRA) : format);
    if (own_draws) draws.push_back(AnyDraw(in, images.size(keys.size()), own_output));
    keys.push_back({in.ConsumeIntegral<uint8_t>(), 0, keys.size()});
  }
  const auto draw_for = [&](size_t i) -> Result<Draw> {
    if (own_draws) return draws[i];
    return pipeline->Sample(images.size(i).height, images.size(i).width, keys[i]);
  };
  const auto run_on = [&](const auto& views, Buffer output, Executor* executor) {
    if (batch) {
      return own_draws ? pipeline->RunBatch(views, draws, output, executor)
                       : pipeline->RunBatch(views, keys, output, executor);
    }
    if (!own_draws && executor == nullptr) return pipeline->Run(views[0], keys[0], output);
    // The draw that Sample gives must do as its key does.
    const Result<Draw> draw = draw_for(0);
    return draw.ok() ? pipeline->Run(views[0], *draw, output, executor) : draw.status();
  };
  const auto run = [&](Buffer output, Executor* executor) {
    const std::vector<ImageView> views = images.image_views();
    return views.size() == images.count() ? run_on(views, output, executor)
                                          : run_on(images.sources(), output, executor);
  };
  const auto check = [&](const uint8_t* output) {
    for (size_t i = 0; i < images.count(); ++i) {
      Draw draw = *draw_for(i);
      if (IsTooFarToAdd(draw, recipe.style())) return;
      if (!recipe.erases()) draw.augment.erase = {};
      const test::Picture drawn =
          test::Drawn(test::LaidOver(images.picture(i), options.background), draw, recipe.style());
      FUZZ_CHECK(IsTheDefinitions(output, drawn, draw.augment, options));
    }
  };
  const Size first = images.size(0);
  const size_t bytes = own_draws
                           ? pipeline->OutputBytes(draws[0], images.format(0))
                           : pipeline->OutputBytes(first.height, first.width, images.format(0));
  CompareTargets(in, images.count() * bytes, run, check);
}

// Any strides and padding. An accepted call must write each value of the packed tensors once, and
// leave every other byte as it was.
void FuzzOutputView(Input& in) {
  NormalizeOptions options;
  options.layout = in.UpTo(Layout::kNC4HW4);
  const Result<Pipeline> pipeline = Pipeline::Create({}, options);
  if (!Accepted(pipeline.status())) return;
  const Size size = {in.Between(1, 4), in.Between(1, 40)};
  Images images;
  for (int64_t count = in.Between(1, 3); count > 0; --count)
    images.AddImageView(in, size, PixelFormat::kRGB);

  const Size padded = {in.Integer(size.height, 5), in.Integer(size.width, 42)};
  const auto any_stride = [&](int64_t most) {
    return in.ConsumeBool() ? 0 : in.Integer(0, most) & -4;
  };
  const int64_t strides[] = {any_stride(900), any_stride(5000), any_stride(16000)};
  const auto run = [&](Buffer memory, Executor* executor) {
    OutputView output = memory;
    output.row_stride = strides[0];
    output.plane_stride = strides[1];
    output.image_stride = strides[2];
    output.padded_size = padded;
    return pipeline->RunBatch(images.sources(), output, executor);
  };
  const Block memory(1 << 15), untouched(4);
  if (!Accepted(run(memory.buffer(), nullptr))) return FUZZ_CHECK(memory.Untouched());
  int64_t written = 0;
  for (size_t at = 0; at < memory.size(); at += 4)
    written += std::memcmp(memory.data() + at, untouched.data(), 4) != 0 ? 1 : 0;
  const int64_t values = options.layout == Layout::kNC4HW4 ? 4 : 3;
  FUZZ_CHECK(written ==
             static_cast<int64_t>(images.count()) * padded.height * padded.width * values);
  for (const char* target : SupportedTargets()) {
    Use(target);
    const Block again(memory.size());
    FUZZ_CHECK(run(again.buffer(), nullptr).ok() && again == memory);
  }
}

}  // namespace
}  // namespace fusenorm::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fusenorm::fuzz::Input in(data, size);
  const int64_t kind = in.Between(0, 9);
  if (kind == 9) {
    fusenorm::fuzz::FuzzOutputView(in);
  } else if (kind < 3) {
    fusenorm::fuzz::FuzzNormalizer(in);
  } else {
    fusenorm::fuzz::FuzzPipeline(in);
  }
  return 0;
}
