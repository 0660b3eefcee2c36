#include "kernels/image/normalize/shuffle_table.h"

#include <algorithm>

#include "kernels/image/pixels.h"

namespace fusenorm::internal::image {

ShuffleTable MakeShuffleTable(const TensorFormat& tensor, bool planar, PixelFormat format,
                              bool flip) {
  constexpr uint8_t kZero = 0x80;
  const auto pixel_bytes = static_cast<int>(PixelBytes(format));
  ShuffleTable table = {};
  for (int pixel = 0; pixel < kChunkPixels; ++pixel) {
    table.pixel_starts[pixel] = (flip ? kChunkPixels - 1 - pixel : pixel) * pixel_bytes;
  }
  const auto pixel_start = [&](int value) {
    return table.pixel_starts[planar ? value % kChunkPixels : value / tensor.values_per_pixel];
  };

  const int sharing = planar ? 4 : 8;
  for (int value = 0; value < kChunkPixels * tensor.values_per_pixel; ++value) {
    const int c = planar ? value / kChunkPixels : value % tensor.values_per_pixel;
    const bool used = c < tensor.channel_count;
    const int byte = pixel_start(value) + ColourByte(format, tensor.channels[c].colour);
    table.bytes[value] = used ? byte : -1;

    const int first = value / sharing * sharing;
    const int load = std::min(
        {pixel_start(first), pixel_start(first + sharing - 1), kChunkPixels * pixel_bytes - 16});
    table.loads[value / 4] = static_cast<uint8_t>(load);
    for (int i = 0; i < 4; ++i) {
      table.shuffles[4 * value + i] = used && i < 2 ? static_cast<uint8_t>(byte - load) : kZero;
    }
  }
  return table;
}

}  // namespace fusenorm::internal::image
