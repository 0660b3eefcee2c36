// From the package's dataclasses to the library's steps.

#include <cmath>
#include <string>
#include <tuple>

#include "pipeline.h"

namespace fusenorm::python {
namespace {

// One number or two.
template <typename T>
std::array<T, 2> ToPair(nb::handle value, const char* name, const char* expected,
                        T (*convert)(nb::handle, const char*)) {
  const std::vector<T> items = ToVector<T>(value, name, convert);
  if (items.size() != 1 && items.size() != 2) RaiseValueError(Mismatch(name, value, expected));
  return {items.front(), items.back()};
}

Size ToSides(nb::handle value, const char* name) {
  const auto [height, width] = ToPair(value, name, "an integer or (height, width)", ToInteger);
  return {height, width};
}

// The few sizes that torchvision takes width first.
Size ToWidthAndHeight(nb::handle value, const char* name) {
  const auto [width, height] = ToPair(value, name, "an integer or (width, height)", ToInteger);
  return {height, width};
}

Range ToSigma(nb::handle value, const char* name) {
  const auto [min, max] = ToPair(value, name, "a number or (min, max)", ToDouble);
  return {min, max};
}

std::vector<int64_t> ToIntegers(nb::handle value, const char* name) {
  return ToVector<int64_t>(value, name, ToInteger);
}

Padding ToPadding(nb::handle value, const char* name) {
  const std::vector<int64_t> sides = ToIntegers(value, name);
  if (sides.size() == 1) return {sides[0]};
  if (sides.size() == 2) return {sides[0], sides[1]};
  if (sides.size() == 4) return {sides[0], sides[1], sides[2], sides[3]};
  RaiseValueError(Mismatch(name, value, "1, 2 or 4 integers"));
}

EraseFill ToEraseFill(nb::handle value, const char* name) {
  EraseFill fill;
  if (nb::isinstance<nb::str>(value)) {
    fill.noise = ToChoice<bool>(value, name, {{"random", true}});
  } else {
    fill.values = ToVector<float>(value, name, ToDouble);
  }
  return fill;
}

// Nothing for "random".
std::optional<Filter> ToFilterOrRandom(nb::handle value, const char* name) {
  const auto filter_at = [](size_t i) { return static_cast<Filter>(i - 1); };
  const size_t place =
      FindName(value, name, [&](size_t i) { return i == 0 ? "random" : FilterName(filter_at(i)); });
  return place == 0 ? std::nullopt : std::optional(filter_at(place));
}

// (min, max), or a lone number that stands for a range around 0.
Range ToRangeAround0(nb::handle value, const char* name) {
  if (nb::isinstance<nb::tuple>(value)) return ToRange(value, name);
  const double most = ToDouble(value, name);
  if (most < 0) RaiseValueError(Mismatch(name, value, "0 or more, or (min, max)"));
  return {-most, most};
}

Range ToFactors(nb::handle value, const char* name) {
  const Range range = ToRangeAround0(value, name);
  return nb::isinstance<nb::tuple>(value) ? range : ColorJitter(range.max).brightness;
}

Point ToPoint(nb::handle value, const char* name) {
  const auto [x, y] = ToArray<2>(value, name, "(x, y)", ToDouble);
  return {x, y};
}

// Along x, and along y.
std::pair<Range, Range> ToShears(nb::handle value, const char* name) {
  if (!nb::isinstance<nb::tuple>(value) || nb::len(value) == 2)
    return {ToRangeAround0(value, name), Range()};
  const auto [min_x, max_x, min_y, max_y] = ToArray<4>(value, name, "1, 2 or 4 numbers", ToDouble);
  return {{min_x, max_x}, {min_y, max_y}};
}

// torchvision's warps also take None, and floats.
std::vector<uint8_t> ToWarpFill(nb::handle value, const char* name) {
  if (value.is_none()) return {};
  return ToVector<uint8_t>(value, name, [&](nb::handle item, const char*) {
    const double level = ToDouble(item, name);
    if (level >= 0 && level <= 255 && level == std::floor(level)) return level;
    RaiseValueError(Mismatch(name, value, "whole pixel values from 0 to 255"));
  });
}

// Converts a step's attributes, which errors call "Resize.size" and so on.
struct Attributes {
  bool Has(const char* attribute) const { return !nb::getattr(object, attribute).is_none(); }

  template <typename T>
  T Get(const char* attribute, T (*convert)(nb::handle, const char*)) const {
    return convert(nb::getattr(object, attribute), (kind + "." + attribute).c_str());
  }

  template <typename T>
  T Choose(const char* attribute, Choices<T> choices) const {
    return ToChoice(nb::getattr(object, attribute), (kind + "." + attribute).c_str(), choices);
  }

