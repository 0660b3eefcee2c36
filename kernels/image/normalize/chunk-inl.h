// One chunk of the fused kernel: 16 neighbouring pixels, from their bytes to the tensor.

#if defined(FUSENORM_KERNELS_IMAGE_NORMALIZE_CHUNK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_NORMALIZE_CHUNK_INL_H_
#undef FUSENORM_KERNELS_IMAGE_NORMALIZE_CHUNK_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_NORMALIZE_CHUNK_INL_H_
#endif

#include <type_traits>

#include "kernels/image/normalize/gather-inl.h"
#include "kernels/image/normalize/half_lines-inl.h"
#include "kernels/simd/convert-inl.h"
#include "kernels/simd/truncate-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// For each value of a chunk, the bit that stands for its pixel.
template <int kPixelValues>
struct PixelBits {
  constexpr PixelBits() : bits() {
    for (int i = 0; i < kChunkPixels * kPixelValues; ++i) bits[i] = 1 << (i / kPixelValues);
  }
  int32_t bits[kChunkPixels * kPixelValues];
};

template <int kPixelValues>
inline constexpr PixelBits<kPixelValues> kPixelBits;

// AVX2 narrows two vectors of bfloat16 together, which takes 7% less time (Zen 3).
template <typename T>
inline constexpr bool kNarrowsInPairs = kParts == 2 && std::is_same_v<T, BF16>;

// Taking turns saves such a pair a shuffle, and another 5% (Zen 4).
template <typename T, int kPlanes>
using PlanesOf =
    std::conditional_t<kNarrowsInPairs<T>, TakingTurns<Planar<kPlanes>>, Planar<kPlanes>>;

// Takes a lane that Gather has filled for kRepeats to its pixel's fraction, with any scaling.
// Fit() changes the terms of Formula::kReciprocal to suit the form in which Of() gives that.
#if FUSENORM_HAS_WORD_PERMUTES
template <Formula kFormula>
class Fraction {
 public:
  HWY_INLINE explicit Fraction(Scaling scaling)
      : divides_(scaling == Scaling::kDivide),
        factor_(hn::Set(DF(), divides_ ? 0x1p-32f : FactorOf(scaling))) {}

  // To divide, the lane holds four copies of the pixel: 0xC3C3C3C3 is about 2^32 * 0xC3 / 255. A
  // float keeps 24 bits from the first 1 on. The bits repeat every 8, so the first that it drops is
  // a 1 again, and rounding to nearest always means rounding up. Fit() makes up for the 2^32.
  // This saves a multiply-add, and 8% of the time.
  HWY_INLINE VF Of(VI lane) const {
    const VF x = ConvertRoundingUp(lane);
    return kFormula == Formula::kReciprocal && HWY_LIKELY(divides_) ? x : x * factor_;
  }

  HWY_INLINE void Fit(VF* terms) const {
    if (!divides_) return;
    terms[0] *= hn::Set(DF(), 0x1p32f);
    terms[1] *= factor_;
    terms[2] *= factor_;
  }

 private:
  bool divides_;
  VF factor_;
};
#else
template <Formula kFormula>
class Fraction {
  static constexpr bool kFuses = kFormula == Formula::kReciprocal;

 public:
  HWY_INLINE explicit Fraction(Scaling scaling)
      : first_(hn::Set(DF(), scaling != Scaling::kDivide ? FactorOf(scaling)
                             : kFuses                    ? kRepeatTwice
                                                         : 0x1p-16f)),
        second_(hn::Set(DF(), scaling != Scaling::kDivide ? 0
                              : kFuses                    ? kTieBreaker
                                                          : kRepeatTwice * 0x1p-16f)) {}

  // Without kFuses, the first product is exact or the second is 0. So the sum rounds the same
  // whether it is fused or not.
  HWY_INLINE VF Of(VI lane) const {
    const VF x = hn::ConvertTo(DF(), lane);
    return hn::MulAdd(x, first_, kFuses ? second_ : x * second_);
  }

  HWY_INLINE void Fit(VF* terms) const { terms[0] += second_; }

 private:
  VF first_, second_;
};
#endif

