// Reads the 16 pixels of a chunk, and spreads their bytes over 32-bit lanes.

#if defined(FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
#undef FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
#endif

#include "kernels/image/normalize/normalize.h"
#include "kernels/simd/shuffles-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// A chunk is done in parts of one vector's worth of pixels.
inline constexpr int kParts = kChunkPixels / kLanes;

// How a part's values are arranged. It is computed as kValues vectors, which hold one channel each
// if kByChannel, and otherwise the values in the output's order. A pixel then takes up
// kStoredValues values in each plane of the output.
template <int kValueCount, int kStoredCount, bool kOneChannelEach>
struct ChunkShape {
  static constexpr int kValues = kValueCount;
  static constexpr int kStoredValues = kStoredCount;
  static constexpr bool kByChannel = kOneChannelEach;
  static constexpr bool kZips = kByChannel && kStoredValues > 1;  // interleaves as it stores
  static constexpr bool kTakesTurns = false;
};

// Planes whose parts take turns at the chunk's pixels, a block of four each. Packing two such parts
// in blocks leaves the pixels in order.
template <class Shape>
struct TakingTurns : Shape {
  static constexpr bool kTakesTurns = true;
};

// Which of the chunk's blocks is block i of a part, if each vector holds one channel.
template <class Shape>
constexpr int BlockOfChunk(int part, int i) {
  return Shape::kTakesTurns ? i * kParts + part : part * kBlocks + i;
}

// A part's lanes, from a table with four bytes for each of the chunk's pixels.
template <class Shape>
HWY_INLINE VB LoadPart(const void* table, int part) {
  const auto* bytes = static_cast<const uint8_t*>(table);
  if constexpr (!Shape::kTakesTurns) return hn::LoadU(DB(), bytes + 4 * part * kLanes);
  const uint8_t* blocks[kBlocks];
  FUSENORM_UNROLL
  for (int i = 0; i < kBlocks; ++i) blocks[i] = bytes + 16 * BlockOfChunk<Shape>(part, i);
  return LoadBlocks(blocks, 0);
}

template <int kPlanes>
using Planar = ChunkShape<kPlanes, 1, true>;
template <int kPixelValues>
using Interleaved = ChunkShape<kPixelValues, kPixelValues, false>;
template <int kChannels, int kPixelValues>
using Zipped = ChunkShape<kChannels, kPixelValues, true>;

HWY_INLINE bool DividesPixels(const NormalizeJob& job) {
  return job.plan->format.scaling == Scaling::kDivide;
}

// A table's shuffle gives 257 * pixel. Unless that is wanted, this makes it give the pixel itself.
template <bool kRepeats>
HWY_INLINE VB FitShuffle(const NormalizeJob& job, VB shuffle) {
  return shuffle | hn::BitCast(DB(), hn::Set(DU(), kRepeats && DividesPixels(job) ? 0 : 0x8000));
}

// Gather<Shape, kRepeats> has a form for each way in which targets shuffle. Load(from) reads a
// chunk, and Values(loaded, part, v) gives vector v of one of its parts.
//
// If kRepeats, a lane holds its pixel's byte twice, or with word permutes four times, which is how
// formula.h divides by 255; with another scaling it is the pixel. If not kRepeats, a lane times
// Scale(v) is the pixel.
#if FUSENORM_HAS_INTERLEAVING

// The loads split the channels, and the stores join them again.
template <typename Shape, bool kRepeats>
class Gather {
 public:
  HWY_INLINE explicit Gather(const NormalizeJob& job) : pixel_bytes_(PixelBytes(job.rows.format)) {
    const bool swaps = ColourByte(job.rows.format, job.plan->format.channels[0].colour) != 0;
    swap_ = hn::Set(DB(), swaps ? 0xFF : 0);
    const ShuffleTable& grey = job.plan->planar[static_cast<int>(PixelFormat::kGray)][job.flip];
    FUSENORM_UNROLL
    for (int part = 0; part < kParts; ++part) {
      shuffles_[part] = FitShuffle<kRepeats>(job, LoadPart<Shape>(grey.shuffles, part));
    }
  }

  struct Loaded {
    VB channels[4];
  };

