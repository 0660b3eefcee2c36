// The Image that yuv.py makes of a frame's planes.

#include <string>

#include "image.h"
#include "module.h"

namespace fusenorm::python {
namespace {

Plane PlaneOf(const Array& array, const Shape& shape) {
  array.RequireElement(nb::dtype<uint8_t>());
  array.RequireShape(shape);
  return PlaneAt(reinterpret_cast<const uint8_t*>(array.data), array.axes[0], array.axes[1]);
}

Image YuvFrame(nb::handle given_y, nb::handle given_u, nb::handle given_v, nb::handle matrix,
               nb::handle full_range) {
  const Array y(given_y, "plane y"), u(given_u, "plane u"), v(given_v, "plane v");
  if (y.rank() != 2) {
    RaiseValueError("plane y has shape " + ToString(y.shape()) + ", but must be (height, width)");
  }
  const Size size = {y.axes[0].size, y.axes[1].size};
  const Shape chroma = {(size.height + 1) / 2, (size.width + 1) / 2};
  const auto colours = ToChoice<YuvMatrix>(
      matrix, "matrix", {{"bt601", YuvMatrix::kBt601}, {"bt709", YuvMatrix::kBt709}});
  const YuvView view = {PlaneOf(y, y.shape()),
                        PlaneOf(u, chroma),
                        PlaneOf(v, chroma),
                        size.height,
                        size.width,
                        colours,
                        ToBool(full_range, "full_range")};
  Image image(size, PixelFormat::kRGB, view);
  image.owner = nb::make_tuple(y.owner, u.owner, v.owner);
  return image;
}

}  // namespace

void BindYuv(nb::module_& module) { Define(module, "yuv_frame", &YuvFrame); }

}  // namespace fusenorm::python
