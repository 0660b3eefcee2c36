#include <algorithm>
#include <cmath>

#include "kernels/image/resize/nearest.h"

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
  if (rule_ == Rule::kExact) return (2 * output + 1) * source_length_ / (2 * resized_length_);
  return std::min(static_cast<int64_t>(PillowsCentre(output)), source_length_ - 1);
}

void NearestAxis::ListSources(Interval outputs, int32_t* to) const {
  const int64_t first = SourceOf(outputs.begin);
  double centre = rule_ == Rule::kPillow ? PillowsCentre(outputs.begin) : 0;
  for (int64_t output = outputs.begin; output < outputs.end; ++output, centre += Scale()) {
    const int64_t source = rule_ == Rule::kExact ? SourceOf(output)
                                                 : std::min(static_cast<int64_t>(centre), source_length_ - 1);
    *to++ = static_cast<int32_t>(source - first);
  }
}

const NearestKernels kNearestReference = {
    [](NearestJob&) {},
    [](const NearestJob& job, const uint8_t* from, uint8_t* to) {
      for (int64_t column = 0; column < job.columns; ++column) {
        to = std::copy_n(from + job.picks[column] * job.pixel_bytes, job.channels, to);
      }
    }};

}  // namespace fusenorm::internal::image
