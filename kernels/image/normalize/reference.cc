// The definition, a pixel at a time.

#include "kernels/image/normalize/normalize.h"

namespace fusenorm::internal::image {
namespace {

void Put(float value, float* to) { *to = value; }
void Put(float value, F16* to) { *to = RoundToF16(value); }
void Put(float value, BF16* to) { *to = RoundToBF16(value); }
void Put(float value, uint8_t* to) { *to = static_cast<uint8_t>(value); }
void Put(float value, int8_t* to) { *to = static_cast<int8_t>(value); }

template <typename T>
void NormalizeAs(const NormalizeJob& job, int64_t begin, int64_t end) {
  const TensorFormat& format = job.plan->format;
  const ImageView& image = job.rows;
  const Rect& box = job.erase;
  int64_t row = begin / image.width, column = begin % image.width;
  for (int64_t index = begin; index < end; ++index) {
    const uint8_t* pixel =
        image.pixels + (row - job.top) * image.row_stride +
        (job.flip ? image.width - 1 - column : column) * PixelBytes(image.format);
    const bool erased = row >= box.top && row < box.top + box.height && column >= box.left &&
                        column < box.left + box.width;
    for (int c = 0; c < format.values_per_pixel; ++c) {
      const Channel& channel = format.channels[c];
      float value = channel.erased;
      if (!erased && c < format.channel_count) {
        value = pixel[ColourByte(image.format, channel.colour)];
        if (format.dtype != DType::kU8 || format.quantization)
          value = (FractionOf(value, format.scaling) - channel.mean) / channel.stddev;
      }
      if (format.quantization) value = Quantized(value, *format.quantization, format.dtype);
      Put(value, reinterpret_cast<T*>(job.tensor.Address(format, row, column, c)));
    }
    if (++column == image.width) {
      column = 0;
      ++row;
    }
  }
}

void Normalize(const NormalizeJob& job, int64_t begin, int64_t end) {
  WithElementType(job.plan->format.dtype,
                  [&](auto element) { NormalizeAs<decltype(element)>(job, begin, end); });
}

}  // namespace

const NormalizeKernels kNormalizeReference = {&Normalize};

}  // namespace fusenorm::internal::image
