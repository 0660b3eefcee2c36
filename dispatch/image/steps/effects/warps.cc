// RandomRotation, and the more general RandomAffine.

#include <cmath>

#include "dispatch/image/steps/effects/fixed_warps.h"
#include "dispatch/image/steps/recipe_builder.h"

namespace fusenorm::internal::image {
namespace {

Status CheckRotation(Range degrees, std::optional<Point> centre) {
  FUSENORM_RETURN_IF_ERROR(CheckRange("degrees", degrees, std::isfinite(degrees.max - degrees.min),
                                      "finite, with min <= max"));
  constexpr auto kFarthest = static_cast<double>(kMaxResizedSide);
  if (!centre || (std::fabs(centre->x) <= kFarthest && std::fabs(centre->y) <= kFarthest))
    return {};
  return Invalid("center is (%g, %g); expected each within %g of 0", centre->x, centre->y,
                 kFarthest);
}

// Nearer to a right angle, or further from a scale of 1, rounding could leave a matrix no inverse.
Status CheckShear(const char* name, Range shear) {
  return CheckRange(name, shear, shear.min >= -89.9 && shear.max <= 89.9,
                    "-89.9 <= min <= max <= 89.9");
}

Status CheckScale(Range scale) {
  return CheckRange("scale", scale, scale.min >= 1e-6 && scale.max <= 1e6,
                    "1e-6 <= min <= max <= 1e6");
}

bool Varies(Range range) { return range.min < range.max; }

struct AffineSampling {
  void operator()(Sampler& sampler) const {
    RandomStream random = sampler.Stream(StreamKind::kRandomAffine);
    if (!random.Chance(p)) return;
    const auto shift = [&](double share, int64_t length) {
      const double most = share * static_cast<double>(length);
      return std::rint(random.Uniform({-most, most}));
    };
    const double angle = random.Uniform(degrees);
    const double right = shift(translate.x, sampler.size().width);
    const double down = shift(translate.y, sampler.size().height);
    const Point pivot = centre.value_or(CentreOf(sampler.size()));
    if (fixed) return sampler.AddWarp(warp, fixed->About(pivot, {right, down}));
    const double factor = random.Uniform(scale);
    const SineAndCosine lean_x = OfDegrees(random.Uniform(shear_x));
    const double lean_y = random.Uniform(shear_y);

    // The image is sheared along x, then along y, and turned. That has determinant 1, so it is
    // undone by swapping a with e, and negating b and d.
    const SineAndCosine turn = OfDegrees(angle), leaning_turn = OfDegrees(angle - lean_y);
    const double a = leaning_turn.cosine / OfDegrees(lean_y).cosine;
    const double d = leaning_turn.sine / OfDegrees(lean_y).cosine;
    const double slope = lean_x.sine / lean_x.cosine;
    const double b = -a * slope - turn.sine, e = -d * slope + turn.cosine;
    sampler.AddWarp(warp, Pinned(e / factor, -b / factor, -d / factor, a / factor, pivot,
                                 {pivot.x + right, pivot.y + down}));
  }

  Range degrees;
  Point translate;
  Range scale;
  Range shear_x;
  Range shear_y;
  std::optional<Point> centre;
  Effect warp;
  double p;
  std::optional<FixedAffine> fixed;  // if only the shift is left to chance
};

}  // namespace

Status AddStep(const RandomRotation& step, RecipeBuilder& builder) {
  builder.SetName("RandomRotation");
  FUSENORM_RETURN_IF_ERROR(CheckRotation(step.degrees, step.center));
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(1, step.p, Varies(step.degrees)));
  const Result<Effect> warp = builder.DeclareWarp(step.filter, step.fill);
  if (!warp.ok()) return warp.status();
  const auto fixed =
      Varies(step.degrees) ? std::nullopt : std::optional(FixedRotation(step.degrees.min));
  return builder.OnSample([degrees = step.degrees, centre = step.center, p = step.p, warp = *warp,
                           fixed](Sampler& sampler) {
    RandomStream random = sampler.Stream(StreamKind::kRandomRotation);
    if (!random.Chance(p)) return;
    const Point pivot = centre.value_or(CentreOf(sampler.size()));
    if (!fixed) return sampler.AddWarp(warp, Rotation(random.Uniform(degrees), pivot));
    const auto [a, b, c, d, e, f] = *fixed;
    sampler.AddWarp(warp, Pinned(a, b, d, e, pivot, pivot));
  });
}

Status AddStep(const RandomAffine& step, RecipeBuilder& builder) {
  builder.SetName("RandomAffine");
  FUSENORM_RETURN_IF_ERROR(CheckRotation(step.degrees, step.center));
  FUSENORM_RETURN_IF_ERROR(CheckShare("translate x", step.translate.x));
  FUSENORM_RETURN_IF_ERROR(CheckShare("translate y", step.translate.y));
  FUSENORM_RETURN_IF_ERROR(CheckScale(step.scale));
  FUSENORM_RETURN_IF_ERROR(CheckShear("shear x", step.shear_x));
  FUSENORM_RETURN_IF_ERROR(CheckShear("shear y", step.shear_y));
  const bool varies =
      Varies(step.degrees) || Varies(step.scale) || Varies(step.shear_x) || Varies(step.shear_y);
  const bool shifts = step.translate.x > 0 || step.translate.y > 0;
  FUSENORM_RETURN_IF_ERROR(builder.DeclareEffects(1, step.p, varies || shifts));
  const Result<Effect> warp = builder.DeclareWarp(step.filter, step.fill);
  if (!warp.ok()) return warp.status();
  return builder.OnSample(AffineSampling{step.degrees, step.translate, step.scale, step.shear_x,
                                         step.shear_y, step.center, *warp, step.p,
                                         varies ? std::nullopt : std::optional(FixedAffine(step))});
}

}  // namespace fusenorm::internal::image
