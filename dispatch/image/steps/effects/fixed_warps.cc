#include "dispatch/image/steps/effects/fixed_warps.h"

#include <cmath>

namespace fusenorm::internal::image {
namespace {

constexpr double kRadiansPerDegree = 3.14159265358979323846 / 180;

// torchvision draws even a fixed value as a float32.
double AsDrawn(double value) { return static_cast<float>(value); }

// A float32 cannot hold a vast angle's degrees, so its whole turns are dropped first.
double DrawnAngle(double degrees) {
  return AsDrawn(std::fabs(degrees) < 0x1p24 ? degrees : std::fmod(degrees, 360));
}

}  // namespace

Matrix FixedRotation(double degrees) {
  const double rest = std::fmod(DrawnAngle(degrees), 360);
  const Trigonometry turn = OfRadians(-(rest < 0 ? rest + 360 : rest) * kRadiansPerDegree);
  const double sine = RoundTo15Decimals(turn.sine), cosine = RoundTo15Decimals(turn.cosine);
  return {cosine, sine, 0, -sine, cosine, 0};
}

FixedAffine::FixedAffine(const RandomAffine& step) : is_v1_(step.rounds_as_v1) {
  const double angle = DrawnAngle(step.degrees.min) * kRadiansPerDegree;
  const double lean_y = AsDrawn(step.shear_y.min) * kRadiansPerDegree;
  const double slope = OfRadians(AsDrawn(step.shear_x.min) * kRadiansPerDegree).tangent;
  const double lean_cosine = OfRadians(lean_y).cosine, scale = AsDrawn(step.scale.min);
  const Trigonometry turn = OfRadians(angle), leaning_turn = OfRadians(angle - lean_y);
  const auto sheared = [&](double term) {
    return is_v1_ ? term * slope / lean_cosine : term / lean_cosine * slope;
  };
  a_ = (turn.cosine - sheared(leaning_turn.sine)) / scale;
  b_ = (sheared(leaning_turn.cosine) + turn.sine) / scale;
  d_ = -(leaning_turn.sine / lean_cosine) / scale;
  e_ = leaning_turn.cosine / lean_cosine / scale;
}

Matrix FixedAffine::About(Point centre, Point shift) const {
  const Point to = {centre.x + shift.x, centre.y + shift.y};
  if (is_v1_) return Pinned(a_, b_, d_, e_, centre, to);
  return {a_, b_, centre.x - a_ * to.x - b_ * to.y, d_, e_, centre.y - d_ * to.x - e_ * to.y};
}

}  // namespace fusenorm::internal::image
