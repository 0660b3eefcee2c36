// The definition, a value at a time. A bundle is one tap, and a weight has one part.

#include <algorithm>
#include <cmath>

#include "kernels/image/resize/resize.h"

namespace fusenorm::internal::image {
namespace {

// sinc(x) * sinc(x / 3), for x from 0 to 3.
double Lanczos(double x) {
  if (x == 0) return 1;
  const double angle = std::min(x, 3 - x) * (kPi / 3);
  double series = 0;
  for (const double term : kLanczosSineSeries) series = series * (angle * angle) + term;
  const double third = angle * series;  // sin(pi * x / 3), from which sin(pi * x) follows
  return (3 - 4 * (third * third)) * (third * third) / (x * x * (kPi * kPi / 3));
}

double FilterAt(Filter filter, double x) {
  if (x >= RadiusOf(filter)) return 0;
  switch (filter) {
    case Filter::kNearest:
      return 1;
    case Filter::kBilinear:
      return 1 - x;
    case Filter::kBicubic:
      return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.5;
    case Filter::kLanczos:
      return Lanczos(x);
  }
  FUSENORM_UNREACHABLE();
}

// See Axis::is_sharp_cubic.
double SharpCubic(double x) {
  if (x >= 2) return 0;
  return x < 1 ? (1.25 * x - 2.25) * x * x + 1 : ((-0.75 * x + 3.75) * x - 6) * x + 3;
}

// One output's weights, before they are rounded.
class ExactWeights {
 public:
  ExactWeights(const Axis& axis, int64_t output)
      : axis_(axis), centre_(axis.Centre(output)), taps_(axis.Taps(output)) {
    if (axis.is_sharp_cubic) return;
    sum_ = 0;
    for (int64_t tap = taps_.begin; tap < taps_.end; ++tap) sum_ += Unscaled(tap);
  }

  Interval taps() const { return taps_; }

  double Of(int64_t tap) const {
    if (!axis_.is_sharp_cubic) return Unscaled(tap) / sum_;
    const double before = tap == 0 ? Unscaled(tap - 2) + Unscaled(tap - 1) : 0;
    const double after = tap == axis_.length - 1 ? Unscaled(tap + 1) + Unscaled(tap + 2) : 0;
    return before + Unscaled(tap) + after;
  }

  // PyTorch takes it before it adds the weights from beyond the far end.
  double Greatest() const {
    double greatest = 0;
    for (int64_t tap = taps_.begin; tap < taps_.end; ++tap)
      greatest = std::max(greatest, Unscaled(tap));
    return greatest / sum_;
  }

 private:
  double Unscaled(int64_t tap) const {
    const double x = std::fabs((static_cast<double>(tap) - centre_ + 0.5) * (1 / axis_.stretch));
    return axis_.is_sharp_cubic ? SharpCubic(x) : FilterAt(axis_.filter, x);
  }

  const Axis& axis_;
  double centre_;
  Interval taps_;
  double sum_ = 1;
};

// How many bits below the point the axis's weights are rounded to.
int PrecisionOf(const Axis& axis) {
  if (axis.weighting == Weighting::kPillow) return kWeightBits;
  if (axis.scale <= 1) return kPyTorchEnlargingBits;
  double greatest = 0;
  for (int64_t output = 0; output < axis.resized_length; ++output)
    greatest = std::max(greatest, ExactWeights(axis, output).Greatest());
  return PyTorchWeightBits(greatest);
}

void FillWeights(const WeightTable& table) {
  const Axis& axis = table.axis;
  const int64_t origin = axis.Taps(table.outputs.begin).begin;
  const int bits = PrecisionOf(axis);
  for (int64_t i = 0; i < table.outputs.size(); ++i) {
    const ExactWeights weights(axis, table.outputs.begin + i);
    const Interval taps = weights.taps();
    const int64_t count = std::min(taps.size(), axis.MostTaps());
    table.Field(i, WeightTable::kFirstField) =
        static_cast<int32_t>(table.skips ? i * axis.MostTaps() : taps.begin - origin);
    table.Field(i, WeightTable::kCountField) = static_cast<int32_t>(count);
    for (int64_t tap = 0; tap < count; ++tap) {
      const double weight = weights.Of(taps.begin + tap) * (1 << bits);
      table.Field(i, WeightTable::kWeightFields + tap) =
          static_cast<int32_t>(weight < 0 ? weight - 0.5 : weight + 0.5) *
          (1 << (kWeightBits - bits));
    }
  }
}

// pixel_at(tap) gives the pixels.
template <typename PixelAt>
uint8_t WeightedSum(const WeightTable& table, int64_t index, const PixelAt& pixel_at) {
  const Interval taps = table.Bundles(index);
  const int32_t* weights = &table.Field(index, WeightTable::kWeightFields);
  int32_t sum = 1 << (kWeightBits - 1);
  for (int64_t i = 0; i < taps.size(); ++i) sum += weights[i] * pixel_at(taps.begin + i);
  return static_cast<uint8_t>(std::clamp(sum >> kWeightBits, 0, 255));
}

void FilterHorizontally(const HorizontalPass& pass, const Band& band, Interval columns) {
  int32_t* to = band.slots[0];
  for (int64_t column = columns.begin; column < columns.end; ++column) {
    for (int64_t c = 0; c < pass.job.channels; ++c) {
      *to++ = WeightedSum(pass.weights, column, [&](int64_t tap) {
        return band.rows[0][tap * pass.job.pixel_bytes + c];
      });
    }
  }
}

void FilterVertically(const WeightTable& weights, Interval rows, const Ring& ring, int64_t values,
                      uint8_t* to, int64_t stride) {
  for (int64_t row = rows.begin; row < rows.end; ++row, to += stride) {
    for (int64_t i = 0; i < values; ++i) {
      // The lanes between two planes hold anything, and must not overflow the sum.
      to[i] = WeightedSum(weights, row, [&](int64_t tap) { return ring.Slot(tap)[i] & 0xFF; });
    }
  }
}

}  // namespace

const ResizeKernels kResizeReference = {{1, 1, 0},
                                        &FillWeights,
                                        [](const HorizontalJob&) {
                                          return HorizontalPlan{Bundling::kShared, 1, 0, 0};
                                        },
                                        [](const HorizontalPass&) {},
                                        &FilterHorizontally,
                                        &FilterVertically};

}  // namespace fusenorm::internal::image
