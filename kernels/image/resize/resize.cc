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

bool PickingIsQuicker(const HorizontalJob& job, const PickingPass& picking) {
  if (picking.WorkBytes() > (1 << 20)) return false;
  return picking.picks() <= kBundleTaps || job.axis.SkipsPixels();
}

HorizontalPlan PlanHorizontal(const HorizontalJob& job) {
  const PickingPass picking(job);
  if (PickingIsQuicker(job, picking))
    return {Bundling::kOwn, PickingPass::kBandRows, picking.WorkBytes()};
  return {Bundling::kShared, TransposingPass::kBandRows, TransposingPass::WorkBytes(job)};
}

bool Picks(const HorizontalPass& pass) { return pass.weights.bundling == Bundling::kOwn; }

void StartHorizontal(const HorizontalPass& pass) {
  if (Picks(pass)) PickingPass(pass.job).Start(pass);
}

void FilterHorizontally(const HorizontalPass& pass, const Band& band, Interval columns) {
  Picks(pass) ? PickingPass(pass.job).Run(pass, band, columns)
              : TransposingPass::Run(pass, band, columns);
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
