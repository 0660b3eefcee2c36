// How one axis of a resize maps output pixels to source pixels, by Pillow's arithmetic. The source
// pixels that an output pixel is made from are its taps.

#ifndef FUSENORM_KERNELS_IMAGE_RESIZE_AXIS_H_
#define FUSENORM_KERNELS_IMAGE_RESIZE_AXIS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "fusenorm/steps.h"
#include "kernels/interval.h"
#include "kernels/numbers.h"

namespace fusenorm::internal::image {

// Weights are whole multiples of 2^-22.
inline constexpr int kWeightBits = 22;

// Lanczos needs a sine, and the C library's last bits vary. So it is this Taylor series for
// sin(a) / a, in a's square with the highest power first, which is good to 1e-16 up to pi / 2.
inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kLanczosSineSeries[] = {1 / 51090942171709440000.0,
                                                -1 / 121645100408832000.0,
                                                1 / 355687428096000.0,
                                                -1 / 1307674368000.0,
                                                1 / 6227020800.0,
                                                -1 / 39916800.0,
                                                1 / 362880.0,
                                                -1 / 5040.0,
                                                1 / 120.0,
                                                -1 / 6.0,
                                                1};

// How far from its centre a filter is not 0.
constexpr double RadiusOf(Filter filter) {
  switch (filter) {
    case Filter::kNearest:
      return 0.5;
    case Filter::kBilinear:
      return 1;
    case Filter::kBicubic:
      return 2;
    case Filter::kLanczos:
      return 3;
  }
  FUSENORM_UNREACHABLE();
}

enum class Weighting {
  kPillow,
  // PyTorch's for uint8. It rounds Pillow's weights to fewer bits, so that they fit in 16-bit
  // words.
  kPyTorch,
};

// How many bits PyTorch keeps below the point, for an axis with this greatest weight.
inline int PyTorchWeightBits(double greatest) {
  int bits = 0;
  while (bits < kWeightBits && 0.5 + greatest * (2 << bits) < 32768) ++bits;
  return bits;
}

// Unless an axis shrinks, its first output has a weight from 1 to 2, and none is greater.
inline constexpr int kPyTorchEnlargingBits = 14;

struct Filtering {
  Filter filter;
  bool antialias;
  Weighting weighting;
};

struct Axis {
  Axis(int64_t source_length, int64_t output_length, Filtering filtering)
      : filter(filtering.filter),
        weighting(filtering.weighting),
        is_sharp_cubic(weighting == Weighting::kPyTorch && filter == Filter::kBicubic &&
                       !filtering.antialias),
        length(source_length),
        resized_length(output_length),
        scale(static_cast<double>(source_length) / static_cast<double>(resized_length)),
        stretch(filtering.antialias ? std::max(scale, 1.0) : 1.0),
        support(RadiusOf(filter) * stretch) {
    // If the scale is an odd number, each output's centre is a source pixel's. A filter that is not
    // stretched then gives that pixel all its weight, and the others need not be read.
    if (stretch == 1 && source_length % (2 * resized_length) == resized_length) support = 0.5;
  }

  double Centre(int64_t index) const { return (static_cast<double>(index) + 0.5) * scale; }

  Interval Taps(int64_t index) const {
    return {std::max<int64_t>(static_cast<int64_t>(Centre(index) - support + 0.5), 0),
            std::min(static_cast<int64_t>(Centre(index) + support + 0.5), length)};
  }
  Interval Taps(Interval outputs) const {
    return {Taps(outputs.begin).begin, Taps(outputs.end - 1).end};
  }

  // Rounding can give an output one tap more than this. That tap is at the very end of the filter,
  // where its weight rounds to 0.
  int64_t MostTaps() const {
    const auto whole = static_cast<int64_t>(2 * support);
    return std::min(whole + (static_cast<double>(whole) < 2 * support ? 1 : 0), length);
  }

  // Whether there are source pixels between one output's taps and the next one's.
  bool SkipsPixels() const { return scale > 2 * support; }

  Filter filter;
  Weighting weighting;
  // Without antialiasing, PyTorch's cubic has the coefficient -0.75 and not -0.5. And where Pillow
  // leaves out the taps beyond an end, it gives their weights to the pixel at that end.
  bool is_sharp_cubic;
  int64_t length;  // of the source
  int64_t resized_length;
  double scale;    // source pixels to an output pixel
  double stretch;  // of the filter
  double support;  // the stretched filter's radius
};

// Numbers the source pixels of some outputs, and leaves out those between one output's taps and the
// next one's. Output i has the numbers from i * MostTaps() on.
struct TappedPixels {
  int64_t count() const { return outputs.size() * axis.MostTaps(); }

  // The pixel that has this number, and those after it that have the next ones. Numbers that would
  // lie past the last tap repeat it. They have no weight.
  Interval RunFrom(int64_t number) const {
    const int64_t taps = axis.MostTaps(), begin = axis.Taps(outputs.begin + number / taps).begin;
    const int64_t end = std::min(begin + taps, axis.Taps(outputs).end);
    return {std::min(begin + number % taps, end - 1), end};
  }

  // Calls `take(number, pixel)` for each number, with pixels counted from the first tap.
  template <typename Take>
  void ForEach(const Take& take) const {
    const Interval all = axis.Taps(outputs);
    const int64_t taps = axis.MostTaps();
    for (int64_t i = 0; i < outputs.size(); ++i) {
      const int64_t begin = axis.Taps(outputs.begin + i).begin;
      for (int64_t tap = 0; tap < taps; ++tap)
        take(i * taps + tap, std::min(begin + tap, all.end - 1) - all.begin);
    }
  }

  Axis axis;
  Interval outputs;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_AXIS_H_
