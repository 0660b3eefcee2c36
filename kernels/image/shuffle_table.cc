#include "kernels/image/shuffle_table.h"

#include <algorithm>

#include "kernels/image/pixels.h"

namespace fusenorm::internal {

ShuffleTable MakeShuffleTable(const TensorFormat& tensor, bool planar, PixelFormat format,
                              bool flip) {
  constexpr uint8_t kZero = 0x80;
  const auto pixel_bytes = static_cast<int>(PixelBytes(format));
  ShuffleTable table = {};
  for (int pixel = 0; pixel < kStepPixels; ++pixel) {
    table.pixel_starts[pixel] = (flip ? kStepPixels - 1 - pixel : pixel) * pixel_bytes;
  }
  const auto pixel_start = [&](int value) {
    return table.pixel_starts[planar ? value % kStepPixels : value / tensor.lanes];
  };

  const int sharing = planar ? 4 : 8;
  for (int value = 0; value < kStepPixels * tensor.lanes; ++value) {
    const int lane = planar ? value / kStepPixels : value % tensor.lanes;
    const bool used = lane < tensor.channel_count;
    const int byte = pixel_start(value) + ColourByte(format, tensor.channels[lane].colour);
    table.bytes[value] = used ? byte : -1;

    const int first = value / sharing * sharing;
    const int window = std::min(
        {pixel_start(first), pixel_start(first + sharing - 1), kStepPixels * pixel_bytes - 16});
    table.windows[value / 4] = static_cast<uint8_t>(window);
    for (int i = 0; i < 4; ++i) {
      table.shuffles[4 * value + i] = used && i < 2 ? static_cast<uint8_t>(byte - window) : kZero;
    }
  }
  return table;
}

}  // namespace fusenorm::internal
