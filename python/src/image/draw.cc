#include "draw.h"

#include <algorithm>
#include <string>
#include <vector>

#include "array.h"
#include "module.h"

namespace fusenorm::python {
namespace {

// A field of a fusenorm.Draw. Its name is made once, since that costs more than reading it.
class Field {
 public:
  explicit Field(const char* name)
      : name_(PyUnicode_InternFromString(name)), label_(std::string("draw.") + name) {}

  template <typename T>
  T Of(nb::handle draw, T (*convert)(nb::handle, const char*)) const {
    return convert(nb::getattr(draw, name_), label_.c_str());
  }

 private:
  nb::handle name_;  // never released
  std::string label_;
};

struct Signature {
  const char* name;  // null for a number that is no kind
  size_t value_count;
  const char* values;
};

Signature SignatureOf(EffectKind kind) {
  switch (kind) {
    case EffectKind::kBrightness:
      return {"brightness", 1, "(factor,)"};
    case EffectKind::kContrast:
      return {"contrast", 1, "(factor,)"};
    case EffectKind::kSaturation:
      return {"saturation", 1, "(factor,)"};
    case EffectKind::kSharpness:
      return {"sharpness", 1, "(factor,)"};
    case EffectKind::kHue:
      return {"hue", 1, "(factor,)"};
    case EffectKind::kGrayscale:
      return {"grayscale", 0, "()"};
    case EffectKind::kInvert:
      return {"invert", 0, "()"};
    case EffectKind::kAutocontrast:
      return {"autocontrast", 0, "()"};
    case EffectKind::kEqualize:
      return {"equalize", 0, "()"};
    case EffectKind::kPosterize:
      return {"posterize", 1, "(bits,)"};
    case EffectKind::kSolarize:
      return {"solarize", 1, "(threshold,)"};
    case EffectKind::kSolarizeAdd:
      return {"solarize_add", 2, "(amount, threshold)"};
    case EffectKind::kFlip:
      return {"flip", 0, "()"};
    case EffectKind::kFlipVertical:
      return {"flip_vertical", 0, "()"};
    case EffectKind::kAffine:
      return {"affine", 6, "(a, b, c, d, e, f)"};
    case EffectKind::kGaussianBlur:
      return {"gaussian_blur", 3, "(sigma, rows, columns)"};
  }
  return {nullptr, 0, nullptr};
}

const char* EffectName(EffectKind kind) { return SignatureOf(kind).name; }

Size ToSize(nb::handle value, const char* name) {
  const auto [height, width] = ToArray<2>(value, name, "(height, width)", ToInteger);
  return {height, width};
}

Rect ToRect(nb::handle value, const char* name) {
  const auto [top, left, height, width] =
      ToArray<4>(value, name, "(top, left, height, width)", ToInteger);
  return {top, left, height, width};
}

std::optional<Filter> ToOptionalFilter(nb::handle value, const char* name) {
  return value.is_none() ? std::nullopt : std::optional(ToFilter(value, name));
}

// A short fill repeats, as a step's does.
std::array<uint8_t, 4> ToColour(nb::handle value, const char* name) {
  const std::vector<uint8_t> levels = ToFill(value, name);
  if (levels.size() != 1 && levels.size() != 3 && levels.size() != 4) {
    RaiseValueError(Mismatch(name, value, "1, 3 or 4 integers"));
  }
  std::array<uint8_t, 4> colour = {};
  for (size_t i = 0; i < colour.size(); ++i) colour[i] = levels[i % levels.size()];
  return colour;
}

// The shortest fill that ToColour turns into this one.
nb::tuple FillOf(const std::array<uint8_t, 4>& colour) {
  const auto [red, green, blue, alpha] = colour;
  if (alpha != red) return nb::make_tuple(red, green, blue, alpha);
  return green == red && blue == red ? nb::make_tuple(red) : nb::make_tuple(red, green, blue);
}

Effect ToEffect(nb::handle from, const std::string& label) {
  if (!nb::hasattr(from, "name") || !nb::hasattr(from, "values")) {
    RaiseTypeError(Mismatch(label.c_str(), from, "an Effect"));
  }
  Effect effect;
  effect.kind = ToEnum(from.attr("name"), (label + ".name").c_str(), EffectName);
  const Signature signature = SignatureOf(effect.kind);
  const std::string values_label = label + ".values";
  const nb::object given = from.attr("values");
  const std::vector<double> values = ToVector<double>(given, values_label.c_str(), ToDouble);
  if (values.size() != signature.value_count) {
    RaiseValueError(Mismatch(values_label.c_str(), given,
                             std::string(signature.values) + " for " + signature.name));
  }
  std::copy(values.begin(), values.end(), effect.values.begin());
  if (effect.kind == EffectKind::kAffine) {
    effect.filter = ToFilter(from.attr("interpolation"), (label + ".interpolation").c_str());
    effect.fill = ToColour(from.attr("fill"), (label + ".fill").c_str());
  }
  return effect;
}

nb::tuple ToEffectTuple(nb::handle value, const char* name) {
  return ToTuple(value, name, "a tuple of Effects");
}

nb::tuple FieldsOf(const Effect& effect) {
  const Signature signature = SignatureOf(effect.kind);
  nb::list values;
  for (size_t i = 0; i < signature.value_count; ++i) values.append(effect.values[i]);
  return nb::make_tuple(signature.name, nb::tuple(values), FilterName(effect.filter),
                        FillOf(effect.fill));
}

// The items of a float64 array, which draw.py has given the right shape.
template <typename Item>
Span<Item> ItemsIn(nb::handle object, const char* name) {
  const Array array(object, name);
  array.RequireElement(nb::dtype<double>());
  const Buffer buffer = array.Destination();
  return {static_cast<Item*>(buffer.data), buffer.bytes / sizeof(Item)};
}

void MapPoints(nb::handle given_draw, nb::handle points, bool to_output) {
  const Draw draw = ToDraw(given_draw);
  for (Point& point : ItemsIn<Point>(points, "points")) {
    point = to_output ? draw.ToOutput(point) : draw.ToSource(point);
  }
}

void MapBoxes(nb::handle given_draw, nb::handle boxes, bool to_output) {
  const Draw draw = ToDraw(given_draw);
  size_t place = 0;
  for (Box& box : ItemsIn<Box>(boxes, "boxes")) {
    if (const Status status = box.Check(); !status.ok())
      RaiseValueError("boxes[" + std::to_string(place) + "]: " + status.message());
    ++place;
    box = to_output ? draw.BoxToOutput(box) : draw.BoxToSource(box);
  }
}

}  // namespace

Draw ToDraw(nb::handle draw) {
  static const Field source("source"), crop("crop"), resized("resized"), window("window"),
      flip("flip"), flip_vertical("flip_vertical"), erase("erase"), noise_key("noise_key"),
      interpolation("interpolation"), effects("effects"), orientation("orientation");
  Draw result;
  result.source = source.Of(draw, ToSize);
  result.crop = crop.Of(draw, ToRect);
  result.resized = resized.Of(draw, ToSize);
  result.window = window.Of(draw, ToRect);
  result.augment.flip = flip.Of(draw, ToBool);
  result.augment.flip_vertical = flip_vertical.Of(draw, ToBool);
  result.augment.erase = erase.Of(draw, ToRect);
  result.augment.noise_key = noise_key.Of(draw, ToUnsigned);
  result.filter = interpolation.Of(draw, ToOptionalFilter);
  result.orientation = orientation.Of(draw, ToOrientation);
  const nb::tuple items = effects.Of(draw, ToEffectTuple);
  for (size_t i = 0; i < items.size(); ++i) {
    if (result.effects.Add(ToEffect(items[i], "draw.effects[" + std::to_string(i) + "]"))) continue;
    RaiseValueError("draw.effects has " + std::to_string(items.size()) +
                    " entries, but a draw holds at most " + std::to_string(Effects::kMost));
  }
  return result;
}

nb::tuple FieldsOf(const Draw& draw) {
  const auto size = [](const Size& s) { return nb::make_tuple(s.height, s.width); };
  const auto rect = [](const Rect& r) { return nb::make_tuple(r.top, r.left, r.height, r.width); };
  nb::list effects;
  for (const Effect& effect : draw.effects) effects.append(FieldsOf(effect));
  const nb::object filter = draw.filter ? nb::cast(FilterName(*draw.filter)) : nb::none();
  return nb::make_tuple(size(draw.source), rect(draw.crop), size(draw.resized), rect(draw.window),
                        draw.augment.flip, draw.augment.flip_vertical, rect(draw.augment.erase),
                        draw.augment.noise_key, filter, nb::tuple(effects),
                        static_cast<int>(draw.orientation));
}

void BindDraws(nb::module_& module) {
  module.def("map_points", &MapPoints);
  module.def("map_boxes", &MapBoxes);
}

}  // namespace fusenorm::python
