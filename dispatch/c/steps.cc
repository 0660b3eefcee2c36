#include "dispatch/c/steps.h"

#include <algorithm>

#include "kernels/numbers.h"

namespace fusenorm::internal::c {
namespace {

// The kinds of c.h as a type, so that the compiler checks each switch for all of them.
using StepKind = decltype(FUSENORM_RESIZE);

Result<StepKind> KindOf(int32_t kind) {
  if (kind >= FUSENORM_RESIZE && kind <= FUSENORM_RESIZE_TO_AREA)
    return static_cast<StepKind>(kind);
  return Invalid("kind is %d; expected one from FUSENORM_RESIZE to FUSENORM_RESIZE_TO_AREA", kind);
}

std::optional<int64_t> UnlessZero(int64_t value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

template <typename Kind>
Kind Resizing(Kind step, const fusenorm_step& from) {
  step.filter = static_cast<Filter>(from.filter);
  step.antialias = from.antialias != 0;
  return step;
}

template <typename Kind>
Kind WithRanges(Kind step, const fusenorm_step& from) {
  step.scale = {from.scale[0], from.scale[1]};
  step.ratio = {from.ratio[0], from.ratio[1]};
  return step;
}

template <typename Kind>
Kind WithFill(Kind step, const fusenorm_step& from, int channels) {
  step.fill.assign(from.fill, from.fill + channels);
  return step;
}

template <typename Kind>
Kind Warping(Kind step, const fusenorm_step& from, int channels) {
  step.filter = static_cast<Filter>(from.filter);
  step.p = from.p;
  return WithFill(step, from, channels);
}

Resize ResizeOf(const fusenorm_step& from) {
  Resize step = Resizing(Resize(from.height, from.width), from);
  step.short_side = UnlessZero(from.short_side);
  step.max_size = UnlessZero(from.max_size);
  if (from.height == 0 && from.width == 0) step.size.reset();
  step.rounding = static_cast<Rounding>(from.rounding);
  return step;
}

template <typename Kind>
void TakeRanges(const Kind& step, fusenorm_step& to) {
  to.scale[0] = step.scale.min;
  to.scale[1] = step.scale.max;
  to.ratio[0] = step.ratio.min;
  to.ratio[1] = step.ratio.max;
}

template <typename Kind>
void TakeFilter(const Kind& step, fusenorm_step& to) {
  to.filter = static_cast<int32_t>(step.filter);
  to.antialias = step.antialias;
}

template <typename Kind>
void TakeWarp(const Kind& step, fusenorm_step& to) {
  to.filter = static_cast<int32_t>(step.filter);
  to.p = step.p;
}

// Those of C++, as far as they are not zero.
void SetDefaults(StepKind kind, fusenorm_step& step) {
  step.kind = kind;
  switch (kind) {
    case FUSENORM_RESIZE:
      return TakeFilter(Resize(1), step);
    case FUSENORM_RESIZE_TO_AREA:
      return TakeFilter(ResizeToArea(1, 1, 1), step);
    case FUSENORM_CENTER_CROP:
    case FUSENORM_RANDOM_CROP:
      return;
    case FUSENORM_LETTERBOX: {
      const Letterbox box(1);
      step.enlarge = box.enlarge;
      step.center = box.center;
      std::fill_n(step.fill, 4, box.fill[0]);
      return TakeFilter(box, step);
    }
    case FUSENORM_RANDOM_RESIZED_CROP:
      TakeRanges(RandomResizedCrop(1), step);
      return TakeFilter(RandomResizedCrop(1), step);
    case FUSENORM_RANDOM_HORIZONTAL_FLIP:
    case FUSENORM_RANDOM_VERTICAL_FLIP:
      step.p = RandomHorizontalFlip().p;
      return;
    case FUSENORM_RANDOM_ERASING:
      step.p = RandomErasing().p;
      return TakeRanges(RandomErasing(), step);
    case FUSENORM_COLOR_JITTER:
      step.p = ColorJitter().p;
      return;
    case FUSENORM_RAND_AUGMENT: {
      const RandAugment augment;
      step.num_ops = augment.num_ops;
      step.magnitude = augment.magnitude;
      return TakeWarp(augment, step);
    }
    case FUSENORM_TRIVIAL_AUGMENT_WIDE:
      return TakeWarp(TrivialAugmentWide(), step);
  }
}

}  // namespace

Result<Step> StepOf(const fusenorm_step& step, int channels) {
  const Result<StepKind> kind = KindOf(step.kind);
  if (!kind.ok()) return kind.status();
  switch (*kind) {
    case FUSENORM_RESIZE_TO_AREA:
      return Step(Resizing(ResizeToArea(step.min_pixels, step.max_pixels, step.multiple), step));
    case FUSENORM_RESIZE:
      return Step(ResizeOf(step));
    case FUSENORM_CENTER_CROP: {
      CenterCrop crop = WithFill(CenterCrop(step.height, step.width), step, channels);
      crop.rounding = static_cast<Rounding>(step.rounding);
      return Step(crop);
    }
    case FUSENORM_LETTERBOX: {
      Letterbox box = WithFill(Resizing(Letterbox(step.height, step.width), step), step, channels);
      box.enlarge = step.enlarge != 0;
      box.center = step.center != 0;
      box.stride = UnlessZero(step.stride);
      return Step(box);
    }
    case FUSENORM_RANDOM_RESIZED_CROP:
      return Step(WithRanges(Resizing(RandomResizedCrop(step.height, step.width), step), step));
    case FUSENORM_RANDOM_CROP: {
      RandomCrop crop = WithFill(RandomCrop(step.height, step.width), step, channels);
      crop.padding = {step.padding[0], step.padding[1], step.padding[2], step.padding[3]};
      crop.pad_if_needed = step.pad_if_needed != 0;
      crop.padding_mode = static_cast<PaddingMode>(step.padding_mode);
      return Step(crop);
    }
    case FUSENORM_RANDOM_HORIZONTAL_FLIP:
      return Step(RandomHorizontalFlip(step.p));
    case FUSENORM_RANDOM_VERTICAL_FLIP:
      return Step(RandomVerticalFlip(step.p));
    case FUSENORM_RANDOM_ERASING: {
      RandomErasing erasing = WithRanges(RandomErasing(step.p), step);
      erasing.fill.noise = step.erases_with_noise != 0;
      return Step(erasing);
    }
    case FUSENORM_COLOR_JITTER: {
      ColorJitter jitter(step.brightness, step.contrast, step.saturation, step.hue);
      jitter.p = step.p;
      return Step(jitter);
    }
    case FUSENORM_RAND_AUGMENT:
      return Step(Warping(RandAugment(step.num_ops, step.magnitude), step, channels));
    case FUSENORM_TRIVIAL_AUGMENT_WIDE:
      return Step(Warping(TrivialAugmentWide(), step, channels));
  }
  FUSENORM_UNREACHABLE();
}

}  // namespace fusenorm::internal::c

fusenorm_status fusenorm_step_init(fusenorm_step* step, size_t struct_size, int32_t kind,
                                   fusenorm_error* error) {
  namespace c = fusenorm::internal::c;
  return c::Init("step", step, struct_size, error, [kind](fusenorm_step& defaults) {
    const auto known = c::KindOf(kind);
    if (known.ok()) c::SetDefaults(*known, defaults);
    return known.status();
  });
}
