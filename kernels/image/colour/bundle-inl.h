// A bundle is as many pixels as a vector has bytes, and so fills four vectors. The colour effects
// work on it split: a vector each of red, green, blue and alpha. That spends nothing on alpha, and
// lets a pixel's channels meet without shuffles. Splitting changes the order of the pixels, which
// no colour effect minds, and joining restores it.

#if defined(FUSENORM_KERNELS_IMAGE_COLOUR_BUNDLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_COLOUR_BUNDLE_INL_H_
#undef FUSENORM_KERNELS_IMAGE_COLOUR_BUNDLE_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_COLOUR_BUNDLE_INL_H_
#endif

#include "kernels/simd/bytes-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::colour::HWY_NAMESPACE {

using namespace simd::HWY_NAMESPACE;

inline constexpr int64_t kBundlePixels = FUSENORM_VECTOR_BYTES;
inline constexpr int64_t kBundleBytes = 4 * kBundlePixels;

struct Colours {
  VB red, green, blue;
};

// Bundles that lie end to end.
struct Bundles {
  uint8_t* begin;
  uint8_t* end;
};

// Whether a loop finds the bundles as whole pixels, and whether it leaves them so.
struct Forms {
  bool splits, joins;
};

HWY_INLINE Colours LoadColours(const uint8_t* split) {
  const DB d;
  return {hn::Load(d, split), hn::Load(d, split + kBundlePixels),
          hn::Load(d, split + 2 * kBundlePixels)};
}

HWY_INLINE void StoreColours(const Colours& colours, uint8_t* split) {
  hn::Store(colours.red, DB(), split);
  hn::Store(colours.green, DB(), split + kBundlePixels);
  hn::Store(colours.blue, DB(), split + 2 * kBundlePixels);
}

HWY_INLINE Colours LoadAndSplit(const uint8_t* pixels, VB& alpha) {
  const DB d;
  if constexpr (FUSENORM_HAS_INTERLEAVING) {
    Colours colours;
    hn::LoadInterleaved4(d, pixels, colours.red, colours.green, colours.blue, alpha);
    return colours;
  }
  alignas(16) static constexpr uint8_t kByChannel[16] = {0, 4, 8,  12, 1, 5, 9,  13,
                                                         2, 6, 10, 14, 3, 7, 11, 15};
  VI v[4];
  FUSENORM_UNROLL
  for (int i = 0; i < 4; ++i) {
    v[i] = hn::BitCast(DI(), hn::TableLookupBytes(hn::Load(d, pixels + i * kBundlePixels),
                                                  hn::LoadDup128(d, kByChannel)));
  }
  TransposeInBlocks(v);
  alpha = hn::BitCast(d, v[3]);
  return {hn::BitCast(d, v[0]), hn::BitCast(d, v[1]), hn::BitCast(d, v[2])};
}

HWY_INLINE void JoinAndStore(const Colours& colours, VB alpha, uint8_t* pixels) {
  const DB d;
  const DUW dw;
  if constexpr (FUSENORM_HAS_INTERLEAVING) {
    return hn::StoreInterleaved4(colours.red, colours.green, colours.blue, alpha, d, pixels);
  }
  const VUW red_green[2] = {hn::ZipLower(dw, colours.red, colours.green),
                            hn::ZipUpper(dw, colours.red, colours.green)};
  const VUW blue_alpha[2] = {hn::ZipLower(dw, colours.blue, alpha),
                             hn::ZipUpper(dw, colours.blue, alpha)};
  FUSENORM_UNROLL
  for (int half = 0; half < 2; ++half) {
    uint8_t* to = pixels + 2 * half * kBundlePixels;
    hn::Store(hn::BitCast(d, hn::InterleaveLower(dw, red_green[half], blue_alpha[half])), d, to);
    hn::Store(hn::BitCast(d, hn::InterleaveUpper(dw, red_green[half], blue_alpha[half])), d,
              to + kBundlePixels);
  }
}

// Replaces each bundle's colours by what `recolour` makes of them.
template <typename Recolour>
HWY_INLINE void RecolourBundles(const Recolour& recolour, Bundles bundles, Forms forms) {
  for (uint8_t* at = bundles.begin; at != bundles.end; at += kBundleBytes) {
    uint8_t* const alpha_at = at + 3 * kBundlePixels;
    Colours colours;
    if (forms.splits) {
      VB alpha;
      colours = LoadAndSplit(at, alpha);
      hn::Store(alpha, DB(), alpha_at);
    } else {
      colours = LoadColours(at);
    }
    colours = recolour(colours);
    if (forms.joins) {
      JoinAndStore(colours, hn::Load(DB(), alpha_at), at);
    } else {
      StoreColours(colours, at);
    }
  }
}

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_BUNDLE_INL_H_