// Holds the shuffles and the terms, so that they stay in registers from chunk to chunk.
template <typename T, Formula kFormula, typename Shape>
class ChunkWriter {
  using Stored = std::conditional_t<sizeof(T) == 2, uint16_t, T>;
  // One part's bytes would fill little of a store, so they wait in lanes for the other parts'.
  static constexpr bool kInBytes = sizeof(T) == 1;
  static constexpr bool kInPairs = kNarrowsInPairs<T>;
  static constexpr int kJoinedParts = kInBytes ? kParts : kInPairs ? 2 : 1;
  // Planes wait for all parts, so that the stores to one cache line follow each other. Where the
  // planes compete for a place in the cache, that takes up to 30% less time (Zen 3).
  static constexpr int kHeldParts = Shape::kByChannel && !Shape::kZips ? kParts : kJoinedParts;
  using DS = hn::FixedTag<Stored, kJoinedParts * kLanes>;
  using VS = hn::Vec<DS>;
  using Rounded = std::conditional_t<kInBytes || kInPairs, VI, VS>;

  static constexpr int kValues = Shape::kValues;
  // With four values a pixel, every vector has the same terms, unless Gather scales them apart.
  static constexpr int kTermSets =
      !Shape::kByChannel && kValues == 4 && !FUSENORM_HAS_WORD_PERMUTES ? 1 : kValues;

 public:
  static constexpr int64_t kOutputBytes = kChunkPixels * Shape::kStoredValues * sizeof(T);
  // Non-temporal stores take 16 bytes or more.
  static constexpr bool kCanStream = FUSENORM_HAS_STREAMING_STORES && kLanes * sizeof(T) >= 16;

  // The chunks must come in order, from `begin` on in the first plane.
  HWY_INLINE ChunkWriter(const NormalizeJob& job, const Arithmetic& arithmetic,
                         const uint8_t* begin, int64_t plane_bytes)
      : gather_(job),
        begin_(begin),
        plane_bytes_(plane_bytes),
        fraction_(job.plan->format.scaling),
        scale_(hn::Set(DF(), arithmetic.scale)),
        scale_reciprocal_{hn::Set(DF(), arithmetic.scale_reciprocal[0]),
                          hn::Set(DF(), arithmetic.scale_reciprocal[1])},
        zero_level_(hn::Set(DF(), arithmetic.zero_level)),
        top_bit_(hn::Set(DS(), static_cast<Stored>(LevelOfZero(job.plan->format.dtype)))),
        unused_(hn::Set(DS(), kInBytes ? job.plan->format.ZeroByte() : 0)) {
    FUSENORM_UNROLL
    for (int set = 0; set < kTermSets; ++set) {
      FUSENORM_UNROLL
      for (int term = 0; term < Arithmetic::kTerms; ++term) {
        const float* pattern = arithmetic.terms[term];
        terms_[set][term] =
            Shape::kByChannel
                ? hn::Set(DF(), pattern[set])
                : hn::LoadU(DF(), pattern + set * kLanes % Arithmetic::kPatternLength);
      }
      if constexpr (kFormula == Formula::kAffine) terms_[set][0] *= gather_.Scale(set);
      if constexpr (kFormula == Formula::kReciprocal) fraction_.Fit(terms_[set]);
    }
  }

  // `erased` has a bit for each pixel, and counts only if kErases.
  template <bool kErases>
  HWY_INLINE void Convert(const uint8_t* from, int32_t erased, uint8_t* to, bool stream) {
    const auto loaded = gather_.Load(from);
    FUSENORM_UNROLL
    for (int first = 0; first < kParts; first += kHeldParts) {
      Rounded values[kHeldParts][kValues];
      FUSENORM_UNROLL
      for (int i = 0; i < kHeldParts; ++i) {
        VF begun[kValues];
        Begin(loaded, first + i, begun);
        Finish<kErases>(begun, first + i, erased, values[i]);
      }
      Store(values, first, to, stream);
    }
  }

#if FUSENORM_HAS_WORD_PERMUTES
  // A chunk is a long chain of instructions, and the CPU cannot look far enough ahead to overlap
  // enough of them. With 32 registers, four chunks can be under way, each at its own stage. That
  // gains up to 12% for the 16-bit types.
  HWY_INLINE void Queue(const uint8_t* from, uint8_t* to, bool stream) {
    Advance(stream);
    read_ = gather_.Read(from);
    queued_[0] = to;
  }

