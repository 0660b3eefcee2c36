#include "dispatch/image/outputs.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "dispatch/runtime/checks.h"
#include "kernels/numbers.h"

namespace fusenorm::internal::image {
namespace {

// Rows, planes or images.
struct OutputAxis {
  const char* name;
  int64_t count;
  int64_t stride;
};

// Adds an axis to `bytes`, which is how far the axes within it reach. False if that overflows.
bool Extend(int64_t& bytes, const OutputAxis& axis) {
  int64_t to_last = 0;
  return !__builtin_mul_overflow(axis.count - 1, axis.stride, &to_last) &&
         !__builtin_add_overflow(bytes, to_last, &bytes) && bytes <= PTRDIFF_MAX;
}

Status Overflows(const OutputAxis (&axes)[3]) {
  return Invalid("the output's size overflows: %" PRId64 " images of %" PRId64
                 " planes, with %" PRId64 " rows that are %" PRId64 " bytes apart",
                 axes[2].count, axes[1].count, axes[0].count, axes[0].stride);
}

// Gives a stride of 0 its meaning, and the bytes from the first value to the last.
Result<int64_t> SpellOut(OutputAxis (&axes)[3], int64_t row_bytes, int64_t element_bytes) {
  int64_t bytes = row_bytes, packed = row_bytes;
  for (OutputAxis& axis : axes) {
    if (axis.stride < 0 || (axis.stride & (element_bytes - 1)) != 0) {
      return Invalid("output %s is %" PRId64 "; expected 0 or a positive multiple of %" PRId64
                     ", the bytes of an element",
                     axis.name, axis.stride, element_bytes);
    }
    if (axis.stride == 0 || axis.count == 1) axis.stride = packed;
    int64_t whole = 0;
    if (!Extend(bytes, axis) || __builtin_mul_overflow(axis.count, axis.stride, &whole))
      return Overflows(axes);
    packed = std::max(whole, bytes);
  }
  return bytes;
}

// The axes may nest in any order, but each must step over all those with smaller strides.
Status CheckApart(const OutputAxis (&given)[3], int64_t row_bytes) {
  OutputAxis axes[3] = {given[0], given[1], given[2]};
  std::sort(std::begin(axes), std::end(axes),
            [](const OutputAxis& a, const OutputAxis& b) { return a.stride < b.stride; });
  int64_t bytes = row_bytes;
  for (const OutputAxis& axis : axes) {
    if (axis.count > 1 && axis.stride < bytes) {
      return Invalid("output %s is %" PRId64
                     ", which makes values overlap; expected at least %" PRId64 " bytes",
                     axis.name, axis.stride, bytes);
    }
    bytes += (axis.count - 1) * axis.stride;
  }
  return {};
}

// Gives the part of it that will be written.
Result<Span<int64_t>> CheckMask(Span<int64_t> mask, size_t values, ConstBuffer tensors) {
  if (mask.empty()) return mask;
  if (mask.size() < values)
    return Invalid("mask has %zu values; expected %zu, one for each pixel", mask.size(), values);
  const ConstBuffer memory = {mask.data(), values * sizeof(int64_t)};
  FUSENORM_RETURN_IF_ERROR(CheckBuffer("mask", memory, memory.bytes, alignof(int64_t)));
  if (Overlap(memory, tensors)) return Invalid("mask overlaps output; expected separate memory");
  return Span<int64_t>(mask.data(), values);
}

Result<Outputs> CheckRoomForPatches(Buffer memory, Patches patches, const TensorFormat& format,
                                    Size size, size_t count) {
  const int64_t block = patches.side * patches.merge;
  if (size.height % block != 0 || size.width % block != 0) {
    return Invalid("the output has height %" PRId64 " and width %" PRId64
                   "; expected multiples of %" PRId64 ", the patches' side times their merge",
                   size.height, size.width, block);
  }
  const int64_t frames = RoundUp(static_cast<int64_t>(count), patches.frames);
  int64_t bytes = 0;
  if (__builtin_mul_overflow(frames, format.Bytes(size), &bytes) || bytes > PTRDIFF_MAX) {
    return Invalid("the output's size overflows: %" PRId64 " frames of %" PRId64 " bytes", frames,
                   format.Bytes(size));
  }
  FUSENORM_RETURN_IF_ERROR(CheckBuffer("output", memory, static_cast<size_t>(bytes),
                                       static_cast<size_t>(ElementBytes(format.dtype))));
  const Tensor first = {static_cast<uint8_t*>(memory.data), size, 0, 0};
  return Outputs{
      first, patches.frames * format.Bytes(size), static_cast<size_t>(bytes), {}, patches.frames};
}

}  // namespace

void Outputs::Pad(const TensorFormat& format, size_t image, Size shown, Interval rows) const {
  const Tensor tensor = TensorOf(image, first.size);
  const auto [height, width] = first.size;
  if (mask.empty() && shown.height == height && shown.width == width) return;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const int64_t begin = row < shown.height ? shown.width : 0;
    for (int plane = 0; plane < format.planes(); ++plane) {
      std::memset(tensor.Address(format, row, begin, plane), format.ZeroByte(),
                  static_cast<size_t>((width - begin) * format.pixel_bytes()));
    }
    if (mask.empty()) continue;
    int64_t* const mask_row = mask.data() + (static_cast<int64_t>(image) * height + row) * width;
    std::fill_n(std::fill_n(mask_row, begin, 1), width - begin, 0);
  }
}

