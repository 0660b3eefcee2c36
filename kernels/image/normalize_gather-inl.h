// Reads the 16 pixels of a step, and spreads them over vectors of 257 * pixel.

#if defined(FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
#undef FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
#endif

#include "kernels/image/normalize.h"
#include "kernels/image/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::HWY_NAMESPACE {

// A step is done in parts of one vector's worth of pixels.
inline constexpr int kParts = kStepPixels / kLanes;

// A part is computed as kValues vectors, and stored with kLanes values to a pixel of each plane.
// The vectors hold a channel each if kByChannel, and otherwise the values in the output's order.
template <int kValueCount, int kLaneCount, bool kOneChannelEach>
struct StepShape {
  static constexpr int kValues = kValueCount;
  static constexpr int kLanes = kLaneCount;
  static constexpr bool kByChannel = kOneChannelEach;
  static constexpr bool kZips = kByChannel && kLanes > 1;
};

template <int kPlanes>
using Planar = StepShape<kPlanes, 1, true>;
template <int kPixelLanes>
using Interleaved = StepShape<kPixelLanes, kPixelLanes, false>;
template <int kChannels, int kPixelLanes>
using Zipped = StepShape<kChannels, kPixelLanes, true>;

#if HWY_ARCH_ARM

// NEON's loads split the channels, and its stores join them again.
template <typename Shape>
class Gather {
 public:
  struct Pixels {
    VB channels[4];
  };

  HWY_INLINE Gather(const NormalizeJob& job, int /*first_lane*/)
      : pixel_bytes_(PixelBytes(job.rows.format)) {
    const bool swaps = ColourByte(job.rows.format, job.plan->format.channels[0].colour) != 0;
    swap_ = hn::Set(DB(), swaps ? 0xFF : 0);
    const ShuffleTable& grey = job.plan->planar[static_cast<int>(PixelFormat::kGray)][job.flip];
    FUSENORM_UNROLL
    for (int part = 0; part < kParts; ++part) {
      shuffles_[part] = hn::LoadU(DB(), grey.shuffles + 16 * part);
    }
  }

  HWY_INLINE Pixels Load(const uint8_t* from) const {
    VB first, second, third, fourth = hn::Zero(DB());
    if (Shape::kValues == 1 || (Shape::kValues == 3 && pixel_bytes_ == 1)) {
      first = second = third = hn::LoadU(DB(), from);
    } else if (Shape::kValues == 3 && pixel_bytes_ == 3) {
      hn::LoadInterleaved3(DB(), from, first, second, third);
    } else {
      hn::LoadInterleaved4(DB(), from, first, second, third, fourth);
    }
    if (Shape::kValues == 1) return {{first, first, first, first}};
    return {{hn::IfVecThenElse(swap_, third, first), second, hn::IfVecThenElse(swap_, first, third),
             fourth}};
  }

  HWY_INLINE VI Values(const Pixels& pixels, int part, int v) const {
    return hn::BitCast(DI(), hn::TableLookupBytesOr0(pixels.channels[v], shuffles_[part]));
  }

 private:
  int64_t pixel_bytes_;
  VB swap_;
  VB shuffles_[kParts];
};

#else

template <typename Shape>
class Gather {
  static constexpr int kValues = Shape::kValues;
  static constexpr int kWindows = Shape::kByChannel ? kParts : kParts * kValues;

 public:
  HWY_INLINE Gather(const NormalizeJob& job, int first_lane) {
    const auto& tables = Shape::kByChannel ? job.plan->planar : job.plan->interleaved;
    const ShuffleTable& table = tables[static_cast<int>(job.rows.format)][job.flip];
    FUSENORM_UNROLL
    for (int i = 0; i < kParts * kValues; ++i) {
      shuffles_[i] = hn::LoadU(DB(), table.shuffles + 4 * (first_lane * kStepPixels + i * kLanes));
    }
#if HWY_TARGET == HWY_AVX3
    words_ = hn::FirstN(DI(), static_cast<size_t>(4 * PixelBytes(job.rows.format)));
    FUSENORM_UNROLL
    for (int i = 0; i < kWindows; ++i) {
      windows_[i] = hn::SetTableIndices(DI(), table.window_words + i * kLanes);
    }
#else
    FUSENORM_UNROLL
    for (int i = 0; i < kWindows * kBlocks; ++i) offsets_[i] = 4 * table.window_words[4 * i];
#endif
  }

#if HWY_TARGET == HWY_AVX3
  HWY_INLINE VI Load(const uint8_t* from) const {
    return hn::MaskedLoad(words_, DI(), reinterpret_cast<const int32_t*>(from));
  }
#else
  HWY_INLINE const uint8_t* Load(const uint8_t* from) const { return from; }
#endif

  template <typename Pixels>
  HWY_INLINE VI Values(const Pixels& pixels, int part, int v) const {
    const int vector = Shape::kByChannel ? v * kParts + part : part * kValues + v;
    const VB windows = Windows(pixels, Shape::kByChannel ? part : vector);
    return hn::BitCast(DI(), hn::TableLookupBytesOr0(windows, shuffles_[vector]));
  }

 private:
#if HWY_TARGET == HWY_AVX3
  HWY_INLINE VB Windows(VI pixels, int index) const {
    return hn::BitCast(DB(), hn::TableLookupLanes(pixels, windows_[index]));
  }

  hn::Mask<DI> words_;
  decltype(hn::SetTableIndices(DI(), static_cast<const int32_t*>(nullptr))) windows_[kWindows];
#else
  HWY_INLINE VB Windows(const uint8_t* pixels, int index) const {
    // The blocks 2n and 2n + 1 of interleaved values share a window.
    if (!Shape::kByChannel) return hn::LoadDup128(DB(), pixels + offsets_[index * kBlocks & ~1]);
    const uint8_t* blocks[kBlocks];
    FUSENORM_UNROLL
    for (int i = 0; i < kBlocks; ++i) blocks[i] = pixels + offsets_[index * kBlocks + i];
    return LoadBlocks(blocks, 0);
  }

  int64_t offsets_[kWindows * kBlocks];
#endif
  VB shuffles_[kParts * kValues];
};

#endif  // HWY_ARCH_ARM

}  // namespace fusenorm::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
