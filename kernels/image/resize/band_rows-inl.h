// Makes the rows of a band safe to load from.

#if defined(FUSENORM_KERNELS_IMAGE_RESIZE_BAND_ROWS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_RESIZE_BAND_ROWS_INL_H_
#undef FUSENORM_KERNELS_IMAGE_RESIZE_BAND_ROWS_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_RESIZE_BAND_ROWS_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "kernels/image/pixels.h"
#include "kernels/image/resize/resize.h"
#include "kernels/simd/vectors-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

// Where to prefetch while loading from a band's rows: further along them, and from their ends on in
// the next band. The hardware follows few of so many rows by itself.
class PrefetchLead {
 public:
  HWY_INLINE PrefetchLead(const HorizontalPass& pass, const Band& band, int64_t band_rows)
      : lead_(std::min(kBytesUnderWay / band_rows, pass.row_bytes)),
        turn_(pass.row_bytes - lead_),
        to_next_band_(band.ahead - turn_) {}

  HWY_INLINE int64_t From(int64_t offset) const {
    return offset + (offset < turn_ ? lead_ : to_next_band_);
  }

 private:
  // Enough to hide the time that memory takes, and little enough to stay in the first-level cache.
  static constexpr int64_t kBytesUnderWay = 8192;

  int64_t lead_;
  int64_t turn_;
  int64_t to_next_band_;
};

// For loads of kLoadBytes. Rows that are shorter are copied.
template <int kLoadBytes>
struct LoadableRows {
  static int64_t LastOffset(int64_t row_bytes) {
    return std::max<int64_t>(row_bytes - kLoadBytes, 0);
  }

  HWY_INLINE LoadableRows(const Band& band, int count, int64_t row_bytes) : rows(band.rows) {
    if (HWY_LIKELY(row_bytes >= kLoadBytes)) return;
    for (int row = 0; row < count; ++row) {
      std::memset(copies[row], 0, kLoadBytes);
      std::memcpy(copies[row], band.rows[row], static_cast<size_t>(row_bytes));
      copy_starts[row] = copies[row];
    }
    rows = copy_starts;
  }

  const uint8_t* const* rows;
  const uint8_t* copy_starts[Band::kMostRows];
  uint8_t copies[Band::kMostRows][kLoadBytes];
};

}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_RESIZE_BAND_ROWS_INL_H_
