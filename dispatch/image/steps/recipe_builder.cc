#include "dispatch/image/steps/recipe_builder.h"

#include <algorithm>
#include <cmath>
#include <variant>

#include "dispatch/image/effects.h"
#include "dispatch/image/options.h"
#include "dispatch/runtime/checks.h"

struct fusenorm::internal::StepAccess {
  using Kinds = Step::Kinds;
  static const Kinds& KindOf(const Step& step) { return step.kind_; }
};

namespace fusenorm::internal::image {
namespace {

const char* NameOf(PaddingMode mode) {
  switch (mode) {
    case PaddingMode::kConstant:
      return "kConstant";
    case PaddingMode::kEdge:
      return "kEdge";
    case PaddingMode::kReflect:
      return "kReflect";
    case PaddingMode::kSymmetric:
      return "kSymmetric";
  }
  return nullptr;
}

const char* NameOf(Rounding rounding) {
  switch (rounding) {
    case Rounding::kTorchvision:
      return "kTorchvision";
    case Rounding::kHuggingFace:
      return "kHuggingFace";
  }
  return nullptr;
}

std::array<uint8_t, 4> FillOf(const std::vector<uint8_t>& values) {
  std::array<uint8_t, 4> fill = {};
  for (size_t colour = 0; colour < fill.size() && !values.empty(); ++colour)
    fill[colour] = values[colour % values.size()];
  return fill;
}

Subject SubjectOf(const Recipe& recipe, const NormalizeOptions& options) {
  if (!KeepsPixels(options) || recipe.first_effect_step) return Subject::kPictures;
  if (!recipe.resizing_step) return Subject::kUnknown;
  return recipe.style.filter == Filter::kNearest && !recipe.chooses_filter ? Subject::kMasks
                                                                           : Subject::kPictures;
}

}  // namespace

Status RecipeBuilder::AddAll(Span<const Step> steps) {
  if (steps.size() > kMaxSteps) {
    return Invalid("steps has %zu entries; expected at most %zu", steps.size(), kMaxSteps);
  }
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("steps", steps));
  FUSENORM_RETURN_IF_ERROR(CheckEraseFill("erase_fill", options_.erase_fill, options_));

  recipe_.style.rules = ResizeRulesOf(options_);
  if (!options_.background.empty()) recipe_.style.background = FillOf(options_.background);
  // Before a Grayscale step, the image may have more channels than the output.
  const bool turns_grey = std::any_of(steps.begin(), steps.end(), [](const Step& step) {
    return std::holds_alternative<Grayscale>(StepAccess::KindOf(step));
  });
  fill_channels_ = turns_grey ? 0 : ChannelCount(options_);
  FUSENORM_RETURN_IF_ERROR(CheckFillCount("fill", options_.fill.size(), fill_channels_));

  uint32_t seen[std::variant_size_v<StepAccess::Kinds>] = {};
  for (const Step& step : steps) {
    const StepAccess::Kinds& kind = StepAccess::KindOf(step);
    const Status status = std::visit([&](const auto& any) { return AddStep(any, *this); }, kind);
    if (!status.ok()) return AtStep(status, index(), name_);
    StepAction& action = *recipe_.steps[recipe_.step_count++];
    action.name = name_;
    action.occurrence = seen[kind.index()]++;
  }
  recipe_.subject = SubjectOf(recipe_, options_);
  if (!options_.fill.empty()) {
    SetPaddingFill(options_.fill);
    recipe_.warps_take_padding_fill = true;
  }
  if (KeepsPixels(options_) && recipe_.grey_channels != 0) {
    FUSENORM_RETURN_IF_ERROR(
        CheckFillCount("the erase fill", erase_fill_->values.size(), recipe_.grey_channels));
  }
  recipe_.erase_fill_count = erase_fill_->values.size() > 1 ? erase_fill_->values.size() : 0;
  return recipe_.fixed_size ? CheckSize("the output", *recipe_.fixed_size) : Status();
}

Status RecipeBuilder::DeclareChance(double p) {
  if (p > 0) DeclareRandom();
  return CheckShare("probability p", p);
}

Status RecipeBuilder::CheckNoEffectYet() const {
  if (!recipe_.first_effect_step) return {};
  return Invalid("it comes after the effects of step %zu (%s); move it before that step",
                 *recipe_.first_effect_step, recipe_.steps[*recipe_.first_effect_step]->name);
}

Status RecipeBuilder::DeclareEffects(int64_t most, double p, bool has_random_values) {
  FUSENORM_RETURN_IF_ERROR(CheckShare("probability p", p));
  if (p > 0 && (p < 1 || has_random_values)) DeclareRandom();
  if (recipe_.erasing_step) {
    return Invalid("it comes after step %zu (RandomErasing); move the erasing to the end",
                   *recipe_.erasing_step);
  }
  if (!recipe_.first_effect_step) recipe_.first_effect_step = index();
  return CountEffects(most);
}

