#include "steps.h"

#include <string>
#include <vector>

namespace fusenorm::python {
namespace {

Size ToSize(nb::handle value, const char* name) {
  const auto [height, width] = ToArray<2>(value, name, "(height, width)", ToInteger);
  return {height, width};
}

Rect ToRect(nb::handle value, const char* name) {
  const auto [top, left, height, width] =
      ToArray<4>(value, name, "(top, left, height, width)", ToInteger);
  return {top, left, height, width};
}

// One integer or two.
std::vector<int64_t> ToSides(nb::handle value, const char* name) {
  std::vector<int64_t> sides = ToVector<int64_t>(value, name, ToInteger);
  if (sides.size() != 1 && sides.size() != 2) {
    RaiseValueError(Mismatch(name, value, "an integer or (height, width)"));
  }
  return sides;
}

Range ToRange(nb::handle value, const char* name) {
  const auto [min, max] = ToArray<2>(value, name, "(min, max)", ToDouble);
  return {min, max};
}

const char* FilterName(Filter filter) {
  switch (filter) {
    case Filter::kBilinear:
      return "bilinear";
    case Filter::kBicubic:
      return "bicubic";
    case Filter::kNearest:
      return "nearest";
    case Filter::kLanczos:
      return "lanczos";
  }
  return nullptr;
}

Filter ToFilter(nb::handle value, const char* name) { return ToEnum(value, name, FilterName); }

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

Padding ToPadding(nb::handle value, const char* name) {
  if (value.is_none()) return {};
  const std::vector<int64_t> sides = ToVector<int64_t>(value, name, ToInteger);
  if (sides.size() == 1) return {sides[0]};
  if (sides.size() == 2) return {sides[0], sides[1]};
  if (sides.size() == 4) return {sides[0], sides[1], sides[2], sides[3]};
  RaiseValueError(Mismatch(name, value, "1, 2 or 4 integers"));
}

std::vector<uint8_t> ToFill(nb::handle value, const char* name) {
  return ToVector<uint8_t>(value, name, [&](nb::handle item, const char*) {
    const int64_t level = ToInteger(item, name);
    if (level < 0 || level > 255) RaiseValueError(Mismatch(name, value, "from 0 to 255"));
    return level;
  });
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

// Converts a step's attributes, which errors call "Resize.size" and so on.
class Attributes {
 public:
  Attributes(nb::handle kind, nb::handle step) : kind_(nb::str(kind).c_str()), step_(step) {}

  bool Has(const char* attribute) const { return !nb::getattr(step_, attribute).is_none(); }

  template <typename T>
  T Get(const char* attribute, T (*convert)(nb::handle, const char*)) const {
    return convert(nb::getattr(step_, attribute), (kind_ + "." + attribute).c_str());
  }

  template <typename Kind>
  Kind OfSize() const {
    const std::vector<int64_t> sides = Get("size", ToSides);
    return sides.size() == 1 ? Kind(sides[0]) : Kind(sides[0], sides[1]);
  }

  template <typename Kind>
  Kind WithFilter(Kind step) const {
    step.filter = Get("interpolation", ToFilter);
    step.antialias = Get("antialias", ToBool);
    return step;
  }

 private:
  std::string kind_;
  nb::handle step_;
};

Step ReadRandomResizedCrop(const Attributes& from) {
  auto step = from.WithFilter(from.OfSize<RandomResizedCrop>());
  step.scale = from.Get("scale", ToRange);
  step.ratio = from.Get("ratio", ToRange);
  return step;
}

Step ReadResize(const Attributes& from) {
  if (!from.Has("size") && from.Has("max_size")) {
    return from.WithFilter(Resize::LongSide(from.Get("max_size", ToInteger)));
  }
  auto step = from.WithFilter(from.OfSize<Resize>());
  if (from.Has("max_size")) step.max_size = from.Get("max_size", ToInteger);
  return step;
}

Step ReadCenterCrop(const Attributes& from) {
  auto step = from.OfSize<CenterCrop>();
  step.fill = from.Get("fill", ToFill);
  return step;
}

Step ReadRandomCrop(const Attributes& from) {
  auto step = from.OfSize<RandomCrop>();
  step.padding = from.Get("padding", ToPadding);
  step.pad_if_needed = from.Get("pad_if_needed", ToBool);
  step.fill = from.Get("fill", ToFill);
  step.padding_mode = from.Get("padding_mode", ToPaddingMode);
  return step;
}

Step ReadLetterbox(const Attributes& from) {
  auto step = from.WithFilter(from.OfSize<Letterbox>());
  step.enlarge = from.Get("enlarge", ToBool);
  step.fill = from.Get("fill", ToFill);
  return step;
}

template <typename Flip>
Step ReadFlip(const Attributes& from) {
  return Flip(from.Get("p", ToDouble));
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
  const auto read = ToChoice<Step (*)(const Attributes&)>(
      kind, "step",
      {{"RandomResizedCrop", ReadRandomResizedCrop},
       {"Resize", ReadResize},
       {"CenterCrop", ReadCenterCrop},
       {"RandomCrop", ReadRandomCrop},
       {"Letterbox", ReadLetterbox},
       {"RandomHorizontalFlip", ReadFlip<RandomHorizontalFlip>},
       {"RandomVerticalFlip", ReadFlip<RandomVerticalFlip>},
       {"RandomErasing", ReadRandomErasing}});
  return read(Attributes(kind, step));
}

Draw ToDraw(nb::handle draw) {
  Draw result;
  result.source = ToSize(draw.attr("source"), "draw.source");
  result.crop = ToRect(draw.attr("crop"), "draw.crop");
  result.resized = ToSize(draw.attr("resized"), "draw.resized");
  result.window = ToRect(draw.attr("window"), "draw.window");
  result.augment.flip = ToBool(draw.attr("flip"), "draw.flip");
  result.augment.flip_vertical = ToBool(draw.attr("flip_vertical"), "draw.flip_vertical");
  result.augment.erase = ToRect(draw.attr("erase"), "draw.erase");
  result.augment.noise_key = ToUnsigned(draw.attr("noise_key"), "draw.noise_key");
  return result;
}

nb::tuple FieldsOf(const Draw& draw) {
  const auto size = [](const Size& s) { return nb::make_tuple(s.height, s.width); };
  const auto rect = [](const Rect& r) { return nb::make_tuple(r.top, r.left, r.height, r.width); };
  return nb::make_tuple(size(draw.source), rect(draw.crop), size(draw.resized), rect(draw.window),
                        draw.augment.flip, draw.augment.flip_vertical, rect(draw.augment.erase),
                        draw.augment.noise_key);
}

}  // namespace fusenorm::python