  HWY_INLINE void Flush(bool stream) {
#pragma GCC unroll 1
    for (int stage = 0; stage < 3; ++stage) Advance(stream);
  }
#else
  HWY_INLINE void Queue(const uint8_t* from, uint8_t* to, bool stream) {
    Convert<false>(from, 0, to, stream);
  }

  HWY_INLINE void Flush(bool /*stream*/) const {}
#endif

  HWY_INLINE void Erase(uint8_t* to, bool stream) {
    Rounded values[kHeldParts][kValues];
    FUSENORM_UNROLL
    for (int v = 0; v < kValues; ++v) {
      FUSENORM_UNROLL
      for (auto& part : values) part[v] = Round(terms_[v % kTermSets][Arithmetic::kErasedTerm]);
    }
    FUSENORM_UNROLL
    for (int first = 0; first < kParts; first += kHeldParts) Store(values, first, to, stream);
  }

  // Stores all that still waits. `end` follows the last chunk.
  HWY_INLINE void Close([[maybe_unused]] uint8_t* end, bool stream) {
    Flush(stream);
    if constexpr (kJoinsHalfLines) {
      if (!stream) return;
      FUSENORM_UNROLL
      for (int v = 0; v < kValues; ++v) half_lines_.Finish(v, end + v * plane_bytes_);
    }
  }

 private:
  // No CPU with AVX-512 is known to need this, and Zen 4 would lose up to 7%.
  static constexpr bool kJoinsHalfLines = kCanStream && (kValues > 1) &&
                                          (kOutputBytes == kHalfLineBytes) &&
                                          (FUSENORM_VECTOR_BYTES == kHalfLineBytes);
  static constexpr int kHeldVectors = kHeldParts / kJoinedParts;  // of each value

  // With word permutes, a lane that repeats its pixel is also the quickest way to the pixel itself.
  using ChunkGather = Gather<Shape, kFormula == Formula::kIdentity ? FUSENORM_HAS_WORD_PERMUTES
                                                                   : kFormula != Formula::kAffine>;

  // The formula's first half: the pixel, or its fraction.
  template <typename Loaded>
  HWY_INLINE void Begin(const Loaded& loaded, int part, VF (&begun)[kValues]) const {
    FUSENORM_UNROLL
    for (int v = 0; v < kValues; ++v) {
      const auto pixels = gather_.Values(loaded, part, v);
      if constexpr (kFormula == Formula::kIdentity) {
        begun[v] = hn::BitCast(DF(), pixels);
      } else if constexpr (kFormula == Formula::kAffine) {
        begun[v] = hn::ConvertTo(DF(), pixels);
      } else {
        begun[v] = fraction_.Of(pixels);
      }
    }
  }

  template <bool kErases>
  HWY_INLINE void Finish(const VF (&begun)[kValues], int part, int32_t erased,
                         Rounded (&values)[kValues]) const {
    FUSENORM_UNROLL
    for (int v = 0; v < kValues; ++v) {
      const VF* terms = terms_[v % kTermSets];
      VF y = begun[v];
      if constexpr (kFormula == Formula::kAffine) {
        y = hn::MulAdd(y, terms[0], terms[1]);
      } else if constexpr (kFormula == Formula::kReciprocal) {
        y = hn::MulAdd(y - terms[0], terms[1], (y - terms[0]) * terms[2]);
      } else if constexpr (kFormula == Formula::kDivide) {
        y = (y - terms[0]) / terms[1];
      }
      if constexpr (kErases) {
        y = hn::IfThenElse(IsErased(erased, part, v), terms[Arithmetic::kErasedTerm], y);
      }
      values[v] = Round(y);
    }
  }

#if FUSENORM_HAS_WORD_PERMUTES
  HWY_INLINE void Advance(bool stream) {
    if (HWY_LIKELY(queued_[2] != nullptr)) {
      Rounded values[1][kValues];
      Finish<false>(begun_, 0, 0, values[0]);
      Store(values, 0, queued_[2], stream);
    }
    Begin(permuted_, 0, begun_);
    permuted_ = gather_.Permute(read_);
    queued_[2] = queued_[1];
    queued_[1] = queued_[0];
    queued_[0] = nullptr;
  }

