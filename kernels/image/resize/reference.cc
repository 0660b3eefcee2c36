// The definition, a value at a time. It keeps no rows, so it filters a source row again for each
// output row that uses it.

#include <algorithm>
#include <cmath>

#include "kernels/image/resize/resize.h"

namespace fusenorm::internal::image {
namespace {

double FilterAt(Filter filter, double distance) {
  const double x = std::fabs(distance);
  if (filter == Filter::kBilinear) return x < 1 ? 1 - x : 0;
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

void MakeWeights(const Axis& axis, Filter filter, int64_t index, int32_t* weights) {
  const Interval taps = axis.Taps(index);
  const auto raw = [&](int64_t tap) {
    return FilterAt(filter,
                    (static_cast<double>(tap) - axis.Centre(index) + 0.5) * (1 / axis.stretch));
  };
  double sum = 0;
  for (int64_t tap = taps.begin; tap < taps.end; ++tap) sum += raw(tap);
  for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
    const double weight = raw(tap) / sum * (1 << kWeightBits);
    weights[tap - taps.begin] = static_cast<int32_t>(weight < 0 ? weight - 0.5 : weight + 0.5);
  }
}

int32_t RoundToPixel(int32_t sum) {
  return std::clamp((sum + (1 << (kWeightBits - 1))) >> kWeightBits, 0, 255);
}

// The scratch memory holds one row's weights, and then each column's.
size_t ScratchBytes(const ResizeJob& job) {
  const int64_t weights =
      job.Vertical().MostTaps() + job.columns.size() * job.Horizontal().MostTaps();
  return static_cast<size_t>(weights) * sizeof(int32_t);
}

int32_t* ColumnWeights(const ResizeJob& job, uint8_t* scratch) {
  return reinterpret_cast<int32_t*>(scratch) + job.Vertical().MostTaps();
}

void Start(const ResizeJob& job, uint8_t* scratch) {
  const Axis axis = job.Horizontal();
  int32_t* weights = ColumnWeights(job, scratch);
  for (int64_t column = job.columns.begin; column < job.columns.end; ++column) {
    MakeWeights(axis, job.filter, column, weights);
    weights += axis.MostTaps();
  }
}

void MakeRows(const ResizeJob& job, uint8_t* scratch, Interval rows, uint8_t* to, int64_t stride) {
  const Axis vertical = job.Vertical(), horizontal = job.Horizontal();
  const int64_t source_bytes = PixelBytes(job.source.format);
  auto* row_weights = reinterpret_cast<int32_t*>(scratch);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    MakeWeights(vertical, job.filter, row, row_weights);
    const Interval ys = vertical.Taps(row);
    const int32_t* column_weights = ColumnWeights(job, scratch);
    uint8_t* out = to + (row - rows.begin) * stride;
    for (int64_t column = job.columns.begin; column < job.columns.end; ++column) {
      const Interval xs = horizontal.Taps(column);
      for (int colour = 0; colour < PixelBytes(job.format); ++colour) {
        const uint8_t* plane = job.source.pixels + ColourByte(job.source.format, colour);
        int32_t sum = 0;
        for (int64_t y = ys.begin; y < ys.end; ++y) {
          int32_t row_sum = 0;
          for (int64_t x = xs.begin; x < xs.end; ++x) {
            row_sum +=
                column_weights[x - xs.begin] * plane[y * job.source.row_stride + x * source_bytes];
          }
          sum += row_weights[y - ys.begin] * RoundToPixel(row_sum);
        }
        *out++ = static_cast<uint8_t>(RoundToPixel(sum));
      }
      column_weights += horizontal.MostTaps();
    }
  }
}

void MakeNearestRows(const ResizeJob& job, uint8_t* /*scratch*/, Interval rows, uint8_t* to,
                     int64_t stride) {
  const ImageView& source = job.source;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const int64_t y = NearestIndex(row, source.height, job.resized.height);
    uint8_t* out = to + (row - rows.begin) * stride;
    for (int64_t column = job.columns.begin; column < job.columns.end; ++column) {
      const int64_t x = NearestIndex(column, source.width, job.resized.width);
      const uint8_t* pixel = Cropped(source, {y, x, 1, 1}).pixels;
      for (int colour = 0; colour < PixelBytes(job.format); ++colour) {
        *out++ = pixel[ColourByte(source.format, colour)];
      }
    }
  }
}

}  // namespace

const ResizeKernels kResizeReference = {&ScratchBytes, &Start, &MakeRows};
const ResizeKernels kNearestReference = {[](const ResizeJob&) { return size_t{0}; },
                                         [](const ResizeJob&, uint8_t*) {}, &MakeNearestRows};

}  // namespace fusenorm::internal::image
