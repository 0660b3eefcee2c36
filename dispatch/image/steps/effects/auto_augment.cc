// The policies are those of Cubuk et al., "AutoAugment" (2019), as torchvision has them.

#include "dispatch/image/steps/effects/operations.h"
#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

using Op = Operation;

struct Choice {
  Operation operation;
  double probability;
  int bin;  // of 10
};

struct SubPolicy {
  Choice first;
  Choice second;
};

constexpr SubPolicy kImageNet[] = {
    {{Op::kPosterize, 0.4, 8}, {Op::kRotate, 0.6, 9}},
    {{Op::kSolarize, 0.6, 5}, {Op::kAutoContrast, 0.6, 0}},
    {{Op::kEqualize, 0.8, 0}, {Op::kEqualize, 0.6, 0}},
    {{Op::kPosterize, 0.6, 7}, {Op::kPosterize, 0.6, 6}},
    {{Op::kEqualize, 0.4, 0}, {Op::kSolarize, 0.2, 4}},
    {{Op::kEqualize, 0.4, 0}, {Op::kRotate, 0.8, 8}},
    {{Op::kSolarize, 0.6, 3}, {Op::kEqualize, 0.6, 0}},
    {{Op::kPosterize, 0.8, 5}, {Op::kEqualize, 1, 0}},
    {{Op::kRotate, 0.2, 3}, {Op::kSolarize, 0.6, 8}},
    {{Op::kEqualize, 0.6, 0}, {Op::kPosterize, 0.4, 6}},
    {{Op::kRotate, 0.8, 8}, {Op::kColor, 0.4, 0}},
    {{Op::kRotate, 0.4, 9}, {Op::kEqualize, 0.6, 0}},
    {{Op::kEqualize, 0, 0}, {Op::kEqualize, 0.8, 0}},
    {{Op::kInvert, 0.6, 0}, {Op::kEqualize, 1, 0}},
    {{Op::kColor, 0.6, 4}, {Op::kContrast, 1, 8}},
    {{Op::kRotate, 0.8, 8}, {Op::kColor, 1, 2}},
    {{Op::kColor, 0.8, 8}, {Op::kSolarize, 0.8, 7}},
    {{Op::kSharpness, 0.4, 7}, {Op::kInvert, 0.6, 0}},
    {{Op::kShearX, 0.6, 5}, {Op::kEqualize, 1, 0}},
    {{Op::kColor, 0.4, 0}, {Op::kEqualize, 0.6, 0}},
    {{Op::kEqualize, 0.4, 0}, {Op::kSolarize, 0.2, 4}},
    {{Op::kSolarize, 0.6, 5}, {Op::kAutoContrast, 0.6, 0}},
    {{Op::kInvert, 0.6, 0}, {Op::kEqualize, 1, 0}},
    {{Op::kColor, 0.6, 4}, {Op::kContrast, 1, 8}},
    {{Op::kEqualize, 0.8, 0}, {Op::kEqualize, 0.6, 0}},
};

constexpr SubPolicy kCifar10[] = {
    {{Op::kInvert, 0.1, 0}, {Op::kContrast, 0.2, 6}},
    {{Op::kRotate, 0.7, 2}, {Op::kTranslateX, 0.3, 9}},
    {{Op::kSharpness, 0.8, 1}, {Op::kSharpness, 0.9, 3}},
    {{Op::kShearY, 0.5, 8}, {Op::kTranslateY, 0.7, 9}},
    {{Op::kAutoContrast, 0.5, 0}, {Op::kEqualize, 0.9, 0}},
    {{Op::kShearY, 0.2, 7}, {Op::kPosterize, 0.3, 7}},
    {{Op::kColor, 0.4, 3}, {Op::kBrightness, 0.6, 7}},
    {{Op::kSharpness, 0.3, 9}, {Op::kBrightness, 0.7, 9}},
    {{Op::kEqualize, 0.6, 0}, {Op::kEqualize, 0.5, 0}},
    {{Op::kContrast, 0.6, 7}, {Op::kSharpness, 0.6, 5}},
    {{Op::kColor, 0.7, 7}, {Op::kTranslateX, 0.5, 8}},
    {{Op::kEqualize, 0.3, 0}, {Op::kAutoContrast, 0.4, 0}},
    {{Op::kTranslateY, 0.4, 3}, {Op::kSharpness, 0.2, 6}},
    {{Op::kBrightness, 0.9, 6}, {Op::kColor, 0.2, 8}},
    {{Op::kSolarize, 0.5, 2}, {Op::kInvert, 0, 0}},
    {{Op::kEqualize, 0.2, 0}, {Op::kAutoContrast, 0.6, 0}},
    {{Op::kEqualize, 0.2, 0}, {Op::kEqualize, 0.6, 0}},
    {{Op::kColor, 0.9, 9}, {Op::kEqualize, 0.6, 0}},
    {{Op::kAutoContrast, 0.8, 0}, {Op::kSolarize, 0.2, 8}},
    {{Op::kBrightness, 0.1, 3}, {Op::kColor, 0.7, 0}},
    {{Op::kSolarize, 0.4, 5}, {Op::kAutoContrast, 0.9, 0}},
    {{Op::kTranslateY, 0.9, 9}, {Op::kTranslateY, 0.7, 9}},
    {{Op::kAutoContrast, 0.9, 0}, {Op::kSolarize, 0.8, 3}},
    {{Op::kEqualize, 0.8, 0}, {Op::kInvert, 0.1, 0}},
    {{Op::kTranslateY, 0.7, 9}, {Op::kAutoContrast, 0.9, 0}},
};

