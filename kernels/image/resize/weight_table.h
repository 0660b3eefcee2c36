// The weights of some outputs of an axis, in the form that a target multiplies by.
//
// A target multiplies several taps at once in each 32-bit lane: four as bytes, two as 16-bit words,
// or in the reference just one. Those taps are a bundle. A 22-bit weight is too long for a byte or
// a word, so it is cut into parts, and the sums for the parts are put together again exactly.

#ifndef FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHT_TABLE_H_
#define FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHT_TABLE_H_

#include <cstdint>

#include "kernels/image/resize/axis.h"

namespace fusenorm::internal::image {

struct WeightFormat {
  int bundle_taps;
  int parts;
  int group_bits;  // 2^group_bits outputs have their entries side by side, to fill a vector
};

// Which source pixels share a bundle.
enum class Bundling {
  // All outputs use the same bundles, numbered from the first pixel that any of them needs.
  kShared,
  // Each output's bundles begin at its own first tap. `first` is then a pixel, and not a bundle.
  kOwn,
};

// An output's entry has the fields `first` and `count`, and then the parts of each bundle.
struct WeightTable {
  static constexpr int64_t kFirstField = 0;
  static constexpr int64_t kCountField = 1;
  static constexpr int64_t kWeightFields = 2;

  WeightTable(const Axis& of_axis, Interval of_outputs, Bundling how, bool skipping,
              WeightFormat in_format)
      : axis(of_axis),
        outputs(of_outputs),
        bundling(how),
        skips(skipping),
        format(in_format),
        most_bundles(
            DivideUp(axis.MostTaps() + (how == Bundling::kOwn ? 0 : format.bundle_taps - 1),
                     format.bundle_taps)),
        group_words((kWeightFields + most_bundles * format.parts) << format.group_bits) {}

  // The last group is filled up with copies of the last entry.
  int64_t Groups() const { return ((outputs.size() - 1) >> format.group_bits) + 1; }
  int64_t Words() const { return Groups() * group_words + 1; }
  // How many bits its weights have below the point. Only the vector kernels set it.
  int32_t& Precision() const { return words[Groups() * group_words]; }

  // `index` counts from outputs.begin.
  int32_t& Field(int64_t index, int64_t field) const {
    const int bits = format.group_bits;
    return words[(index >> bits) * group_words + (field << bits) + (index & ((1 << bits) - 1))];
  }
  Interval Bundles(int64_t index) const {
    const int64_t first = Field(index, kFirstField);
    return {first, first + Field(index, kCountField)};
  }

  Axis axis;
  Interval outputs;
  Bundling bundling;
  bool skips;  // whether the source pixels are numbered as by TappedPixels
  WeightFormat format;
  int64_t most_bundles;
  int64_t group_words;
  int32_t* words = nullptr;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_WEIGHT_TABLE_H_
