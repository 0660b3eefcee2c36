#include "effect_steps.h"

#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

namespace fusenorm::python {
namespace {

bool IsTuple(nb::handle value) { return nb::isinstance<nb::tuple>(value); }

// A lone number that stands for a range around a neutral value.
double ToStrength(nb::handle value, const char* name) {
  const double strength = ToDouble(value, name);
  if (strength < 0) RaiseValueError(Mismatch(name, value, "0 or more, or (min, max)"));
  return strength;
}

Range ToRangeAround0(nb::handle value, const char* name) {
  if (IsTuple(value)) return ToRange(value, name);
  const double most = ToStrength(value, name);
  return {-most, most};
}

Range ToFactors(nb::handle value, const char* name) {
  return IsTuple(value) ? ToRange(value, name) : ColorJitter(ToStrength(value, name)).brightness;
}

Range ToSigma(nb::handle value, const char* name) {
  const std::vector<double> ends = ToVector<double>(value, name, ToDouble);
  if (ends.size() != 1 && ends.size() != 2) {
    RaiseValueError(Mismatch(name, value, "a number or (min, max)"));
  }
  return {ends.front(), ends.back()};
}

Point ToPoint(nb::handle value, const char* name) {
  const auto [x, y] = ToArray<2>(value, name, "(x, y)", ToDouble);
  return {x, y};
}

// Along x, and along y.
std::pair<Range, Range> ToShears(nb::handle value, const char* name) {
  if (!IsTuple(value) || nb::len(value) == 2) return {ToRangeAround0(value, name), Range()};
  const auto [min_x, max_x, min_y, max_y] = ToArray<4>(value, name, "1, 2 or 4 numbers", ToDouble);
  return {{min_x, max_x}, {min_y, max_y}};
}

// torchvision's warps also take None, and floats.
std::vector<uint8_t> ToWarpFill(nb::handle value, const char* name) {
  if (value.is_none()) return {};
  return ToVector<uint8_t>(value, name, [&](nb::handle item, const char*) {
    const double level = ToDouble(item, name);
    if (level >= 0 && level <= 255 && level == std::floor(level)) return level;
    RaiseValueError(Mismatch(name, value, "whole pixel values from 0 to 255"));
  });
}

const char* PolicyName(AutoAugment::Policy policy) {
  switch (policy) {
    case AutoAugment::Policy::kImageNet:
      return "imagenet";
    case AutoAugment::Policy::kCifar10:
      return "cifar10";
    case AutoAugment::Policy::kSvhn:
      return "svhn";
  }
  return nullptr;
}

AutoAugment::Policy ToPolicy(nb::handle value, const char* name) {
  return ToEnum(value, name, PolicyName);
}

template <typename Kind>
Step WithChance(const Attributes& from, Kind step) {
  step.p = from.Get("p", ToDouble);
  return step;
}

template <typename Kind>
Step WithWarp(const Attributes& from, Kind step) {
  step.filter = from.Get("interpolation", ToFilter);
  step.fill = from.Get("fill", ToWarpFill);
  return WithChance(from, std::move(step));
}

Step ReadColorJitter(const Attributes& from) {
  ColorJitter step;
  if (from.Has("brightness")) step.brightness = from.Get("brightness", ToFactors);
  if (from.Has("contrast")) step.contrast = from.Get("contrast", ToFactors);
  if (from.Has("saturation")) step.saturation = from.Get("saturation", ToFactors);
  if (from.Has("hue")) step.hue = from.Get("hue", ToRangeAround0);
  return WithChance(from, step);
}

Step ReadGrayscale(const Attributes& from) {
  return WithChance(from, Grayscale(from.Get("num_output_channels", ToInt)));
}

Step ReadRandomSolarize(const Attributes& from) {
  return WithChance(from, RandomSolarize(from.Get("threshold", ToDouble)));
}

Step ReadRandomPosterize(const Attributes& from) {
  return WithChance(from, RandomPosterize(from.Get("bits", ToInt)));
}

Step ReadRandomAdjustSharpness(const Attributes& from) {
  return WithChance(from, RandomAdjustSharpness(from.Get("sharpness_factor", ToDouble)));
}

Step ReadGaussianBlur(const Attributes& from) {
  const Size kernel = from.Get("kernel_size", ToWidthAndHeight);
  GaussianBlur step(kernel.height, kernel.width);
  step.sigma = from.Get("sigma", ToSigma);
  return WithChance(from, step);
}

template <typename Kind>
Kind OfDegrees(const Attributes& from) {
  Kind step(0);
  step.degrees = from.Get("degrees", ToRangeAround0);
  if (from.Has("center")) step.center = from.Get("center", ToPoint);
  return step;
}

Step ReadRandomRotation(const Attributes& from) {
  if (from.Get("expand", ToBool)) {
    RaiseValueError("RandomRotation.expand is True, but must be False: a warp keeps the size");
  }
  return WithWarp(from, OfDegrees<RandomRotation>(from));
}

Step ReadRandomAffine(const Attributes& from) {
  auto step = OfDegrees<RandomAffine>(from);
  if (from.Has("translate")) step.translate = from.Get("translate", ToPoint);
  if (from.Has("scale")) step.scale = from.Get("scale", ToRange);
  if (from.Has("shear")) std::tie(step.shear_x, step.shear_y) = from.Get("shear", ToShears);
  step.rounds_as_v1 = from.Get("rounds_as_v1", ToBool);
  return WithWarp(from, step);
}

Step ReadRandAugment(const Attributes& from) {
  RandAugment step;
  step.num_ops = from.Get("num_ops", ToInt);
  step.magnitude = from.Get("magnitude", ToInt);
  step.num_magnitude_bins = from.Get("num_magnitude_bins", ToInt);
  return WithWarp(from, step);
}

Step ReadTrivialAugmentWide(const Attributes& from) {
  return WithWarp(from, TrivialAugmentWide{from.Get("num_magnitude_bins", ToInt)});
}

Step ReadAutoAugment(const Attributes& from) {
  return WithWarp(from, AutoAugment{from.Get("policy", ToPolicy)});
}

Step ReadTimmRandAugment(const Attributes& from) {
  TimmRandAugment step;
  step.magnitude = from.Get("magnitude", ToDouble);
  step.num_layers = from.Get("num_layers", ToInt);
  step.op_probability = from.Get("op_probability", ToDouble);
  step.magnitude_std = from.Get("magnitude_std", ToDouble);
  step.magnitude_max = from.Get("magnitude_max", ToDouble);
  step.increasing = from.Get("increasing", ToBool);
  step.translate_pct = from.Get("translate_pct", ToDouble);
  step.filter = from.Get("interpolation", ToFilterOrRandom);
  step.fill = from.Get("fill", ToWarpFill);
  return WithChance(from, step);
}

}  // namespace

Step ToEffectStep(nb::handle kind, const Attributes& from) {
  const auto read =
      ToChoice<StepReader::second_type>(kind, "step",
                                        {{"ColorJitter", ReadColorJitter},
                                         {"Grayscale", ReadGrayscale},
                                         {"RandomGrayscale", ReadByChance<RandomGrayscale>},
                                         {"RandomSolarize", ReadRandomSolarize},
                                         {"RandomPosterize", ReadRandomPosterize},
                                         {"RandomInvert", ReadByChance<RandomInvert>},
                                         {"RandomAutocontrast", ReadByChance<RandomAutocontrast>},
                                         {"RandomEqualize", ReadByChance<RandomEqualize>},
                                         {"RandomAdjustSharpness", ReadRandomAdjustSharpness},
                                         {"GaussianBlur", ReadGaussianBlur},
                                         {"RandomRotation", ReadRandomRotation},
                                         {"RandomAffine", ReadRandomAffine},
                                         {"RandAugment", ReadRandAugment},
                                         {"TrivialAugmentWide", ReadTrivialAugmentWide},
                                         {"AutoAugment", ReadAutoAugment},
                                         {"TimmRandAugment", ReadTimmRandAugment}});
  return read(from);
}

}  // namespace fusenorm::python
