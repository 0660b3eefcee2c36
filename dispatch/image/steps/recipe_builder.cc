#include "dispatch/image/steps/recipe_builder.h"

#include <algorithm>
#include <cmath>
#include <variant>

#include "dispatch/image/options.h"
#include "dispatch/runtime/checks.h"

struct fusenorm::internal::StepAccess {
  using Kinds = Step::Kinds;
  static const Kinds& KindOf(const Step& step) { return step.kind_; }
};

namespace fusenorm::internal::image {
namespace {

const char* NameOf(Filter filter) {
  switch (filter) {
    case Filter::kBilinear:
      return "kBilinear";
    case Filter::kBicubic:
      return "kBicubic";
    case Filter::kNearest:
      return "kNearest";
    case Filter::kLanczos:
      return "kLanczos";
  }
  return nullptr;
}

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

}  // namespace

Status RecipeBuilder::AddAll(Span<const Step> steps) {
  if (steps.size() > kMaxSteps) {
    return Invalid("steps has %zu entries; expected at most %zu", steps.size(), kMaxSteps);
  }
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("steps", steps));
  FUSENORM_RETURN_IF_ERROR(CheckEraseFill("erase_fill", options_.erase_fill, options_));

  recipe_.style.pillow = options_.pillow;

  uint32_t seen[std::variant_size_v<StepAccess::Kinds>] = {};
  for (const Step& step : steps) {
    const StepAccess::Kinds& kind = StepAccess::KindOf(step);
    const Status status = std::visit([&](const auto& any) { return AddStep(any, *this); }, kind);
    if (!status.ok()) return AtStep(status, index(), name_);
    StepAction& action = *recipe_.steps[recipe_.step_count++];
    action.name = name_;
    action.occurrence = seen[kind.index()]++;
  }
  recipe_.erase_fill_count = erase_fill_->values.size() > 1 ? erase_fill_->values.size() : 0;
  return recipe_.fixed_size ? CheckSize("the output", *recipe_.fixed_size) : Status();
}

Status RecipeBuilder::DeclareChance(double p) {
  if (p > 0) DeclareRandom();
  return p >= 0 && p <= 1 ? Status() : Invalid("probability p is %g; expected 0 to 1", p);
}

Status RecipeBuilder::DeclareResize(Filter filter, bool antialias, std::optional<Size> size) {
  FUSENORM_RETURN_IF_ERROR(
      CheckEnum("filter", filter, NameOf, "kBilinear, kBicubic, kNearest or kLanczos"));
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
  FUSENORM_RETURN_IF_ERROR(CheckFillCount("fill", fill.size(), ChannelCount(options_)));
  const std::optional<Size> before = std::exchange(recipe_.fixed_size, size);
  const bool pads =
      asks_for_padding || (before && (size.height > before->height || size.width > before->width));
  if (has_window_ && !pads) return {};
  if (has_window_ && (recipe_.resizing_step || has_padding_)) {
    return Invalid(
        "it pads an image that was already padded, or cropped after its resize; the "
        "steps must reduce to one window");
  }
  has_window_ = true;
  has_padding_ = pads;
  recipe_.first_window_step = index();
  recipe_.style.padding_mode = mode;
  recipe_.padding_fill_count = fill.size() > 1 ? fill.size() : 0;
  for (size_t colour = 0; colour < recipe_.style.fill.size(); ++colour) {
    recipe_.style.fill[colour] = fill.empty() ? 0 : fill[colour % fill.size()];
  }
  return {};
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

Status CheckLength(const char* name, int64_t length, int64_t least) {
  if (length >= least && length <= kMaxSide) return {};
  return Invalid("%s is %" PRId64 "; expected %" PRId64 " to %" PRId64, name, length, least,
                 kMaxSide);
}

Status CheckRange(const char* name, Range range, bool sensible, const char* expected) {
  if (sensible && range.min <= range.max && std::isfinite(range.max)) return {};
  return Invalid("%s is %g to %g; expected %s", name, range.min, range.max, expected);
}

Status CheckRatio(Range ratio) {
  return CheckRange("ratio", ratio, ratio.min > 0, "finite, with 0 < min <= max");
}

}  // namespace fusenorm::internal::image
