#include "kernels/jpeg/entropy.h"

#include <cstring>

#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/jpeg/entropy.cc"
#include <hwy/foreach_target.h>

#include "kernels/simd/bytes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::jpeg::HWY_NAMESPACE {
namespace {

using namespace simd::HWY_NAMESPACE;

void Unstuff(const uint8_t*& file, const uint8_t* end, uint8_t*& unstuffed) {
  constexpr uint64_t kFourStuffed = 0x00FF'00FF'00FF'00FF;
  const uint8_t* from = file;
  uint8_t* to = unstuffed;
  while (end - from >= FUSENORM_VECTOR_BYTES + 8) {
    const VB bytes = hn::LoadU(DB(), from);
    hn::StoreU(bytes, DB(), to);
    const intptr_t first = hn::FindFirstTrue(DB(), bytes == hn::Set(DB(), 0xFF));
    if (HWY_LIKELY(first < 0)) {
      from += FUSENORM_VECTOR_BYTES;
      to += FUSENORM_VECTOR_BYTES;
      continue;
    }
    from += first;
    to += first;
    uint64_t next;
    std::memcpy(&next, from, sizeof next);
    if (from[1] != 0 || next == kFourStuffed) break;
    from += 2;
    ++to;
  }
  file = from;
  unstuffed = to;
  kEntropyReference.unstuff(file, end, unstuffed);
}

// A cursor while it takes quick steps. Its window holds 8 bytes of the data, with the last bit
// replaced by a 1. Steps shift it to the left, so the zeros after that 1 tell how many bits are
// used, and no register need count them. It begins with up to 7 used, which leaves 56.
constexpr int kStepsPerWindow = 56 / LookupTable::kMostStepBits;
static_assert(kBurst % kStepsPerWindow == 0);

HWY_INLINE uint64_t BitsUsed(uint64_t window) {
  return static_cast<unsigned>(__builtin_ctzll(window));
}

// Moves `source` on by the whole bytes among `bits`, and gives the window that has the rest used.
HWY_INLINE uint64_t WindowAfter(const uint8_t*& source, uint64_t bits) {
  source += bits / 8;
  return (Bits::Load(source) | 1) << bits % 8;
}

struct Registers {
  uint64_t windows[kCursors];
  State states[kCursors];  // may stand for others
};

// The cursors in the quick loop's form.
struct Burst {
  Cursor Get(int i) const {
    return {8 * static_cast<uint64_t>(sources[i] - bits.bytes) + BitsUsed(saved.windows[i]),
            codebook.Plain(saved.states[i])};
  }

  void Set(int i, const Cursor& cursor) {
    sources[i] = bits.bytes;
    saved.windows[i] = WindowAfter(sources[i], cursor.position);
    saved.states[i] = cursor.state;
  }

  HWY_NOINLINE Token StepSlowly(int i) {
    Cursor cursor = Get(i);
    const Token token = codebook.StepSlowly(bits, cursor);
    Set(i, cursor);
    return token;
  }