Result<Outputs> CheckOutputRoom(const OutputView& output, const TensorFormat& format, Size size,
                                size_t count) {
  if (output.patches)
    return CheckRoomForPatches(output.memory, *output.patches, format, size, count);
  const int64_t row_bytes = size.width * format.pixel_bytes();
  const int64_t element_bytes = ElementBytes(format.dtype);
  OutputAxis axes[3] = {{"row_stride", size.height, output.row_stride},
                        {"plane_stride", format.planes(), output.plane_stride},
                        {"image_stride", static_cast<int64_t>(count), output.image_stride}};
  const Result<int64_t> reach = SpellOut(axes, row_bytes, element_bytes);
  if (!reach.ok()) return reach.status();
  if (output.row_stride != 0 || output.plane_stride != 0 || output.image_stride != 0)
    FUSENORM_RETURN_IF_ERROR(CheckApart(axes, row_bytes));
  const auto bytes = static_cast<size_t>(*reach);
  FUSENORM_RETURN_IF_ERROR(
      CheckBuffer("output", output.memory, bytes, static_cast<size_t>(element_bytes)));
  const Result<Span<int64_t>> mask =
      CheckMask(output.mask, count * static_cast<size_t>(size.height * size.width),
                {output.memory.data, bytes});
  if (!mask.ok()) return mask.status();
  const Tensor first = {static_cast<uint8_t*>(output.memory.data), size, axes[0].stride,
                        axes[1].stride};
  return Outputs{first, axes[2].stride, bytes, *mask};
}

Status CheckPatches(const OutputView& output, Patches patches) {
  constexpr int64_t kMost = 1024;
  const auto [side, merge, frames] = patches;
  if (std::min({side, merge, frames}) < 1 || std::max({side, merge, frames}) > kMost) {
    return Invalid("patches has side %" PRId64 ", merge %" PRId64 " and frames %" PRId64
                   "; expected each from 1 to %" PRId64,
                   side, merge, frames, kMost);
  }
  if (output.row_stride == 0 && output.plane_stride == 0 && output.image_stride == 0 &&
      !output.padded_size && output.mask.empty())
    return {};
  return Invalid("output has patches; expected no strides, padded_size or mask with them");
}

Status CheckFitsPadding(size_t index, Size size, Size padded) {
  if (size.height <= padded.height && size.width <= padded.width) return {};
  return Invalid("image %zu: its output has height %" PRId64 " and width %" PRId64
                 "; expected at most the padded size, height %" PRId64 " and width %" PRId64,
                 index, size.height, size.width, padded.height, padded.width);
}

}  // namespace fusenorm::internal::image
