// Checks a call for an image that has a size and a format, but no pixels yet.

#ifndef FUSENORM_DISPATCH_IMAGE_CHECK_CALL_H_
#define FUSENORM_DISPATCH_IMAGE_CHECK_CALL_H_

#include <cstdint>
#include <string_view>

#include "fusenorm/pipeline.h"

namespace fusenorm::internal::image {

// An image whose every pixel is the same byte. Pipeline::CheckBatch takes it for the real one.
inline PlanarView StandIn(Size size, PixelFormat format) {
  static constexpr uint8_t kPixel = 0;
  const Plane everywhere = {{&kPixel, 1}, 0, 0};
  return {{everywhere, everywhere, everywhere, everywhere}, size.height, size.width, format};
}

// The error that Pipeline::Run would give. `stored` is the size before the draw turns the image.
inline Status CheckCall(const Pipeline& pipeline, Size stored, PixelFormat format, const Draw& draw,
                        const OutputView& output) {
  const Source image = StandIn(stored, format);
  const Status status = pipeline.CheckBatch(Span(&image, 1), Span(&draw, 1), output);
  // The caller has no such batch, so its place is cut from the message.
  constexpr std::string_view kPlace = "image 0: ";
  const bool has_place = std::string_view(status.message()).rfind(kPlace, 0) == 0;
  return {status.code(), status.message() + (has_place ? kPlace.size() : 0)};
}

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_CHECK_CALL_H_
