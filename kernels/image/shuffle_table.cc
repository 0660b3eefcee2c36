#include "kernels/image/shuffle_table.h"

#include <algorithm>

#include "kernels/image/pixels.h"

namespace fusenorm::internal {

ShuffleTable MakeShuffleTable(const TensorFormat& tensor, bool planar, PixelFormat format,
                              bool flip) {
  constexpr uint8_t kZero = 0x80;
  const auto pixel_bytes = static_cast<int>(PixelBytes(format));
  const auto pixel_start = [&](int value) {
    const int pixel = planar ? value % kStepPixels : value / tensor.lanes;
    return (flip ? kStepPixels - 1 - pixel : pixel) * pixel_bytes;
  };
  const int sharing = planar ? 4 : 8;

  ShuffleTable table = {};
  for (int value = 0; value < kStepPixels * tensor.lanes; ++value) {
    const int first = value / sharing * sharing;
    const int lowest = std::min(pixel_start(first), pixel_start(first + sharing - 1));
    const int window = std::min(lowest / 4 * 4, kStepPixels * pixel_bytes - 16);
    table.window_words[value] = window / 4 + value % 4;

    const int lane = planar ? value / kStepPixels : value % tensor.lanes;
    const int byte = pixel_start(value) + ColourByte(format, tensor.channels[lane].colour) - window;
    const uint8_t index = lane < tensor.channel_count ? static_cast<uint8_t>(byte) : kZero;
    for (int i = 0; i < 4; ++i) table.shuffles[4 * value + i] = i < 2 ? index : kZero;
  }
  return table;
}

}  // namespace fusenorm::internal
