#include <algorithm>
#include <cmath>

#include "kernels/image/resize/nearest.h"
#include "kernels/numbers.h"
#include "kernels/portable_math.h"

namespace fusenorm::internal::image {

// An axis may have 2^40 outputs, too many to add the scale for each. But between two powers of two,
// every sum after the first rounds the same way, so that whole stretch is one multiplication.
double NearestAxis::PillowsCentre(int64_t output) const {
  const double scale = Scale();
  double centre = scale / 2;
  while (output > 0) {
    const double second = centre + scale, third = second + scale;
    int exponent = 0;
    std::frexp(centre, &exponent);
    const double room = std::ldexp(1, exponent) - third, advance = third - second;
    if (advance == 0) return second;
    const double further = room > 0 ? std::min(room / advance, 0x1p41) : 0;
    const int64_t skipped = std::min(static_cast<int64_t>(further), output - 1);
    centre = second + static_cast<double>(skipped) * advance;
    output -= 1 + skipped;
  }
  return centre;
}

int64_t NearestAxis::SourceOf(int64_t output) const {
  const auto pixel_at = [&](double position) {
    return std::min(static_cast<int64_t>(position), source_length_ - 1);
  };
  const float scale = static_cast<float>(source_length_) / static_cast<float>(resized_length_);
  switch (rule_) {
    case Rule::kExact:
      return (2 * output + 1) * source_length_ / (2 * resized_length_);
    case Rule::kPillow:
      return pixel_at(PillowsCentre(output));
    case Rule::kPyTorch:
      // It measures from the first pixel's centre, and then adds that half back.
      return pixel_at(FusedMultiplyAdd(scale, static_cast<float>(output) + 0.5f, -0.5f) + 0.5f);
    case Rule::kPyTorchSmall:
      return pixel_at(scale * (static_cast<float>(output) + 0.5f));
    case Rule::kPyTorchLegacy:
      return pixel_at(scale * static_cast<float>(output));
  }
  FUSENORM_UNREACHABLE();
}

void NearestAxis::ListSources(Interval outputs, int32_t* to) const {
  const int64_t first = SourceOf(outputs.begin);
  if (rule_ == Rule::kPillow) {
    double centre = PillowsCentre(outputs.begin);
    for (int64_t i = 0; i < outputs.size(); ++i, centre += Scale()) {
      to[i] =
          static_cast<int32_t>(std::min(static_cast<int64_t>(centre), source_length_ - 1) - first);
    }
    return;
  }
  if (rule_ != Rule::kExact) {
    for (int64_t i = 0; i < outputs.size(); ++i)
      to[i] = static_cast<int32_t>(SourceOf(outputs.begin + i) - first);
    return;
  }
  // SourceOf(), without a division for each: the quotient and the remainder grow by fixed amounts.
  const int64_t divisor = 2 * resized_length_;
  const int64_t whole = source_length_ / resized_length_, rest = 2 * source_length_ % divisor;
  int64_t source = 0, remainder = (2 * outputs.begin + 1) * source_length_ % divisor;
  for (int64_t i = 0; i < outputs.size(); ++i) {
    to[i] = static_cast<int32_t>(source);
    const bool carries = remainder + rest >= divisor;
    source += whole + (carries ? 1 : 0);
    remainder += rest - (carries ? divisor : 0);
  }
}

namespace {

void PickRows(const NearestJob& job, const uint8_t* const* rows, int64_t count, uint8_t* to,
              int64_t stride) {
  for (int64_t y = 0; y < count; ++y, to += stride) {
    for (int64_t x = 0; x < job.columns; ++x) {
      std::copy_n(rows[y] + job.picks[x] * job.pixel_bytes, job.channels, to + x * job.channels);
    }
  }
}

}  // namespace

const NearestKernels kNearestReference = {[](NearestJob&) {}, &PickRows};

}  // namespace fusenorm::internal::image
