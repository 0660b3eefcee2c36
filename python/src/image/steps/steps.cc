#include "steps.h"

#include <optional>
#include <vector>

#include "attributes.h"
#include "effect_steps.h"

namespace fusenorm::python {
namespace {

std::vector<int64_t> ToIntegers(nb::handle value, const char* name) {
  return ToVector<int64_t>(value, name, ToInteger);
}

// One integer or two.
std::vector<int64_t> ToSides(nb::handle value, const char* name) {
  std::vector<int64_t> sides = ToIntegers(value, name);
  if (sides.size() != 1 && sides.size() != 2) {
    RaiseValueError(Mismatch(name, value, "an integer or (height, width)"));
  }
  return sides;
}

const char* PaddingModeName(PaddingMode mode) {
  switch (mode) {
    case PaddingMode::kConstant:
      return "constant";
    case PaddingMode::kEdge:
      return "edge";
    case PaddingMode::kReflect:
      return "reflect";
    case PaddingMode::kSymmetric:
      return "symmetric";
  }
  return nullptr;
}

PaddingMode ToPaddingMode(nb::handle value, const char* name) {
  return ToEnum(value, name, PaddingModeName);
}

const char* RoundingName(Rounding rounding) {
  switch (rounding) {
    case Rounding::kTorchvision:
      return "torchvision";
    case Rounding::kHuggingFace:
      return "huggingface";
  }
  return nullptr;
}

Rounding ToRounding(nb::handle value, const char* name) {
  return ToEnum(value, name, RoundingName);
}

Padding ToPadding(nb::handle value, const char* name) {
  if (value.is_none()) return {};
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

template <typename Kind>
Kind OfSize(const Attributes& from) {
  const std::vector<int64_t> sides = from.Get("size", ToSides);
  return sides.size() == 1 ? Kind(sides[0]) : Kind(sides[0], sides[1]);
}

template <typename Kind>
Kind WithFilter(const Attributes& from, Kind step) {
  step.filter = from.Get("interpolation", ToFilter);
  step.antialias = from.Get("antialias", ToBool);
  return step;
}

Step ReadRandomResizedCrop(const Attributes& from) {
  auto step = OfSize<RandomResizedCrop>(from);
  const std::optional<Filter> filter = from.Get("interpolation", ToFilterOrRandom);
  step.filter = filter.value_or(step.filter);
  step.random_filter = !filter;
  step.antialias = from.Get("antialias", ToBool);
  step.scale = from.Get("scale", ToRange);
  step.ratio = from.Get("ratio", ToRange);
  return step;
}

Step ReadResize(const Attributes& from) {
  const bool is_long_side = !from.Has("size") && from.Has("max_size");
  Resize step = is_long_side ? Resize::LongSide(1) : OfSize<Resize>(from);
  if (from.Has("max_size")) step.max_size = from.Get("max_size", ToInteger);
  step.rounding = from.Get("rounding", ToRounding);
  return WithFilter(from, step);
}

Step ReadRandomResize(const Attributes& from) {
  const int64_t min_size = from.Get("min_size", ToInteger);
  return WithFilter(from, RandomResize(min_size, from.Get("max_size", ToInteger)));
}

Step ReadRandomShortestSize(const Attributes& from) {
  RandomShortestSize step(from.Get("min_size", ToIntegers));
  if (from.Has("max_size")) step.max_size = from.Get("max_size", ToInteger);
  return WithFilter(from, step);
}

Step ReadScaleJitter(const Attributes& from) {
  const Size target = from.Get("target_size", ToWidthAndHeight);
  ScaleJitter step(target.height, target.width);
  step.scale_range = from.Get("scale_range", ToRange);
  return WithFilter(from, step);
}

Step ReadCenterCrop(const Attributes& from) {
  auto step = OfSize<CenterCrop>(from);
  step.rounding = from.Get("rounding", ToRounding);
  step.fill = from.Get("fill", ToFill);
  return step;
}

Step ReadRandomCrop(const Attributes& from) {
  auto step = OfSize<RandomCrop>(from);
  step.padding = from.Get("padding", ToPadding);
  step.pad_if_needed = from.Get("pad_if_needed", ToBool);
  step.fill = from.Get("fill", ToFill);
  step.padding_mode = from.Get("padding_mode", ToPaddingMode);
  return step;
}

Step ReadLetterbox(const Attributes& from) {
  auto step = WithFilter(from, OfSize<Letterbox>(from));
  step.enlarge = from.Get("enlarge", ToBool);
  step.center = from.Get("center", ToBool);
  if (from.Has("stride")) step.stride = from.Get("stride", ToInteger);
  step.fill = from.Get("fill", ToFill);
  return step;
}

Step ReadRandomZoomOut(const Attributes& from) {
  return RandomZoomOut{from.Get("fill", ToFill), from.Get("side_range", ToRange),
                       from.Get("p", ToDouble)};
}

Step ReadRandomErasing(const Attributes& from) {
  RandomErasing step(from.Get("p", ToDouble));
  step.scale = from.Get("scale", ToRange);
  step.ratio = from.Get("ratio", ToRange);
  step.fill = from.Get("value", ToEraseFill);
  return step;
}

}  // namespace

Step ToStep(nb::handle kind, nb::handle step) {
  const Attributes from(kind, step);
  const std::initializer_list<StepReader> readers = {
      {"RandomResizedCrop", ReadRandomResizedCrop},
      {"Resize", ReadResize},
      {"RandomResize", ReadRandomResize},
      {"RandomShortestSize", ReadRandomShortestSize},
      {"ScaleJitter", ReadScaleJitter},
      {"CenterCrop", ReadCenterCrop},
      {"RandomCrop", ReadRandomCrop},
      {"Letterbox", ReadLetterbox},
      {"RandomZoomOut", ReadRandomZoomOut},
      {"RandomHorizontalFlip", ReadByChance<RandomHorizontalFlip>},
      {"RandomVerticalFlip", ReadByChance<RandomVerticalFlip>},
      {"RandomErasing", ReadRandomErasing}};
  for (const auto& [name, read] : readers) {
    if (from.kind() == name) return read(from);
  }
  return ToEffectStep(kind, from);
}

}  // namespace fusenorm::python
