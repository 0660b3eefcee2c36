#include "tests/image/harness.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "tests/support/nearest_float.h"

namespace fusenorm::test {
namespace {

template <typename... Parts>
std::string Join(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

}  // namespace

std::vector<Variant> NormalizerVariants() {
  std::vector<Variant> variants;
  for (const PixelFormat format : kFormats) {
    for (const int channels : {1, 3, 4}) {
      if (channels != 3 && channels != ChannelsOf(format)) continue;
      for (const DType dtype : {DType::kF32, DType::kF16, DType::kBF16, DType::kI8}) {
        for (const Layout layout : kImageLayouts) {
          variants.push_back({format, channels, dtype, layout});
        }
      }
    }
  }
  return variants;
}

std::vector<Variant> PipelineVariants() {
  std::vector<Variant> variants = NormalizerVariants();
  for (const PixelFormat format : kFormats) {
    for (const Layout layout : kImageLayouts) {
      variants.push_back({format, ChannelsOf(format), DType::kU8, layout});
    }
  }
  return variants;
}

// SplitMix64.
uint64_t Dice::Next() {
  uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31;
}

int64_t Dice::Between(int64_t least, int64_t most) {
  return least + static_cast<int64_t>(Next() % static_cast<uint64_t>(most - least + 1));
}

float Dice::Real(float least, float most) {
  return least + (most - least) * (static_cast<float>(Between(0, 1 << 24)) * 0x1p-24f);
}

Picture Dice::AnyPicture(Size size, PixelFormat format) {
  Picture picture(size, format);
  uint64_t word = 0;
  for (size_t i = 0; i < picture.bytes.size(); ++i, word >>= 8) {
    if (i % 8 == 0) word = Next();
    picture.bytes[i] = static_cast<uint8_t>(word);
  }
  return picture;
}

Rect Dice::AnyBox(Size size) {
  const int64_t top = Between(0, 3) == 0 ? 0 : Between(0, size.height - 1);
  const int64_t left = Between(0, 3) == 0 ? 0 : Between(0, size.width - 1);
  return {top, left, Between(0, 3) == 0 ? size.height - top : Between(1, size.height - top),
          Between(0, 3) == 0 ? size.width - left : Between(1, size.width - left)};
}

Augment Dice::AnyAugment(Size size) {
  return {Coin(), Between(0, 2) == 0 ? Rect{} : AnyBox(size), Between(0, 3) == 0, Next()};
}

Style Dice::AnyStyle(int channels) {
  Style style{OneOf(kFilters), Between(0, 3) != 0, OneOf(kPillows), OneOf(kPaddingModes)};
  if (style.padding_mode != PaddingMode::kConstant) return style;
  style.fill.resize(OneOf(std::vector<int>{0, 1, channels}));
  for (uint8_t& value : style.fill) value = static_cast<uint8_t>(Next());
  return style;
}

Size Dice::AnySize(Size most) { return {Between(1, most.height), Between(1, most.width)}; }

Draw Dice::AnyDraw(Size source, Size most, bool resizes) {
  Draw draw;
  draw.source = source;
  draw.crop = AnyBox(source);
  draw.resized = resizes ? AnySize(most) : Size{draw.crop.height, draw.crop.width};
  draw.window = AnyBox(draw.resized);
  if (Between(0, 2) != 0) {
    const Size size = AnySize(most);
    draw.window = {Between(-size.height - 1, draw.resized.height + 1),
                   Between(-size.width - 1, draw.resized.width + 1), size.height, size.width};
  }
  draw.augment = AnyAugment({draw.window.height, draw.window.width});
  return draw;
}

NormalizeOptions Dice::AnyOptions(const Variant& variant) {
  return AnyOptions(variant, static_cast<Constants>(Between(0, 2)));
}

NormalizeOptions Dice::AnyOptions(const Variant& variant, Constants constants) {
  NormalizeOptions options = OptionsOf(Normalization::None(), variant.dtype, variant.layout);
  options.bgr_output = Coin();
  options.stores = Coin() ? Stores::kStreaming : Stores::kAuto;
  options.erase_fill.values.resize(OneOf(std::vector<int>{0, 1, variant.channels}));
  for (float& value : options.erase_fill.values) {
    value = variant.dtype == DType::kU8 ? static_cast<float>(Between(0, 255)) : Real(-3, 3);
  }
  if (variant.dtype == DType::kU8) return options;

  auto& [mean, stddev] = options.normalization = Normalization::ImageNet();
  mean.resize(variant.channels, 0.5f);
  stddev.resize(variant.channels, 0.25f);
  if (constants == Constants::kRandom) {
    for (float& value : mean) value = Real(0, 1);
    for (float& value : stddev) value = Real(0.01f, 1);
  } else if (constants == Constants::kAwkward && variant.dtype == DType::kI8) {
    mean = stddev = std::vector<float>(variant.channels, 0.5f);
  } else if (constants == Constants::kAwkward) {
    // One pixel value all but cancels the mean, and the reciprocal's error is subnormal.
    for (float& value : mean) value = std::nextafter(Between(140, 250) / 255.0f, 1.0f);
    for (float& value : stddev)
      value = variant.dtype == DType::kF32 ? Real(1e33f, 9e33f) : Real(1e-4f, 9e-4f);
  }
  if (variant.dtype == DType::kI8) {
    // With the awkward constants, every value lies all but halfway between two levels.
    const float scale = constants == Constants::kAwkward ? 1 / 127.5f : Real(0.005f, 0.04f);
    options.quantization = {scale, static_cast<int>(Between(-128, 127))};
  }
  return options;
}

NormalizeOptions OptionsOf(Normalization normalization, DType dtype, Layout layout) {
  NormalizeOptions options;
  options.normalization = std::move(normalization);
  options.dtype = dtype;
  options.layout = layout;
  return options;
}

NormalizeOptions PixelOptions(PixelFormat format) {
  NormalizeOptions options = OptionsOf(Normalization::None(), DType::kU8, Layout::kNHWC);
  options.bgr_output = format == PixelFormat::kBGR || format == PixelFormat::kBGRA;
  return options;
}

Picture GreyRow(const Bytes& pixels) {
  return {{1, static_cast<int64_t>(pixels.size())}, PixelFormat::kGray, pixels};
}

Draw WholeDraw(Size source, Size resized) {
  Draw draw;
  draw.source = source;
  draw.crop = {0, 0, source.height, source.width};
  draw.resized = resized;
  draw.window = {0, 0, resized.height, resized.width};
  return draw;
}

RandomCrop PaddedCrop(Size size, Padding padding, const Style& style) {
  RandomCrop crop{size.height, size.width};
  crop.padding = padding;
  crop.padding_mode = style.padding_mode;
  crop.fill = style.fill;
  return crop;
}

void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

Pipeline PipelineOf(const std::vector<Step>& steps, const NormalizeOptions& options) {
  return Must(Pipeline::Create(steps, options));
}

Pipeline PipelineFor(const Style& style, NormalizeOptions options) {
  options.pillow = style.pillow;
  options.resampling = style.resampling;
  return PipelineOf({WithFilter(Resize{9}, style), PaddedCrop({9, 9}, 1, style), RandomErasing{}},
                    options);
}

Bytes Written(size_t bytes, const std::function<Status(Buffer)>& call) {
  constexpr int64_t kMargin = 64;
  Bytes memory(bytes + 2 * kMargin, kUnwritten);
  Must(call({memory.data() + kMargin, bytes}));
  if (std::count(memory.begin(), memory.begin() + kMargin, kUnwritten) != kMargin ||
      std::count(memory.end() - kMargin, memory.end(), kUnwritten) != kMargin) {
    throw std::runtime_error("the call wrote outside its output");
  }
  return {memory.begin() + kMargin, memory.end() - kMargin};
}

Bytes Apply(const Normalizer& normalizer, const ImageView& image, const Augment& augment,
            Executor* executor) {
  return Written(normalizer.OutputBytes(image.height, image.width),
                 [&](Buffer output) { return normalizer.Run(image, augment, output, executor); });
}

Bytes Apply(const NormalizeOptions& options, const ImageView& image, const Augment& augment) {
  return Apply(Must(Normalizer::Create(options)), image, augment);
}

Bytes Apply(const Pipeline& pipeline, const ImageView& image, const SampleKey& key,
            Executor* executor) {
  return Written(pipeline.OutputBytes(image.height, image.width, image.format),
                 [&](Buffer output) { return pipeline.Run(image, key, output, executor); });
}

Bytes Apply(const Pipeline& pipeline, const ImageView& image, const Draw& draw,
            Executor* executor) {
  return Written(pipeline.OutputBytes(draw, image.format),
                 [&](Buffer output) { return pipeline.Run(image, draw, output, executor); });
}

void Append(Bytes& to, const Bytes& more) { to.insert(to.end(), more.begin(), more.end()); }

std::vector<double> ValuesOf(const Bytes& tensor, DType dtype) {
  std::vector<double> values;
  for (size_t at = 0; at < tensor.size(); at += BytesOf(dtype)) {
    float wide = 0;
    uint16_t narrow = 0;
    std::memcpy(dtype == DType::kF32 ? static_cast<void*>(&wide) : &narrow, &tensor[at],
                BytesOf(dtype));
    values.push_back(dtype == DType::kF32 ? wide : ValueOf(dtype, narrow));
  }
  return values;
}

testing::AssertionResult SameBytes(const uint8_t* actual, const Bytes& expected) {
  if (std::equal(expected.begin(), expected.end(), actual)) return testing::AssertionSuccess();
  const auto [wanted, found] = std::mismatch(expected.begin(), expected.end(), actual);
  return testing::AssertionFailure() << Join("byte ", found - actual, " of ", expected.size(),
                                             " is ", int{*found}, ", not ", int{*wanted});
}

testing::AssertionResult SameBytes(const Bytes& actual, const Bytes& expected) {
  if (actual.size() == expected.size()) return SameBytes(actual.data(), expected);
  return testing::AssertionFailure() << Join(actual.size(), " bytes, not ", expected.size());
}

testing::AssertionResult HasValues(const Bytes& float32s, const std::vector<double>& expected) {
  const std::vector<double> actual = ValuesOf(float32s);
  if (std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                 [](double a, double b) { return std::abs(a - b) <= 1e-6; })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the values are " << testing::PrintToString(actual);
}

std::string Text(Size size) { return Join(size.height, "x", size.width); }

std::string Text(const Rect& rect) {
  return Join(rect.height, "x", rect.width, " at ", rect.top, ",", rect.left);
}

std::string Text(const ImageView& image) {
  return Join("image ", image.height, "x", image.width, " format ", static_cast<int>(image.format),
              " stride ", image.row_stride, "; ");
}

std::string Text(const Augment& augment) {
  return Join("flips ", augment.flip, augment.flip_vertical, " erase ", Text(augment.erase),
              " noise key ", augment.noise_key, "; ");
}

std::string Text(const NormalizeOptions& options) {
  return Join("mean ", testing::PrintToString(options.normalization.mean), " stddev ",
              testing::PrintToString(options.normalization.stddev), " dtype ",
              static_cast<int>(options.dtype), " layout ", static_cast<int>(options.layout),
              " bgr ", options.bgr_output, " stores ", static_cast<int>(options.stores), " fills ",
              options.erase_fill.values.size(), " noise ", options.erase_fill.noise, " scale ",
              options.quantization.value_or(Quantization()).scale, "; ");
}

std::string Text(const Draw& draw) {
  return Join("source ", Text(draw.source), " crop ", Text(draw.crop), " resized ",
              Text(draw.resized), " window ", Text(draw.window), " orientation ",
              static_cast<int>(draw.orientation), " ", Text(draw.augment));
}

std::string Text(const Style& style) {
  return Join("filter ", static_cast<int>(style.filter), " antialias ", style.antialias, " pillow ",
              style.pillow.value_or(0), " resampling ", static_cast<int>(style.resampling),
              " padding mode ", static_cast<int>(style.padding_mode), " fill ",
              testing::PrintToString(style.fill), "; ");
}

}  // namespace fusenorm::test