  VI read_ = {};
  typename ChunkGather::Loaded permuted_ = {};
  VF begun_[kValues] = {};
  uint8_t* queued_[3] = {};  // where each stage's chunk goes
#endif

  // It may lie outside 0 to 255.
  HWY_INLINE VI Level(VF value) const {
    if constexpr (kFormula == Formula::kIdentity) return hn::BitCast(DI(), value);
    if constexpr (kFormula == Formula::kAffine) return TruncateInRange(value);
    const VF steps = kFormula == Formula::kReciprocal
                         ? hn::MulAdd(value, scale_reciprocal_[0], value * scale_reciprocal_[1])
                         : hn::Clamp(value / scale_, hn::Set(DF(), -256), hn::Set(DF(), 256));
    return TruncateInRange(hn::Round(steps) + zero_level_);
  }

  HWY_INLINE Rounded Round(VF value) const {
    const hn::RebindToUnsigned<DF> du;
    if constexpr (std::is_same_v<T, float>) {
      return value;
    } else if constexpr (kInBytes) {
      return Level(value);
    } else if constexpr (std::is_same_v<T, F16> && kFormula == Formula::kAffine &&
                         !FUSENORM_HAS_FLOAT16) {
      // See kFloat16Scale. After the shift, a lane's lower word is the magnitude, and its upper one
      // is -4 if the sign is set. So lower + 8192 * upper is the float16, as a signed word.
      const VI shifted = hn::ShiftRight<13>(hn::BitCast(DI(), value) + hn::Set(DI(), 0x1000));
      const VW factors = hn::BitCast(DW(), hn::Set(DI(), 8192 << 16 | 1));
      VI other = hn::Zero(DI());
      const VI sum =
          hn::ReorderWidenMulAccumulate(DI(), hn::BitCast(DW(), shifted), factors, other, other);
      return hn::BitCast(
          DS(), hn::DemoteTo(hn::Rebind<int16_t, DI>(), hn::RearrangeToOddPlusEven(sum, other)));
    } else if constexpr (std::is_same_v<T, F16>) {
      return Narrow(DF(), F16{}, value);
    } else if constexpr (kInPairs && kFormula == Formula::kAffine) {
      return hn::BitCast(DI(), hn::BitCast(du, value) + hn::Set(du, 0x8000));
    } else if constexpr (kInPairs) {
      return hn::BitCast(DI(), RoundToUpperHalf(DF(), value));
    } else if constexpr (kFormula == Formula::kAffine) {
      return RoundedUpperHalves(hn::BitCast(du, value));
    } else {
      return UpperHalves(RoundToUpperHalf(DF(), value));
    }
  }

  static HWY_INLINE hn::Mask<DF> IsErased(int32_t erased, int part, int v) {
    const VI bits = Shape::kByChannel
                        ? hn::BitCast(DI(), LoadPart<Shape>(kPixelBits<1>.bits, part))
                        : hn::LoadU(DI(), kPixelBits<kValues>.bits + (part * kValues + v) * kLanes);
    return hn::RebindMask(DF(), hn::TestBit(hn::Set(DI(), erased), bits));
  }

  template <class D>
  static HWY_INLINE void Put(hn::Vec<D> v, D d, uint8_t* to, bool stream) {
    auto* lanes = reinterpret_cast<Stored*>(to);
    if constexpr (kCanStream) {
      if (stream) return hn::Stream(v, d, lanes);
    }
    hn::StoreU(v, d, lanes);
  }

