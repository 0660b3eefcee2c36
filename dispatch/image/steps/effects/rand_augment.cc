// RandAugment, and TrivialAugmentWide, which takes one operation at a random magnitude.

#include "dispatch/image/steps/effects/operations.h"
#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

Operation AnyOperation(RandomStream& random) {
  return static_cast<Operation>(random.UpTo(static_cast<int64_t>(Operation::kEqualize)));
}

}  // namespace

Status AddStep(const RandAugment& step, RecipeBuilder& builder) {
  builder.SetName("RandAugment");
  const int count = step.num_ops, bin = step.magnitude, bins = step.num_magnitude_bins;
  FUSENORM_RETURN_IF_ERROR(CheckLength("num_ops", count, 0));
  FUSENORM_RETURN_IF_ERROR(CheckLength("num_magnitude_bins", bins, 2));
  if (bin < 0 || bin >= bins) return Invalid("magnitude is %d; expected 0 to %d", bin, bins - 1);
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(count, step.p, count > 0));
  const Result<Effect> warp = builder.DeclareWarp(step.filter, step.fill);
  if (!warp.ok()) return warp.status();
  return builder.OnSample([count, bin, bins, p = step.p, warp = *warp](Sampler& sampler) {
    RandomStream random = sampler.Stream(StreamKind::kRandAugment);
    if (!random.Chance(p)) return;
    for (int i = 0; i < count; ++i) {
      const Operation operation = AnyOperation(random);
      Apply(operation, {bin, bins, random.Sign()}, UsualStrongest(sampler.size()), warp, sampler);
    }
  });
}

Status AddStep(const TrivialAugmentWide& step, RecipeBuilder& builder) {
  builder.SetName("TrivialAugmentWide");
  FUSENORM_RETURN_IF_ERROR(CheckLength("num_magnitude_bins", step.num_magnitude_bins, 2));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(1, step.p, true));
  const Result<Effect> warp = builder.DeclareWarp(step.filter, step.fill);
  if (!warp.ok()) return warp.status();
  return builder.OnSample(
      [bins = step.num_magnitude_bins, p = step.p, warp = *warp](Sampler& sampler) {
        constexpr Strongest kWide = {0.99, {32, 32}, 135, 0.99, 6};
        RandomStream random = sampler.Stream(StreamKind::kTrivialAugmentWide);
        if (!random.Chance(p)) return;
        const Operation operation = AnyOperation(random);
        const int64_t bin = random.UpTo(bins - 1);
        Apply(operation, {bin, bins, random.Sign()}, kWide, warp, sampler);
      });
}

}  // namespace fusenorm::internal::image
