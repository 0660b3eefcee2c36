#include "draw.h"

#include <algorithm>
#include <string>
#include <vector>

#include "array.h"
#include "dispatch/image/effects.h"
#include "gil.h"
#include "module.h"

namespace fusenorm::python {
namespace {

using internal::image::KindTraits;
using internal::image::TraitsOf;

// Gives a fusenorm.Draw's fields in order. It is set when the module is imported, and never
// released.
nb::handle get_fields;

const char* EffectName(EffectKind kind) { return TraitsOf(kind).name; }

Size ToSize(nb::handle value, const char* name) {
  const auto [height, width] = ToArray<2>(value, name, "(height, width)", ToInteger);
  return {height, width};
}

Rect ToRect(nb::handle value, const char* name) {
  const auto [top, left, height, width] =
      ToArray<4>(value, name, "(top, left, height, width)", ToInteger);
  return {top, left, height, width};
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
  const KindTraits traits = TraitsOf(effect.kind);
  const std::string values_label = label + ".values";
  const nb::object given = from.attr("values");
  const std::vector<double> values = ToVector<double>(given, values_label.c_str(), ToDouble);
  if (values.size() != traits.value_count) {
    RaiseValueError(
        Mismatch(values_label.c_str(), given, std::string(traits.values) + " for " + traits.name));
  }
  std::copy(values.begin(), values.end(), effect.values.begin());
  if (traits.is_warp) {
    effect.filter = ToFilter(from.attr("interpolation"), (label + ".interpolation").c_str());
    effect.fill = ToColour(from.attr("fill"), (label + ".fill").c_str());
  }
  return effect;
}

nb::tuple FieldsOf(const Effect& effect) {
  const KindTraits traits = TraitsOf(effect.kind);
  nb::list values;
  for (size_t i = 0; i < traits.value_count; ++i) values.append(effect.values[i]);
  return nb::make_tuple(traits.name, nb::tuple(values), FilterName(effect.filter),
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
  const auto fields = nb::borrow<nb::tuple>(CallPython(get_fields, draw));
  Draw result;
  result.source = ToSize(fields[0], "draw.source");
  result.crop = ToRect(fields[1], "draw.crop");
  result.resized = ToSize(fields[2], "draw.resized");
  result.window = ToRect(fields[3], "draw.window");
  result.augment.flip = ToBool(fields[4], "draw.flip");
  result.augment.flip_vertical = ToBool(fields[5], "draw.flip_vertical");
  result.augment.erase = ToRect(fields[6], "draw.erase");
  result.augment.noise_key = ToUnsigned(fields[7], "draw.noise_key");
  if (!fields[8].is_none()) result.filter = ToFilter(fields[8], "draw.interpolation");
  const nb::tuple items = ToTuple(fields[9], "draw.effects", "a tuple of Effects");
  result.orientation = ToOrientation(fields[10], "draw.orientation");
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
  const nb::object getter = nb::module_::import_("operator").attr("attrgetter");
  get_fields = getter("source", "crop", "resized", "window", "flip", "flip_vertical", "erase",
                      "noise_key", "interpolation", "effects", "orientation")
                   .release();
  module.def("map_points", &MapPoints);
  module.def("map_boxes", &MapBoxes);
}

}  // namespace fusenorm::python