  // Vector v of what is stored for the next kJoinedParts of `parts`.
  HWY_INLINE VS Joined(const Rounded (*parts)[kValues], int v) const {
    Rounded pieces[kJoinedParts];
    FUSENORM_UNROLL
    for (int i = 0; i < kJoinedParts; ++i) {
      const int place = v * kJoinedParts + i;
      pieces[i] = Shape::kByChannel ? parts[i][v] : parts[place / kValues][place % kValues];
    }
    if constexpr (Shape::kTakesTurns) {
      return hn::BitCast(DS(), PackUpperHalvesInBlocks(pieces[0], pieces[1]));
    } else if constexpr (kInPairs) {
      return hn::ConcatOdd(DS(), hn::BitCast(DS(), pieces[1]), hn::BitCast(DS(), pieces[0]));
    } else if constexpr (!kInBytes) {
      return pieces[0];
    } else if constexpr (kFormula == Formula::kIdentity && FUSENORM_HAS_WORD_PERMUTES) {
      return hn::TruncateTo(DS(), hn::BitCast(DU(), pieces[0]));
    } else {
      const VS bytes = ClampSixteenToBytes(pieces);
      return kFormula == Formula::kIdentity ? bytes : bytes ^ top_bit_;
    }
  }

  static HWY_INLINE VB AsBytes(const VS (&held)[kHeldVectors]) {
    if constexpr (kHeldVectors == 1) {
      return hn::BitCast(DB(), held[0]);
    } else {
      return hn::BitCast(DB(), hn::Combine(hn::Twice<DS>(), held[1], held[0]));
    }
  }

  HWY_INLINE void Store(const Rounded (&parts)[kHeldParts][kValues], int first, uint8_t* to,
                        bool stream) {
    constexpr int64_t kPartBytes = kLanes * sizeof(T);
    to += first * Shape::kStoredValues * kPartBytes;
    if constexpr (Shape::kZips) {
      VS values[kValues];
      FUSENORM_UNROLL
      for (int v = 0; v < kValues; ++v) values[v] = Joined(parts, v);
      Zip(values, to, stream);
    } else {
      const int64_t step = Shape::kByChannel ? plane_bytes_ : kJoinedParts * kPartBytes;
      FUSENORM_UNROLL
      for (int v = 0; v < kValues; ++v) {
        VS held[kHeldVectors];
        FUSENORM_UNROLL
        for (int i = 0; i < kHeldVectors; ++i) held[i] = Joined(parts + i * kJoinedParts, v);
        if constexpr (kJoinsHalfLines) {
          if (stream) {
            half_lines_.Add(v, AsBytes(held), to + v * step, to == begin_);
            continue;
          }
        }
        FUSENORM_UNROLL
        for (int i = 0; i < kHeldVectors; ++i)
          Put(held[i], DS(), to + v * step + i * kJoinedParts * kPartBytes, stream);
      }
    }
  }

  HWY_INLINE void Zip(const VS (&values)[kValues], uint8_t* to,
                      [[maybe_unused]] bool stream) const {
#if FUSENORM_HAS_WORD_PERMUTES
    const hn::Twice<DS> d;
    hn::Vec<decltype(d)> low, high;
    InterleaveThreeAndZero(values[0], values[1], values[2], low, high);
    Put(low, d, to, stream);
    Put(high, d, to + 64, stream);
#else
    VS channels[4];
    FUSENORM_UNROLL
    for (int v = 0; v < 4; ++v) channels[v] = v < kValues ? values[v % kValues] : unused_;
    auto* pixels = reinterpret_cast<Stored*>(to);
    if constexpr (Shape::kStoredValues == 3) {
      hn::StoreInterleaved3(channels[0], channels[1], channels[2], DS(), pixels);
    } else {
      hn::StoreInterleaved4(channels[0], channels[1], channels[2], channels[3], DS(), pixels);
    }
#endif
  }

  ChunkGather gather_;
  VF terms_[kTermSets][Arithmetic::kTerms];
  const uint8_t* begin_;
  int64_t plane_bytes_;
  Fraction<kFormula> fraction_;
  HalfLines<kValues> half_lines_;
  // For quantized values.
  VF scale_, scale_reciprocal_[2], zero_level_;
  VS top_bit_;
  VS unused_;  // kNC4HW4's value
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_NORMALIZE_CHUNK_INL_H_
