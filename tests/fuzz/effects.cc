// Drives the steps with effects, and draws with effects of any value. Every target must give the
// scalar reference's verdict and bits, and a refused call must write nothing.

#include <cmath>

#include "tests/fuzz/fuzz.h"

namespace fusenorm::fuzz {
namespace {

Range AnyRange(Input& in, double least, double most) {
  const double min = in.Real(least, most);
  return {min, min + in.Real(0, most - least)};
}

int AnyCount(Input& in, int least, int most) { return static_cast<int>(in.Integer(least, most)); }

std::vector<uint8_t> AnyFill(Input& in) {
  return in.ConsumeBytes<uint8_t>(in.Rarely() ? 2 : in.PickValueInArray({0, 1, 3, 4}));
}

template <typename Warping>
Warping WithAnyFilter(Input& in, Warping step) {
  step.filter = in.UpTo(Filter::kNearest);
  step.fill = AnyFill(in);
  return step;
}

Step AnyStep(Input& in) {
  const double p = in.Real(0.7, 1);
  switch (in.Between(0, 13)) {
    case 0:
      return ColorJitter{in.Real(0, 2), in.Real(0, 2), in.Real(0, 2), in.Real(0, 0.5)};
    case 1:
      return Grayscale{in.ConsumeBool() ? 1 : AnyCount(in, 3, 3)};
    case 2:
      return RandomSolarize{in.Real(-9, 300), p};
    case 3:
      return RandomPosterize{AnyCount(in, 0, 8), p};
    case 4:
      return RandomAdjustSharpness{in.Real(0, 3), p};
    case 5: {
      GaussianBlur blur{in.Integer(1, 25) | 1, in.Integer(1, 25) | 1};
      blur.sigma = AnyRange(in, 0.01, 5);
      return blur;
    }
    case 6: {
      RandomRotation rotation{in.Real(0, 400)};
      if (in.ConsumeBool()) rotation.center = Point{in.Real(-9, 60), in.Real(-9, 60)};
      return WithAnyFilter(in, rotation);
    }
    case 7: {
      RandomAffine affine{in.Real(0, 400)};
      affine.translate = {in.Real(0, 1), in.Real(0, 1)};
      affine.scale = AnyRange(in, 1e-6, 3);
      affine.shear_x = AnyRange(in, -89.9, 0);
      affine.shear_y = AnyRange(in, -89.9, 0);
      return WithAnyFilter(in, affine);
    }
    case 8:
      return WithAnyFilter(in, RandAugment{AnyCount(in, 0, 5), AnyCount(in, 0, 30)});
    case 9:
      return WithAnyFilter(in, TrivialAugmentWide{AnyCount(in, 2, 40)});
    case 10:
      return WithAnyFilter(in, AutoAugment{in.UpTo(AutoAugment::Policy::kSvhn)});
    case 11:
      return TimmRandAugment{in.Real(0, 30), AnyCount(in, 0, 4), p,
                             in.Real(0, 9),  in.Real(0, 30),     in.ConsumeBool()};
    case 12:
      return RandomHorizontalFlip{p};
    default:
      return RandomVerticalFlip{p};
  }
}

Effect AnyEffect(Input& in) {
  Effect effect = {
      in.UpTo(EffectKind::kGaussianBlur), {}, in.UpTo(Filter::kNearest), {1, 20, 200, 255}};
  const double scale = in.PickValueInArray({0.5, 2.0, 9.0, 300.0, 1e9});
  const bool is_whole = in.ConsumeBool();
  for (double& value : effect.values) {
    value = in.Real(effect.kind == EffectKind::kAffine ? -scale : 0, scale);
    if (is_whole) value = std::rint(value);
  }
  return effect;
}

void CheckBox(Input& in, const Draw& draw) {
  const Box given = {in.Real(-9, 80), in.Real(-9, 80), in.Real(-9, 80), in.Real(-9, 80)};
  const Box box = draw.BoxToOutput(given);
  if (!given.Check().ok()) {
    FUZZ_CHECK(box.empty() && !box.Check().ok());
    return;
  }
  const double slack = 1e-3;
  FUZZ_CHECK(box.left >= -slack && box.right <= static_cast<double>(draw.window.width) + slack);
  FUZZ_CHECK(box.top >= -slack && box.bottom <= static_cast<double>(draw.window.height) + slack);
}

void FuzzEffects(Input& in) {
  NormalizeOptions options;
  options.dtype = DType::kU8;
  options.layout = in.UpTo(Layout::kNC4HW4);
  if (in.Between(0, 3) == 3) options.fill = AnyFill(in);
  std::vector<Step> steps;
  for (int64_t count = in.Between(0, 3); count > 0; --count) steps.push_back(AnyStep(in));
  const Result<Pipeline> pipeline = Pipeline::Create(steps, options);
  if (!Accepted(pipeline.status())) return;

  const auto format = static_cast<PixelFormat>(in.Between(0, static_cast<int>(PixelFormat::kBGRA)));
  const Size size = {in.Between(1, 40), in.Between(1, 70)};
  Result<Draw> draw = pipeline->Sample(size.height, size.width, {in.ConsumeIntegral<uint8_t>()});
  if (!Accepted(draw.status())) return;
  const size_t drawn = draw->effects.size();
  for (int64_t count = in.Between(0, 2); count > 0; --count) {
    if (!draw->effects.Add(AnyEffect(in))) break;
  }
  if (draw->effects.size() == drawn) CheckBox(in, *draw);

  const Block pixels(size.height * size.width * 4);
  pixels.FillRandom(in.ConsumeIntegral<uint8_t>());
  const ImageView image = {pixels.data(), size.height, size.width, format};
  const size_t bytes = pipeline->OutputBytes(*draw, format);
  Use("scalar");
  const Block expected(bytes);
  const Status verdict = pipeline->Run(image, *draw, expected.buffer());
  FUZZ_CHECK(Accepted(verdict) || expected.Untouched());
  for (const char* target : SupportedTargets()) {
    Use(target);
    const Block actual(bytes);
    FUZZ_CHECK(pipeline->Run(image, *draw, actual.buffer()).code() == verdict.code());
    FUZZ_CHECK(actual == expected);
  }
}

}  // namespace
}  // namespace fusenorm::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fusenorm::fuzz::Input in(data, size);
  fusenorm::fuzz::FuzzEffects(in);
  return 0;
}