  template <typename Kind>
  Kind OfSize() const {
    const Size size = Get("size", ToSides);
    return Kind(size.height, size.width);
  }

  // These three read what several kinds have in common.
  template <typename Kind>
  Step WithFilter(Kind step) const {
    step.filter = Get("interpolation", ToFilter);
    step.antialias = Get("antialias", ToBool);
    return step;
  }

  template <typename Kind>
  Step WithChance(Kind step) const {
    step.p = Get("p", ToDouble);
    return step;
  }

  template <typename Kind>
  Step WithWarp(Kind step) const {
    step.filter = Get("interpolation", ToFilter);
    step.fill = Get("fill", ToWarpFill);
    return WithChance(std::move(step));
  }

  std::string kind;
  nb::handle object;
};

Rounding RoundingOf(const Attributes& from) {
  return from.Choose<Rounding>("rounding", {{"torchvision", Rounding::kTorchvision},
                                            {"huggingface", Rounding::kHuggingFace}});
}

// Nothing if it is no crop, resize or padding.
std::optional<Step> ToGeometryStep(const std::string& kind, const Attributes& from) {
  if (kind == "RandomResizedCrop") {
    auto step = from.OfSize<RandomResizedCrop>();
    const std::optional<Filter> filter = from.Get("interpolation", ToFilterOrRandom);
    step.filter = filter.value_or(step.filter);
    step.random_filter = !filter;
    step.antialias = from.Get("antialias", ToBool);
    step.scale = from.Get("scale", ToRange);
    step.ratio = from.Get("ratio", ToRange);
    return step;
  }
  if (kind == "Resize") {
    const bool is_long_side = !from.Has("size") && from.Has("max_size");
    Resize step = is_long_side ? Resize::LongSide(1) : from.OfSize<Resize>();
    if (step.size && from.Get("size", ToIntegers).size() == 1) step = Resize(step.size->height);
    if (from.Has("max_size")) step.max_size = from.Get("max_size", ToInteger);
    step.rounding = RoundingOf(from);
    return from.WithFilter(step);
  }
  if (kind == "RandomResize")
    return from.WithFilter(
        RandomResize{from.Get("min_size", ToInteger), from.Get("max_size", ToInteger)});
  if (kind == "RandomShortestSize") {
    RandomShortestSize step(from.Get("min_size", ToIntegers));
    if (from.Has("max_size")) step.max_size = from.Get("max_size", ToInteger);
    return from.WithFilter(step);
  }
  if (kind == "ScaleJitter") {
    const Size target = from.Get("target_size", ToWidthAndHeight);
    ScaleJitter step(target.height, target.width);
    step.scale_range = from.Get("scale_range", ToRange);
    return from.WithFilter(step);
  }
  if (kind == "CenterCrop") {
    auto step = from.OfSize<CenterCrop>();
    step.rounding = RoundingOf(from);
    step.fill = from.Get("fill", ToFill);
    return step;
  }
  if (kind == "RandomCrop") {
    auto step = from.OfSize<RandomCrop>();
    if (from.Has("padding")) step.padding = from.Get("padding", ToPadding);
    step.pad_if_needed = from.Get("pad_if_needed", ToBool);
    step.fill = from.Get("fill", ToFill);
    step.padding_mode =
        from.Choose<PaddingMode>("padding_mode", {{"constant", PaddingMode::kConstant},
                                                  {"edge", PaddingMode::kEdge},
                                                  {"reflect", PaddingMode::kReflect},
                                                  {"symmetric", PaddingMode::kSymmetric}});
    return step;
  }
  if (kind == "Letterbox") {
    auto step = from.OfSize<Letterbox>();
    step.enlarge = from.Get("enlarge", ToBool);
    step.center = from.Get("center", ToBool);
    if (from.Has("stride")) step.stride = from.Get("stride", ToInteger);
    step.fill = from.Get("fill", ToFill);
    return from.WithFilter(step);
  }
  if (kind == "RandomZoomOut")
    return from.WithChance(
        RandomZoomOut{from.Get("fill", ToFill), from.Get("side_range", ToRange)});
  return std::nullopt;
}

// Nothing if it is no warp, and no policy that holds some.
std::optional<Step> ToWarpingStep(const std::string& kind, const Attributes& from) {
  if (kind == "RandomRotation") {
    if (from.Get("expand", ToBool))
      RaiseValueError("RandomRotation.expand is True, but must be False: a warp keeps the size");
    RandomRotation step(0);
    step.degrees = from.Get("degrees", ToRangeAround0);
    if (from.Has("center")) step.center = from.Get("center", ToPoint);
    return from.WithWarp(step);
  }
  if (kind == "RandomAffine") {
    RandomAffine step(0);
    step.degrees = from.Get("degrees", ToRangeAround0);
    if (from.Has("center")) step.center = from.Get("center", ToPoint);
    if (from.Has("translate")) step.translate = from.Get("translate", ToPoint);
    if (from.Has("scale")) step.scale = from.Get("scale", ToRange);
    if (from.Has("shear")) std::tie(step.shear_x, step.shear_y) = from.Get("shear", ToShears);
    step.rounds_as_v1 = from.Get("rounds_as_v1", ToBool);
    return from.WithWarp(step);
  }
  if (kind == "RandAugment") {
    RandAugment step{from.Get("num_ops", ToInt), from.Get("magnitude", ToInt)};
    step.num_magnitude_bins = from.Get("num_magnitude_bins", ToInt);
    return from.WithWarp(step);
  }
  if (kind == "TrivialAugmentWide")
    return from.WithWarp(TrivialAugmentWide{from.Get("num_magnitude_bins", ToInt)});
  if (kind == "AutoAugment") {
    using Policy = AutoAugment::Policy;
    return from.WithWarp(AutoAugment{from.Choose<Policy>("policy", {{"imagenet", Policy::kImageNet},
                                                                    {"cifar10", Policy::kCifar10},
                                                                    {"svhn", Policy::kSvhn}})});
  }
  if (kind == "TimmRandAugment") {
    TimmRandAugment step;
    step.magnitude = from.Get("magnitude", ToDouble);
    step.num_layers = from.Get("num_layers", ToInt);
    step.op_probability = from.Get("op_probability", ToDouble);
    step.magnitude_std = from.Get("magnitude_std", ToDouble);
    step.magnitude_max = from.Get("magnitude_max", ToDouble);
    step.increasing = from.Get("increasing", ToBool);
    step.translate_pct = from.Get("translate_pct", ToDouble);
    step.filter = from.Get("interpolation", ToFilterOrRandom);
    step.fill = from.Get("fill", ToWarpFill);
    return from.WithChance(step);
  }
  return std::nullopt;
}

}  // namespace

Step ToStep(const std::string& kind, nb::handle object) {
  const Attributes from = {kind, object};
  if (const std::optional<Step> step = ToGeometryStep(kind, from)) return *step;
  if (const std::optional<Step> step = ToWarpingStep(kind, from)) return *step;
  if (kind == "RandomHorizontalFlip") return from.WithChance(RandomHorizontalFlip());
  if (kind == "RandomVerticalFlip") return from.WithChance(RandomVerticalFlip());
  if (kind == "RandomGrayscale") return from.WithChance(RandomGrayscale());
  if (kind == "RandomInvert") return from.WithChance(RandomInvert());
  if (kind == "RandomAutocontrast") return from.WithChance(RandomAutocontrast());
  if (kind == "RandomEqualize") return from.WithChance(RandomEqualize());
  if (kind == "Grayscale")
    return from.WithChance(Grayscale(from.Get("num_output_channels", ToInt)));
  if (kind == "RandomSolarize")
    return from.WithChance(RandomSolarize(from.Get("threshold", ToDouble)));
  if (kind == "RandomPosterize") return from.WithChance(RandomPosterize(from.Get("bits", ToInt)));
  if (kind == "RandomAdjustSharpness")
    return from.WithChance(RandomAdjustSharpness(from.Get("sharpness_factor", ToDouble)));
  if (kind == "ColorJitter") {
    ColorJitter step;
    if (from.Has("brightness")) step.brightness = from.Get("brightness", ToFactors);
    if (from.Has("contrast")) step.contrast = from.Get("contrast", ToFactors);
    if (from.Has("saturation")) step.saturation = from.Get("saturation", ToFactors);
    if (from.Has("hue")) step.hue = from.Get("hue", ToRangeAround0);
    return from.WithChance(step);
  }
  if (kind == "GaussianBlur") {
    const Size kernel = from.Get("kernel_size", ToWidthAndHeight);
    GaussianBlur step(kernel.height, kernel.width);
    step.sigma = from.Get("sigma", ToSigma);
    return from.WithChance(step);
  }
  if (kind == "RandomErasing") {
    RandomErasing step;
    step.scale = from.Get("scale", ToRange);
    step.ratio = from.Get("ratio", ToRange);
    step.fill = from.Get("value", ToEraseFill);
    return from.WithChance(step);
  }
  RaiseValueError("the binding has no step " + kind);
}

}  // namespace fusenorm::python