  HWY_INLINE Loaded Load(const uint8_t* from) const {
    VB first, second, third, fourth = hn::Zero(DB());
    if (Shape::kValues < 4 && pixel_bytes_ == 1) {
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

  HWY_INLINE VI Values(const Loaded& loaded, int part, int v) const {
    return hn::BitCast(DI(), hn::TableLookupBytesOr0(loaded.channels[v], shuffles_[part]));
  }

  static HWY_INLINE VF Scale(int /*v*/) { return hn::Set(DF(), 1); }

 private:
  int64_t pixel_bytes_;
  VB swap_;
  VB shuffles_[kParts];
};

#elif FUSENORM_HAS_WORD_PERMUTES

// One permute of 16-bit words brings each lane four bytes, which serve several vectors. Each vector
// then masks out all but its own byte. That leaves the pixel times 1, 2^8, 2^16 or 2^24, and
// Scale() is the inverse. A mask is cheaper than a shuffle here, as the shuffle units are busy.
template <typename Shape, bool kRepeats>
class Gather {
  static constexpr int kValues = Shape::kValues;
  static constexpr int kSharing = Shape::kByChannel ? 4 : 2;  // vectors to a permute
  static constexpr int kPermutes = (kValues + kSharing - 1) / kSharing;

 public:
  HWY_INLINE explicit Gather(const NormalizeJob& job)
      : words_(hn::FirstN(DI(), static_cast<size_t>(4 * PixelBytes(job.rows.format)))) {
    const DI di;
    const auto& tables = Shape::kByChannel ? job.plan->planar : job.plan->interleaved;
    const ShuffleTable& table = tables[static_cast<int>(job.rows.format)][job.flip];
    const VI one = hn::Set(di, 1);
    FUSENORM_UNROLL
    for (int v = 0; v < kValues; ++v) {
      const VI byte = hn::LoadU(di, table.bytes + v * kLanes);
      VI place;  // of the byte in its lane, after the permute
      if constexpr (Shape::kByChannel) {
        const VI word = hn::ShiftRight<1>(hn::LoadU(di, table.pixel_starts));
        permutes_[0] = word | hn::ShiftLeft<16>(word + one);
        place = byte - word - word;
      } else {
        const VI word = hn::ShiftRight<1>(byte) & hn::Set(di, 31);
        permutes_[v / 2] = v % 2 == 0 ? word : permutes_[v / 2] | hn::ShiftLeft<16>(word);
        place = (byte & one) + hn::Set(di, v % 2 * 2);
      }
      const auto used = byte > hn::Set(di, -1);
      if constexpr (kRepeats) {
        const VI index = place + hn::ShiftLeft<2>(hn::LoadDup128(di, kLaneInBlock));
        const VI twice = index | hn::ShiftLeft<8>(index);
        const VI others = DividesPixels(job) ? twice | hn::ShiftLeft<16>(twice) : hn::Set(di, -256);
        picks_[v] = hn::IfThenElse(used, index | others, hn::Set(di, -1));
      } else {
        picks_[v] = hn::IfThenElseZero(used, hn::Set(di, 0xFF) << hn::ShiftLeft<3>(place));
        scales_[v] = hn::BitCast(DF(), hn::Set(di, 127 << 23) - hn::ShiftLeft<3 + 23>(place));
      }
    }
  }

  struct Loaded {
    VI permuted[kPermutes];
  };

  HWY_INLINE Loaded Load(const uint8_t* from) const { return Permute(Read(from)); }

  HWY_INLINE VI Read(const uint8_t* from) const {
    return hn::MaskedLoad(words_, DI(), reinterpret_cast<const int32_t*>(from));
  }

  HWY_INLINE Loaded Permute(VI pixels) const {
    Loaded loaded;
    FUSENORM_UNROLL
    for (int i = 0; i < kPermutes; ++i) loaded.permuted[i] = PermuteWords(pixels, permutes_[i]);
    return loaded;
  }

  HWY_INLINE auto Values(const Loaded& loaded, int /*part*/, int v) const {
    const VI bytes = loaded.permuted[v / kSharing];
    if constexpr (kRepeats) {
      return hn::TableLookupBytesOr0(bytes, picks_[v]);
    } else {
      return hn::BitCast(DU(), bytes & picks_[v]);
    }
  }

  HWY_INLINE VF Scale(int v) const { return scales_[v]; }

 private:
  static constexpr int32_t kLaneInBlock[4] = {0, 1, 2, 3};

  hn::Mask<DI> words_;
  VI permutes_[kPermutes];
  VI picks_[kValues];
  VF scales_[kValues];
};

#else

// Shuffles stay within a block here, so each block has a load of its own.
template <typename Shape, bool kRepeats>
class Gather {
  static constexpr int kVectors = kParts * Shape::kValues;
  // Interleaved values need only one load for each two blocks.
  static constexpr int kLoads = Shape::kByChannel ? 4 : 2 * Shape::kValues;

 public:
  HWY_INLINE explicit Gather(const NormalizeJob& job) {
    const auto& tables = Shape::kByChannel ? job.plan->planar : job.plan->interleaved;
    const ShuffleTable& table = tables[static_cast<int>(job.rows.format)][job.flip];
    FUSENORM_UNROLL
    for (int i = 0; i < kVectors; ++i) {
      shuffles_[i] = FitShuffle<kRepeats>(
          job, LoadPart<Shape>(table.shuffles + i / kParts * 4 * kChunkPixels, i % kParts));
    }
    FUSENORM_UNROLL
    for (int i = 0; i < kLoads; ++i) loads_[i] = table.loads[Shape::kByChannel ? i : 2 * i];
  }

  static HWY_INLINE const uint8_t* Load(const uint8_t* from) { return from; }

  HWY_INLINE VI Values(const uint8_t* from, int part, int v) const {
    const int vector = Shape::kByChannel ? v * kParts + part : part * Shape::kValues + v;
    VB bytes;
    if constexpr (Shape::kByChannel) {
      const uint8_t* blocks[kBlocks];
      FUSENORM_UNROLL
      for (int i = 0; i < kBlocks; ++i) blocks[i] = from + loads_[BlockOfChunk<Shape>(part, i)];
      bytes = LoadBlocks(blocks, 0);
    } else {
      bytes = hn::LoadDup128(DB(), from + loads_[vector * kBlocks / 2]);
    }
    return hn::BitCast(DI(), hn::TableLookupBytesOr0(bytes, shuffles_[vector]));
  }

  static HWY_INLINE VF Scale(int /*v*/) { return hn::Set(DF(), 1); }

 private:
  int64_t loads_[kLoads];
  VB shuffles_[kVectors];
};

#endif  // FUSENORM_HAS_INTERLEAVING

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_GATHER_INL_H_