constexpr SubPolicy kSvhn[] = {
    {{Op::kShearX, 0.9, 4}, {Op::kInvert, 0.2, 0}},
    {{Op::kShearY, 0.9, 8}, {Op::kInvert, 0.7, 0}},
    {{Op::kEqualize, 0.6, 0}, {Op::kSolarize, 0.6, 6}},
    {{Op::kInvert, 0.9, 0}, {Op::kEqualize, 0.6, 0}},
    {{Op::kEqualize, 0.6, 0}, {Op::kRotate, 0.9, 3}},
    {{Op::kShearX, 0.9, 4}, {Op::kAutoContrast, 0.8, 0}},
    {{Op::kShearY, 0.9, 8}, {Op::kInvert, 0.4, 0}},
    {{Op::kShearY, 0.9, 5}, {Op::kSolarize, 0.2, 6}},
    {{Op::kInvert, 0.9, 0}, {Op::kAutoContrast, 0.8, 0}},
    {{Op::kEqualize, 0.6, 0}, {Op::kRotate, 0.9, 3}},
    {{Op::kShearX, 0.9, 4}, {Op::kSolarize, 0.3, 3}},
    {{Op::kShearY, 0.8, 8}, {Op::kInvert, 0.7, 0}},
    {{Op::kEqualize, 0.9, 0}, {Op::kTranslateY, 0.6, 6}},
    {{Op::kInvert, 0.9, 0}, {Op::kEqualize, 0.6, 0}},
    {{Op::kContrast, 0.3, 3}, {Op::kRotate, 0.8, 4}},
    {{Op::kInvert, 0.8, 0}, {Op::kTranslateY, 0, 2}},
    {{Op::kShearY, 0.7, 6}, {Op::kSolarize, 0.4, 8}},
    {{Op::kInvert, 0.6, 0}, {Op::kRotate, 0.8, 4}},
    {{Op::kShearY, 0.3, 7}, {Op::kTranslateX, 0.9, 3}},
    {{Op::kShearX, 0.1, 6}, {Op::kInvert, 0.6, 0}},
    {{Op::kSolarize, 0.7, 2}, {Op::kTranslateY, 0.6, 7}},
    {{Op::kShearY, 0.8, 4}, {Op::kInvert, 0.8, 0}},
    {{Op::kShearX, 0.7, 9}, {Op::kTranslateY, 0.8, 3}},
    {{Op::kShearY, 0.8, 5}, {Op::kAutoContrast, 0.7, 0}},
    {{Op::kShearX, 0.7, 2}, {Op::kInvert, 0.1, 0}},
};

// Empty for a number that is no policy.
Span<const SubPolicy> SubPoliciesOf(AutoAugment::Policy policy) {
  switch (policy) {
    case AutoAugment::Policy::kImageNet:
      return kImageNet;
    case AutoAugment::Policy::kCifar10:
      return kCifar10;
    case AutoAugment::Policy::kSvhn:
      return kSvhn;
  }
  return {};
}

}  // namespace

Status AddStep(const AutoAugment& step, RecipeBuilder& builder) {
  builder.SetName("AutoAugment");
  const Span<const SubPolicy> policy = SubPoliciesOf(step.policy);
  if (policy.empty())
    return Invalid("policy is %d; expected kImageNet, kCifar10 or kSvhn",
                   static_cast<int>(step.policy));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(2, step.p, true));
  const Result<Effect> warp = builder.DeclareWarp(step.filter, step.fill);
  if (!warp.ok()) return warp.status();
  return builder.OnSample([policy, p = step.p, warp = *warp](Sampler& sampler) {
    RandomStream random = sampler.Stream(StreamKind::kAutoAugment);
    if (!random.Chance(p)) return;
    const SubPolicy& chosen = policy.data()[random.UpTo(static_cast<int64_t>(policy.size()) - 1)];
    for (const Choice& choice : {chosen.first, chosen.second}) {
      const bool acts = random.Chance(choice.probability);
      const double sign = random.Sign();
      if (acts)
        Apply(choice.operation, {choice.bin, 10, sign}, UsualStrongest(sampler.size()), warp,
              sampler);
    }
  });
}

}  // namespace fusenorm::internal::image
