#include "dispatch/image/recipe.h"

#include <algorithm>
#include <cmath>

#include "dispatch/image/arguments.h"
#include "dispatch/image/options.h"
#include "dispatch/image/sample.h"
#include "dispatch/runtime/checks.h"

namespace fusenorm::internal {

struct StepAccess {
  static const auto& Kind(const Step& step) { return step.kind_; }
};

namespace {

const char* NameOf(Filter filter) {
  switch (filter) {
    case Filter::kBilinear:
      return "kBilinear";
    case Filter::kBicubic:
      return "kBicubic";
    case Filter::kNearest:
      return "kNearest";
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

Status CheckRange(const char* name, Range range, bool sensible, const char* expected) {
  if (sensible && range.min <= range.max && std::isfinite(range.max)) return {};
  return Invalid("%s is %g to %g; expected %s", name, range.min, range.max, expected);
}

Status CheckLength(const char* name, int64_t length, int64_t least) {
  if (length >= least && length <= kMaxSide) return {};
  return Invalid("%s is %" PRId64 "; expected %" PRId64 " to %" PRId64, name, length, least,
                 kMaxSide);
}

// Checks one step's own parameters and copies them.
struct StepReader {
  Status operator()(const RandomResizedCrop& given) {
    step.kind = StepKind::kRandomResizedCrop;
    const Range scale = given.scale;
    FUSENORM_RETURN_IF_ERROR(CheckRange("scale", scale,
                                        scale.min >= 0 && scale.min <= 1 && scale.max > 0,
                                        "0 <= min <= max, with min at most 1 and max above 0"));
    FUSENORM_RETURN_IF_ERROR(ReadBoxes(given));
    FUSENORM_RETURN_IF_ERROR(ReadFilter(given));
    return ReadSize(given.size);
  }

  Status operator()(const Resize& given) {
    step.kind = StepKind::kResize;
    FUSENORM_RETURN_IF_ERROR(ReadFilter(given));
    if (given.size && !given.short_side) {
      if (given.max_size) return Invalid("max_size is set; expected it only with a short_side");
      return ReadSize(*given.size);
    }
    if (!given.size && !given.short_side && given.max_size) {
      step.max_size = *given.max_size;
      return CheckLength("max_size", step.max_size, 1);
    }
    if (given.size || !given.short_side) {
      return Invalid("expected either short_side or size to be set, and not both");
    }
    step.short_side = *given.short_side;
    step.max_size = given.max_size.value_or(0);
    FUSENORM_RETURN_IF_ERROR(CheckLength("short side", step.short_side, 1));
    return given.max_size ? CheckLength("max_size", step.max_size, step.short_side) : Status();
  }

  Status operator()(const Letterbox& given) {
    step.kind = StepKind::kLetterbox;
    step.enlarge = given.enlarge;
    FUSENORM_RETURN_IF_ERROR(ReadFilter(given));
    FUSENORM_RETURN_IF_ERROR(ReadFill(given.fill));
    return ReadSize(given.size);
  }

  Status operator()(const CenterCrop& given) {
    step.kind = StepKind::kCenterCrop;
    FUSENORM_RETURN_IF_ERROR(ReadFill(given.fill));
    return ReadSize(given.size);
  }

  Status operator()(const RandomCrop& given) {
    step.kind = StepKind::kRandomCrop;
    step.padding = given.padding;
    step.pad_if_needed = given.pad_if_needed;
    padding_mode = given.padding_mode;
    const auto [left, top, right, bottom] = given.padding;
    for (const int64_t side : {left, top, right, bottom}) {
      FUSENORM_RETURN_IF_ERROR(CheckLength("padding", side, 0));
    }
    FUSENORM_RETURN_IF_ERROR(CheckEnum("padding_mode", padding_mode, NameOf,
                                       "kConstant, kEdge, kReflect or kSymmetric"));
    FUSENORM_RETURN_IF_ERROR(ReadFill(given.fill));
    return ReadSize(given.size);
  }

  Status operator()(const RandomHorizontalFlip& given) {
    step.kind = StepKind::kRandomHorizontalFlip;
    return ReadProbability(given.p);
  }

  Status operator()(const RandomVerticalFlip& given) {
    step.kind = StepKind::kRandomVerticalFlip;
    return ReadProbability(given.p);
  }

  Status operator()(const RandomErasing& given) {
    step.kind = StepKind::kRandomErasing;
    if (recipe.erases) return Invalid("a second RandomErasing; a draw holds only one erased box");
    recipe.erases = true;
    FUSENORM_RETURN_IF_ERROR(CheckRange("scale", given.scale,
                                        given.scale.min >= 0 && given.scale.max <= 1,
                                        "0 <= min <= max <= 1"));
    FUSENORM_RETURN_IF_ERROR(ReadBoxes(given));
    FUSENORM_RETURN_IF_ERROR(CheckEraseFill("fill", given.fill, options));
    if (given.fill.noise || !given.fill.values.empty()) {
      if (erase_fill->noise || !erase_fill->values.empty()) {
        return Invalid("fill is set, and so is the options' erase_fill; expected one of them");
      }
      erase_fill = &given.fill;
    }
    return ReadProbability(given.p);
  }

  Status ReadSize(Size size) {
    step.size = size;
    return CheckSize("size", size);
  }

  Status ReadProbability(double p) {
    step.probability = p;
    if (p >= 0 && p <= 1) return {};
    return Invalid("probability p is %g; expected 0 to 1", p);
  }

  Status ReadFill(const std::vector<uint8_t>& given) {
    fill = given;
    return CheckFillCount("fill", given.size(), ChannelCount(options));
  }

  template <typename Given>
  Status ReadBoxes(const Given& given) {
    FUSENORM_RETURN_IF_ERROR(
        CheckRange("ratio", given.ratio, given.ratio.min > 0, "finite, with 0 < min <= max"));
    step.boxes = BoxDistribution(given.scale, given.ratio);
    return {};
  }

  template <typename Given>
  Status ReadFilter(const Given& given) {
    recipe.style.filter = given.filter;
    recipe.style.antialias = given.antialias;
    return CheckEnum("filter", given.filter, NameOf, "kBilinear, kBicubic or kNearest");
  }

  const NormalizeOptions& options;
  Recipe& recipe;
  RecipeStep& step;
  const EraseFill*& erase_fill;
  Span<const uint8_t> fill = {};
  PaddingMode padding_mode = PaddingMode::kConstant;
};

// Follows the geometry through the list. A draw has one resize and one window, so only the step
// that opens the window may pad, and no crop before that step can.
class Reducer {
 public:
  explicit Reducer(Recipe& recipe) : recipe_(recipe) {}

  Status Add(size_t index, const StepReader& read) {
    const RecipeStep& step = read.step;
    if (step.Resizes()) {
      if (resized_) return Invalid("a second resize; the steps must reduce to one");
      if (padded_) return Invalid("a resize after padding; pad after the resize instead");
      resized_ = true;
      window_open_ = false;
      recipe_.first_window_step = index + 1;
      if (step.kind == StepKind::kLetterbox) OpenWindow(index + 1, read);
    } else if (step.Crops()) {
      FUSENORM_RETURN_IF_ERROR(AddCrop(index, read));
    } else {
      return {};
    }
    if (step.short_side == 0 && step.max_size == 0) {
      recipe_.fixed_size = step.size;
    } else if (recipe_.fixed_size) {
      recipe_.fixed_size = ResizedSize(step, *recipe_.fixed_size);
    }
    return {};
  }

 private:
  Status AddCrop(size_t index, const StepReader& read) {
    const RecipeStep& step = read.step;
    const std::optional<Size>& before = recipe_.fixed_size;
    const bool larger =
        before && (step.size.height > before->height || step.size.width > before->width);
    if (before && step.kind == StepKind::kRandomCrop) {
      FUSENORM_RETURN_IF_ERROR(CheckCropFits(step.size, SizeOf(PaddedImage(step, *before))));
    }
    const bool pads = larger || step.AsksForPadding();
    if (pads && window_open_ && (resized_ || padded_)) {
      return Invalid(
          "it pads an image that was already padded, or cropped after its resize; the "
          "steps must reduce to one window");
    }
    if (pads || !window_open_) OpenWindow(index, read);
    padded_ = padded_ || pads;
    return {};
  }

  void OpenWindow(size_t index, const StepReader& read) {
    window_open_ = true;
    recipe_.first_window_step = index;
    recipe_.style.padding_mode = read.padding_mode;
    recipe_.padding_fill_count = read.fill.size() > 1 ? read.fill.size() : 0;
    for (size_t colour = 0; colour < recipe_.style.fill.size(); ++colour) {
      recipe_.style.fill[colour] = read.fill.empty() ? 0 : read.fill[colour % read.fill.size()];
    }
  }

  Recipe& recipe_;
  bool resized_ = false;
  bool window_open_ = false;
  bool padded_ = false;
};

bool IsRandom(const RecipeStep& step) {
  return step.kind == StepKind::kRandomResizedCrop || step.kind == StepKind::kRandomCrop ||
         step.probability > 0;
}

}  // namespace

Status AtStep(const Status& error, const Recipe& recipe, size_t index) {
  constexpr const char* kNames[] = {"RandomResizedCrop",  "Resize",       "Letterbox",
                                    "CenterCrop",         "RandomCrop",   "RandomHorizontalFlip",
                                    "RandomVerticalFlip", "RandomErasing"};
  return At(error, "step %zu (%s)", index, kNames[static_cast<int>(recipe.steps[index].kind)]);
}

Status ReadRecipe(Span<const Step> steps, const NormalizeOptions& options, Recipe& recipe,
                  const EraseFill*& erase_fill) {
  if (steps.size() > kMaxSteps) {
    return Invalid("steps has %zu entries; expected at most %zu", steps.size(), kMaxSteps);
  }
  FUSENORM_RETURN_IF_ERROR(CheckBatchList("steps", steps.data(), steps.size(), steps.size()));
  FUSENORM_RETURN_IF_ERROR(CheckEraseFill("erase_fill", options.erase_fill, options));
  erase_fill = &options.erase_fill;

  Reducer reducer(recipe);
  for (size_t index = 0; index < steps.size(); ++index) {
    RecipeStep& step = recipe.steps[index];
    StepReader reader = {options, recipe, step, erase_fill};
    Status status = std::visit(reader, StepAccess::Kind(steps[index]));
    if (status.ok()) status = reducer.Add(index, reader);
    if (!status.ok()) return AtStep(status, recipe, index);
    step.occurrence = static_cast<uint32_t>(std::count_if(
        recipe.steps, &step, [&](const RecipeStep& other) { return other.kind == step.kind; }));
    recipe.is_random = recipe.is_random || IsRandom(step);
  }
  recipe.step_count = steps.size();
  recipe.erase_fill_count = erase_fill->values.size() > 1 ? erase_fill->values.size() : 0;
  return recipe.fixed_size ? CheckSize("the output", *recipe.fixed_size) : Status();
}

}  // namespace fusenorm::internal
