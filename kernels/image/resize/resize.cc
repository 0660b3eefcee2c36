// The resize's kernels for each target, and the choice between the two horizontal passes.

// GCC's partial redundancy elimination keeps each sum twice, under two types, and copies it at
// every tap. Before GCC 12, turning it off would also undo -ffp-contract=off.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC optimize("no-tree-pre")
#endif

#include "kernels/image/resize/resize.h"

#define FUSENORM_USES_BYTE_DOTS
#include "kernels/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/resize/resize.cc"
#include <hwy/foreach_target.h>

#include "kernels/image/resize/picking-inl.h"
#include "kernels/image/resize/transposing-inl.h"
#include "kernels/image/resize/vertical-inl.h"
#include "kernels/image/resize/weights-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::HWY_NAMESPACE {
namespace {

// Picking pays for a load and a shuffle with every multiply. Transposing pays once for each source
// pixel, used or not, and once for each output pixel. The limits are where their times were seen to
// cross, over scales from 0.7 to 18.
bool PickingIsQuicker(const HorizontalJob& job, const HorizontalPlan& picking) {
  // The picks are read again for every band, so they must stay in the second-level cache.
  if (picking.work_bytes > (1 << 19)) return false;
  if (job.axis.stretch == 1 && static_cast<double>(picking.picks) * 1.5 <= job.Spacing())
    return true;
  if (picking.picks > DivideUp(job.axis.MostTaps(), kBundleTaps)) return false;
  if (FUSENORM_HAS_BYTE_DOTS || kBlocks == 1) return picking.picks <= 8;
  // Here a pick takes a load for each block. Grey transposes least well.
  if (job.channels == 1) return picking.picks <= (picking.loads_once ? 8 : 16 / kBlocks);
  return picking.picks <= 4 / kBlocks;
}

HorizontalPlan PlanHorizontal(const HorizontalJob& job) {
  const HorizontalPlan picking = PickingPass::Plan(job);
  return PickingIsQuicker(job, picking) ? picking : TransposingPass::Plan(job);
}

void StartHorizontal(const HorizontalPass& pass) {
  if (pass.plan.picks > 0) PickingPass::Start(pass);
}

template <class Sum>
void FilterHorizontallyWith(const HorizontalPass& pass, const Band& band, Interval columns) {
  pass.plan.picks > 0 ? PickingPass::Run<Sum>(pass, band, columns)
                      : TransposingPass::Run<Sum>(pass, band, columns);
}

void FilterHorizontally(const HorizontalPass& pass, const Band& band, Interval columns) {
  if (TakesShortSums(pass.job.axis)) return FilterHorizontallyWith<ShortSum>(pass, band, columns);
  FilterHorizontallyWith<LongSum>(pass, band, columns);
}

void FilterVertically(const WeightTable& weights, Interval rows, const Ring& ring, int64_t values,
                      uint8_t* to, int64_t stride) {
  if (TakesShortSums(weights.axis))
    return FilterVerticallyWith<ShortSum>(weights, rows, ring, values, to, stride);
  FilterVerticallyWith<LongSum>(weights, rows, ring, values, to, stride);
}

constexpr ResizeKernels kKernels = {kWeightFormat,    &FillWeights,        &PlanHorizontal,
                                    &StartHorizontal, &FilterHorizontally, &FilterVertically};

}  // namespace
}  // namespace fusenorm::internal::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#if HWY_ONCE
namespace fusenorm::internal::image {

const PerTarget<const ResizeKernels*> kResizeKernels =
    FUSENORM_PER_TARGET(kKernels, &kResizeReference);

}  // namespace fusenorm::internal::image
#endif
