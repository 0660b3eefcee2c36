// Puts elements end to end that lie backwards, or a few bytes apart. Each 16 bytes of the result
// are shuffled together from up to four loads.

#if defined(FUSENORM_KERNELS_IMAGE_SOURCES_PACK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_SOURCES_PACK_INL_H_
#undef FUSENORM_KERNELS_IMAGE_SOURCES_PACK_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_SOURCES_PACK_INL_H_
#endif

#include <algorithm>
#include <cstdlib>

#include "kernels/image/sources/sources.h"
#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Both rows are taken in the order of the source's addresses, so `to_step` may be negative.
template <int kLoads>
void PackBlocks(const uint8_t* shuffles, const uint8_t* from, int64_t from_step, int64_t blocks,
                uint8_t* to, int64_t to_step) {
  const hn::Full128<uint8_t> d;
  hn::Vec128<uint8_t> picks[kLoads];
  FUSENORM_UNROLL
  for (int i = 0; i < kLoads; ++i) picks[i] = hn::LoadU(d, shuffles + 16 * i);
#pragma GCC unroll 4
  for (int64_t block = 0; block < blocks; ++block) {
    auto bytes = hn::Zero(d);
    FUSENORM_UNROLL
    for (int i = 0; i < kLoads; ++i)
      bytes |= hn::TableLookupBytesOr0(hn::LoadU(d, from + block * from_step + 16 * i), picks[i]);
    hn::StoreU(bytes, d, to + block * to_step);
  }
}

inline void Pack(const uint8_t* from, int64_t row_stride, int64_t rows, Elements elements,
                 RowsOut to) {
  const int64_t packed = elements.packed_bytes(), apart = std::abs(elements.stride);
  const int64_t per_block = 16 / packed, step = per_block * apart;
  const int64_t loads = ((per_block - 1) * apart + elements.bytes + 15) / 16;
  // No load may pass the row's last byte.
  const int64_t spare = (elements.count - 1) * apart + elements.bytes - 16 * loads;
  if (apart == 0 || loads > 4 || spare < 0)
    return kSourceReference.pack(from, row_stride, rows, elements, to);

  const bool is_backwards = elements.stride < 0;
  uint8_t shuffles[4 * 16];
  std::fill_n(shuffles, sizeof shuffles, 0x80);
  for (int64_t i = 0; i < per_block; ++i) {
    for (int64_t byte = 0; byte < elements.bytes; ++byte) {
      const int64_t source = (is_backwards ? per_block - 1 - i : i) * apart + byte;
      shuffles[source / 16 * 16 + i * packed + byte] = static_cast<uint8_t>(source % 16);
    }
  }
  constexpr decltype(&PackBlocks<1>) kByLoads[] = {&PackBlocks<1>, &PackBlocks<2>, &PackBlocks<3>,
                                                   &PackBlocks<4>};
  const int64_t blocks = std::min(spare / step + 1, elements.count / per_block);
  const int64_t lowest = is_backwards ? (elements.count - 1) * elements.stride : 0;
  for (int64_t y = 0; y < rows; ++y) {
    kByLoads[loads - 1](shuffles, from + y * row_stride + lowest, step, blocks,
                        to.Row(y) + (is_backwards ? elements.count * packed - 16 : 0),
                        is_backwards ? -16 : 16);
  }

  const Elements rest = {elements.bytes, elements.stride, elements.count - blocks * per_block};
  if (rest.count == 0) return;
  const int64_t first = is_backwards ? 0 : blocks * per_block;
  kSourceReference.pack(from + first * elements.stride, row_stride, rows, rest,
                        {to.first + first * packed, to.stride});
}

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_SOURCES_PACK_INL_H_