Status RecipeBuilder::CountEffects(int64_t most) {
  most_effects_ += most;
  if (most_effects_ <= static_cast<int64_t>(Effects::kMost)) return {};
  return Invalid("the steps up to here can give %" PRId64 " effects; a draw holds at most %zu",
                 most_effects_, Effects::kMost);
}

Result<Effect> RecipeBuilder::DeclareWarp(Filter filter, const std::vector<uint8_t>& fill) {
  FUSENORM_RETURN_IF_ERROR(CheckWarpFilter(filter));
  FUSENORM_RETURN_IF_ERROR(CheckFillCount("fill", fill.size(), 0));
  has_warp_ = true;
  return Effect{EffectKind::kAffine, {}, filter, FillOf(fill)};
}

Status RecipeBuilder::DeclareFlip(double p) {
  FUSENORM_RETURN_IF_ERROR(DeclareChance(p));
  return has_warp_ ? CountEffects(1) : Status();
}

Status RecipeBuilder::DeclareResize(Filter filter, bool antialias, std::optional<Size> size) {
  FUSENORM_RETURN_IF_ERROR(CheckFilter("filter", filter));
  FUSENORM_RETURN_IF_ERROR(CheckNoEffectYet());
  if (recipe_.resizing_step) return Invalid("a second resize; the steps must reduce to one");
  if (has_padding_) return Invalid("a resize after padding; pad after the resize instead");
  recipe_.resizing_step = index();
  recipe_.first_window_step = index() + 1;
  recipe_.style.filter = filter;
  recipe_.style.antialias = antialias;
  recipe_.fixed_size = size;
  has_window_ = false;
  return {};
}

// A draw has one window, with one kind of padding. So only one crop may pad: the window's first.
// Crops that come before it narrow the source instead.
Status RecipeBuilder::DeclareCrop(Size size, bool asks_for_padding, PaddingMode mode,
                                  const std::vector<uint8_t>& fill) {
  FUSENORM_RETURN_IF_ERROR(
      CheckEnum("padding_mode", mode, NameOf, "kConstant, kEdge, kReflect or kSymmetric"));
  FUSENORM_RETURN_IF_ERROR(CheckFillCount("fill", fill.size(), fill_channels_));
  FUSENORM_RETURN_IF_ERROR(CheckNoEffectYet());
  if (has_varying_crop_)
    return Invalid(
        "it follows a RandomZoomOut or a Letterbox with a stride, so it might have to pad a second "
        "time");
  const std::optional<Size> before = std::exchange(recipe_.fixed_size, size);
  const bool pads =
      asks_for_padding || (before && (size.height > before->height || size.width > before->width));
  if (has_window_ && !pads) return {};
  if (has_window_ && has_padding_)
    return Invalid("the image is already padded, and only one step may pad");
  if (has_window_ && recipe_.resizing_step)
    return Invalid("it pads after the resized image was cropped; let the first crop pad instead");
  has_window_ = true;
  has_padding_ = pads;
  recipe_.first_window_step = index();
  recipe_.style.padding_mode = mode;
  SetPaddingFill(fill);
  return {};
}

void RecipeBuilder::SetPaddingFill(const std::vector<uint8_t>& fill) {
  recipe_.padding_fill_count = fill.size() > 1 ? fill.size() : 0;
  recipe_.style.fill = FillOf(fill);
}

Status RecipeBuilder::DeclareErasing(const EraseFill& fill) {
  if (recipe_.erasing_step) {
    return Invalid("a second RandomErasing; a draw holds only one erased box");
  }
  recipe_.erasing_step = index();
  FUSENORM_RETURN_IF_ERROR(CheckEraseFill("fill", fill, options_));
  if (!fill.noise && fill.values.empty()) return {};
  if (erase_fill_->noise || !erase_fill_->values.empty()) {
    return Invalid("fill is set, and so is the options' erase_fill; expected one of them");
  }
  erase_fill_ = &fill;
  return {};
}

Status CheckShare(const char* name, double share) {
  return share >= 0 && share <= 1 ? Status() : Invalid("%s is %g; expected 0 to 1", name, share);
}

Status CheckLength(const char* name, int64_t length, int64_t least) {
  if (length >= least && length <= kMaxSide) return {};
  return Invalid("%s is %" PRId64 "; expected %" PRId64 " to %" PRId64, name, length, least,
                 kMaxSide);
}

Status CheckRange(const char* name, Range range, bool sensible, const char* expected) {
  if (sensible && range.min <= range.max && std::isfinite(range.max)) return {};
  return Invalid("%s is %g to %g; expected %s", name, range.min, range.max, expected);
}

Status CheckRounding(Rounding rounding) {
  return CheckEnum("rounding", rounding, NameOf, "kTorchvision or kHuggingFace");
}

Status CheckRatio(Range ratio) {
  return CheckRange("ratio", ratio, ratio.min > 0, "finite, with 0 < min <= max");
}

}  // namespace fusenorm::internal::image
