// The two kinds of Image that pillow.py makes of a PIL image.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>

#include "gil.h"
#include "image.h"
#include "module.h"

namespace fusenorm::python {
namespace {

// How the struct behind Image.getim() begins. Its mode is a name up to Pillow 11, and then an enum.
template <typename Mode>
struct Imaging {
  Mode mode;
  int type, depth, bands, width, height;
  const void* palette;
  const uint8_t* const* rows_of_bytes;
  const uint8_t* const* rows_of_words;
  const uint8_t* const* rows;
  const void* block;
  const void* blocks;  // null if the memory is borrowed, or is the one `block`
  int pixel_bytes, row_bytes;
};

// None unless the struct says what Python does, since Pillow does not promise its layout.
template <typename Mode>
nb::object ReadRows(const nb::capsule& capsule, Size size, int bands, int channels) {
  const void* address = PyCapsule_GetPointer(capsule.ptr(), "Pillow Imaging");
  if (address == nullptr) {
    PyErr_Clear();
    return nb::none();
  }
  Imaging<Mode> core;
  std::memcpy(&core, address, sizeof(core));
  const int pixel_bytes = bands == 1 ? 1 : 4;
  if (core.type != 0 || core.bands != bands || core.height != size.height ||
      core.width != size.width || core.pixel_bytes != pixel_bytes ||
      core.row_bytes != size.width * pixel_bytes || core.rows == nullptr ||
      core.rows != (bands == 1 ? core.rows_of_bytes : core.rows_of_words)) {
    return nb::none();
  }
  const RowsView rows = {{core.rows, static_cast<size_t>(size.height)},
                         size.width,
                         FormatOf(channels),
                         channels < pixel_bytes};
  Image image(size, rows.format, rows);
  image.owner = capsule;  // which holds the core image, even if the PIL image is closed
  if (core.blocks == nullptr && size.height > 0) {
    const auto [low, high] = std::minmax(core.rows[0], core.rows[size.height - 1], std::less());
    image.shared_memory = {low, static_cast<size_t>(high - low + core.row_bytes)};
  }
  return nb::cast(std::move(image));
}

nb::object PillowRows(const nb::capsule& capsule, int version, int64_t height, int64_t width,
                      int bands, int channels) {
  const auto read = version < 12 ? ReadRows<char[7]> : ReadRows<int>;
  return read(capsule, {height, width}, bands, channels);
}

Image Unconverted(const nb::callable& convert, int64_t height, int64_t width, int channels,
                  bool is_borrowed) {
  Image image({height, width}, FormatOf(channels));
  image.convert = [convert](const Rect& box) {
    const nb::tuple edges =
        nb::make_tuple(box.left, box.top, box.left + box.width, box.top + box.height);
    return ToImage(CallPython(convert, edges), {/*is_channels_first=*/false});
  };
  image.may_fail_to_convert = true;
  if (is_borrowed) image.shared_memory = {nullptr, SIZE_MAX};  // it could be anywhere
  return image;
}

}  // namespace

void BindPillow(nb::module_& module) {
  module.def("pillow_rows", &PillowRows);
  module.def("unconverted", &Unconverted);
}

}  // namespace fusenorm::python