  const Codebook& codebook;
  Bits bits;
  const uint8_t* sources[kCursors];  // where each window's bytes are from
  volatile Registers saved;
  int windows_left;
};

// One side is volatile, so that the compiler does not gather the values into vectors.
template <typename From, typename To>
HWY_INLINE void Copy(const From& from, To& to) {
  FUSENORM_UNROLL
  for (int i = 0; i < kCursors; ++i) {
    to.windows[i] = from.windows[i];
    to.states[i] = from.states[i];
  }
}

void ReadBurst(const Codebook& codebook, const Bits& bits, Cursors& cursors, Tokens tokens) {
  Burst burst = {codebook, bits, {}, {}, kBurst / kStepsPerWindow};
  for (int i = 0; i < kCursors; ++i) burst.Set(i, cursors[i]);
  Registers live;
  Copy(burst.saved, live);
  do {
    FUSENORM_UNROLL
    for (int step = 0; step < kStepsPerWindow; ++step) {
      FUSENORM_UNROLL
      for (int i = 0; i < kCursors; ++i) {
        uint64_t &window = live.windows[i], &state = live.states[i];
        const int64_t place = i * kCursorTokens + step;
        const LookupTable::Entry& entry = codebook.TableOf(state)(window);
        // Without a symbol a step leaves the cursor where it is, so only a window's last need ask.
        if (step == kStepsPerWindow - 1 && HWY_UNLIKELY(entry.bits == 0)) {
          // Values that lived across the call would be kept in memory for the whole loop.
          Copy(live, burst.saved);
          tokens.Set(place, burst.StepSlowly(i));
          Copy(burst.saved, live);
          continue;
        }
        const uint32_t values = static_cast<uint32_t>(window >> entry.other_bits) + entry.offset;
        window <<= entry.bits;
        state = codebook.Plain(state) + entry.advance;
        tokens.Set(place, {values, static_cast<uint8_t>(state)});
      }
    }
    FUSENORM_UNROLL
    for (int i = 0; i < kCursors; ++i)
      live.windows[i] = WindowAfter(burst.sources[i], BitsUsed(live.windows[i]));
    tokens = tokens.From(kStepsPerWindow);
  } while (--burst.windows_left > 0);
  Copy(live, burst.saved);
  for (int i = 0; i < kCursors; ++i) cursors[i] = burst.Get(i);
}

// For each set of up to 8 bits, the places of its ones.
using PlacesOfOnes = std::array<std::array<Head, 8>, 256>;

constexpr PlacesOfOnes MakePlacesOfOnes() {
  PlacesOfOnes table = {};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    for (Head place = 0, count = 0; place < 8; ++place) {
      if ((bits >> place & 1) != 0) table[bits][count++] = place;
    }
  }
  return table;
}

// Highway's CompressStore would do, but under GCC, version 1.0 copies its whole table for each
// call.
int64_t FindHeads(Tokens tokens, int64_t count, Head* heads) {
  alignas(16) static constexpr PlacesOfOnes kPlaces = MakePlacesOfOnes();
  const hn::Full128<Head> d;
  const auto eight = Constant(d, 8);
  const VB one = Constant(DB(), 1);
  auto first = hn::Zero(d);
  Head* to = heads;
  int64_t i = 0;
  for (; i + FUSENORM_VECTOR_BYTES <= count; i += FUSENORM_VECTOR_BYTES) {
    uint8_t bits[8];
    hn::StoreMaskBits(DB(), hn::LoadU(DB(), tokens.reaches + i) == one, bits);
    FUSENORM_UNROLL
    for (int byte = 0; byte < FUSENORM_VECTOR_BYTES / 8; ++byte, first += eight) {
      hn::StoreU(hn::Load(d, kPlaces[bits[byte]].data()) + first, d, to);
      to += __builtin_popcountll(bits[byte]);
    }
  }
  for (; i < count; ++i) {
    *to = static_cast<Head>(i);
    to += tokens.reaches[i] == 1;
  }
  return to - heads;
}

int16_t* Scatter(Tokens tokens, int64_t count, int16_t* block) {
  // A load may be made to wait for the addresses of all the stores before it. So the places of
  // several tokens are found before any is written.
  constexpr int kGroup = 8;
  for (; count >= kGroup; count -= kGroup, tokens = tokens.From(kGroup)) {
    int16_t *firsts[kGroup], *lasts[kGroup];
    const auto* bytes = reinterpret_cast<const uint8_t*>(tokens.values);
    FUSENORM_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      const size_t reach = tokens.reaches[i];
      firsts[i] = block + kZigzag.places[reach - bytes[4 * i + 3]];
      lasts[i] = block + kZigzag.places[reach];
      block += kZigzag.steps[reach];
    }
    FUSENORM_UNROLL
    for (int i = 0; i < kGroup; ++i) {
      const uint32_t values = tokens.values[i];
      *firsts[i] = FirstValueOf(values);
      *lasts[i] = static_cast<int16_t>(values);
    }
  }
  return kEntropyReference.scatter(tokens, count, block);
}

constexpr EntropyKernels kKernels = {&Unstuff, &ReadBurst, &FindHeads, &Scatter};

}  // namespace
}  // namespace fusenorm::internal::jpeg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::jpeg {

const PerTarget<const EntropyKernels*> kEntropyKernels =
    FUSENORM_PER_TARGET(kKernels, &kEntropyReference);

}  // namespace fusenorm::internal::jpeg
#endif
