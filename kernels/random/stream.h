// The random numbers of one step of one sample. Users rely on a key giving the same draw in every
// release, so nothing here may change its results.

#ifndef FUSENORM_KERNELS_RANDOM_STREAM_H_
#define FUSENORM_KERNELS_RANDOM_STREAM_H_

#include <cmath>
#include <cstdint>

#include "fusenorm/image.h"
#include "kernels/portable_math.h"
#include "kernels/random/philox.h"

namespace fusenorm::internal {

enum class StreamKind : uint32_t {
  kHorizontalFlip = 1,
  kVerticalFlip = 2,
  kErasing = 3,
  kNoiseKey = 4,
  kResizedCrop = 5,
  kCrop = 6,
  kFilter = 7,
  kRandomResize = 8,
  kRandomShortestSize = 9,
  kScaleJitter = 10,
  kColorJitter = 11,
  kGrayscale = 12,
  kRandomGrayscale = 13,
  kRandomSolarize = 14,
  kRandomPosterize = 15,
  kRandomInvert = 16,
  kRandomAutocontrast = 17,
  kRandomEqualize = 18,
  kRandomAdjustSharpness = 19,
  kGaussianBlur = 20,
  kRandomRotation = 21,
  kRandomAffine = 22,
  kRandAugment = 23,
  kTrivialAugmentWide = 24,
  kAutoAugment = 25,
  kTimmRandAugment = 26,
  kRandomZoomOut = 27,
};

inline PhiloxBlock SampleState(uint64_t seed, uint64_t epoch, uint64_t index) {
  return Philox({LowWord(index), HighWord(index), LowWord(epoch), HighWord(epoch)},
                {LowWord(seed), HighWord(seed)});
}

// The seed that a view other than 0 has in place of the sample's.
inline uint64_t SeedOfView(uint64_t seed, uint64_t view) {
  constexpr uint32_t kNoEpoch = 0x76696577;  // keeps this block apart from those of real samples
  const PhiloxBlock block =
      Philox({LowWord(view), HighWord(view), kNoEpoch, kNoEpoch}, {LowWord(seed), HighWord(seed)});
  return uint64_t{block[1]} << 32 | block[0];
}

class RandomStream {
 public:
  // `occurrence` counts the earlier steps of the same kind, and is below 65,536.
  RandomStream(const PhiloxBlock& state, StreamKind kind, uint32_t occurrence)
      : counter_{0, static_cast<uint32_t>(kind) << 16 | occurrence, state[2], state[3]},
        key_{state[0], state[1]} {}

  uint64_t Bits() {
    if (used_ == 4) {
      block_ = Philox(counter_, key_);
      ++counter_[0];
      used_ = 0;
    }
    used_ += 2;
    return uint64_t{block_[used_ - 1]} << 32 | block_[used_ - 2];
  }

  // In [0, 1).
  double Unit() { return static_cast<double>(Bits() >> 11) * 0x1p-53; }
  bool Chance(double probability) { return Unit() < probability; }
  double Uniform(Range range) { return range.min + (range.max - range.min) * Unit(); }
  double Sign() { return Chance(0.5) ? -1 : 1; }

  // By the Box-Muller transform.
  double StandardNormal() {
    const double radius = std::sqrt(-2 * Log(1 - Unit()));
    return radius * OfDegrees(360 * Unit()).cosine;
  }

  // From 0 to `last`, which is below 2^42.
  int64_t UpTo(int64_t last) {
    const uint64_t bits = Bits() >> 1, count = static_cast<uint64_t>(last) + 1;
    // The top of the product bits * count, 21 bits at a time so that it fits in 64.
    uint64_t carry = 0;
    for (int shift = 0; shift < 63; shift += 21) {
      carry = ((bits >> shift & 0x1FFFFF) * count + carry) >> 21;
    }
    return static_cast<int64_t>(carry);
  }

 private:
  PhiloxBlock counter_;
  PhiloxKey key_;
  PhiloxBlock block_ = {};
  size_t used_ = 4;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_RANDOM_STREAM_H_
