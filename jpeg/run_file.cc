#include "jpeg/run_file.h"

#include <algorithm>
#include <cstring>

namespace fusenorm::internal::jpeg {
namespace {

// The most that the decoder can shrink the crop by, and leave it no smaller than it is to become.
int DraftShrink(const Draw& draw) {
  const int64_t most =
      std::min(draw.crop.height / draw.resized.height, draw.crop.width / draw.resized.width);
  return most >= 8 ? 8 : most >= 4 ? 4 : most >= 2 ? 2 : 1;
}

// The draw for the shrunk image. The crop's edges move by at most half a pixel of that, or if
// the image is turned by less than a whole one.
Draw Shrunk(Draw draw, int shrink) {
  const auto shrink_axis = [shrink](int64_t& length, int64_t& start, int64_t& cropped) {
    const auto edge = [&](int64_t at) {
      return (at + (at == length ? shrink - 1 : shrink / 2)) / shrink;
    };
    cropped = edge(start + cropped) - edge(start);
    start = edge(start);
    length = edge(length);
  };
  shrink_axis(draw.source.height, draw.crop.top, draw.crop.height);
  shrink_axis(draw.source.width, draw.crop.left, draw.crop.width);
  return draw;
}

// Makes the pipeline's checks for an image of this size, before any time is spent on its pixels.
Status CheckCall(const Pipeline& pipeline, const Decoder& decoder, PixelFormat format,
                 const Draw& draw, const OutputView& output) {
  static constexpr uint8_t kPixel = 0;
  const Plane everywhere = {{&kPixel, 1}, 0, 0};
  const auto [height, width] = decoder.size();
  const Source image(PlanarView{{everywhere, everywhere, everywhere}, height, width, format},
                     decoder.orientation());
  const Status status = pipeline.CheckBatch(Span(&image, 1), Span(&draw, 1), output);
  // The caller has no such batch, so its place is cut from the message.
  constexpr char kPlace[] = "image 0: ";
  const bool has_place = std::strncmp(status.message(), kPlace, std::strlen(kPlace)) == 0;
  return {status.code(), status.message() + (has_place ? std::strlen(kPlace) : 0)};
}

}  // namespace

Status RunFile(const Pipeline& pipeline, bool draft, Decoder& decoder, const Draw& draw,
               const OutputView& output, Executor* executor) {
  PixelFormat format = PixelFormat::kRGB;
  Status status = CheckCall(pipeline, decoder, format, draw, output);
  if (!status.ok() && decoder.is_grey() && pipeline.OutputChannels(format) == 1) {
    format = PixelFormat::kGray;
    status = CheckCall(pipeline, decoder, format, draw, output);
  }
  if (!status.ok()) return status;

  const int shrink = draft ? DraftShrink(draw) : 1;
  Draw shrunk = Shrunk(draw, shrink);
  if (shrunk.orientation == Orientation::kNone) shrunk.orientation = decoder.orientation();
  const Result<Rect> read = pipeline.SourceRect(shrunk);
  if (!read.ok()) return read.status();
  // A bad file is refused even if the output would show only padding.
  const Result<PartView> part =
      decoder.Decode(read->height > 0 ? *read : Rect{0, 0, 1, 1}, shrink, format);
  return part.ok() ? pipeline.Run(*part, shrunk, output, executor) : part.status();
}

}  // namespace fusenorm::internal::jpeg
