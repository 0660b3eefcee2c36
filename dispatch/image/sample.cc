#include "dispatch/image/sample.h"

#include <algorithm>
#include <cmath>

#include "dispatch/image/arguments.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/float_mode.h"

namespace fusenorm::internal {
namespace {

// A crop rounds its offset half to even, and padding puts its odd pixel after.
int64_t CentredOffset(int64_t length, int64_t crop) {
  const int64_t spare = length - crop;
  return spare / 2 + (spare > 0 && spare % 4 == 3 ? 1 : 0);
}

Rect Within(const Rect& outer, const Rect& inner) {
  return {outer.top + inner.top, outer.left + inner.left, inner.height, inner.width};
}

Rect Whole(Size size) { return {0, 0, size.height, size.width}; }

class Sampler {
 public:
  Sampler(const Recipe& recipe, Size source, const SampleKey& key)
      : recipe_(recipe), state_(recipe.is_random ? SampleState(key) : PhiloxBlock{}) {
    draw_.source = source;
    SetCrop(Whole(source));
  }

  Result<Draw> Run() {
    const RecipeStep* erasing = nullptr;
    for (size_t index = 0; index < recipe_.step_count; ++index) {
      const RecipeStep& step = recipe_.steps[index];
      if (step.Resizes()) {
        ApplyResize(step);
      } else if (step.Crops()) {
        const Status status = ApplyCrop(step, index >= recipe_.first_window_step);
        if (!status.ok()) return AtStep(status, recipe_, index);
      } else if (step.kind == StepKind::kRandomHorizontalFlip) {
        draw_.augment.flip ^= Stream(StreamKind::kHorizontalFlip, step).Chance(step.probability);
      } else if (step.kind == StepKind::kRandomVerticalFlip) {
        draw_.augment.flip_vertical ^=
            Stream(StreamKind::kVerticalFlip, step).Chance(step.probability);
      } else {
        erasing = &step;
      }
      if (step.Resizes()) resize_index_ = index;
    }
    // Only a Resize by the short side can outgrow the limits.
    const Status status = CheckSize("the output", SizeOf(draw_.window));
    if (!status.ok()) return AtStep(status, recipe_, resize_index_);
    if (erasing != nullptr) ApplyErasing(*erasing);
    return draw_;
  }

 private:
  RandomStream Stream(StreamKind kind, const RecipeStep& step) const {
    return {state_, kind, step.occurrence};
  }

  void SetCrop(const Rect& crop) {
    draw_.crop = crop;
    draw_.resized = SizeOf(crop);
    draw_.window = Whole(draw_.resized);
  }

  void ApplyResize(const RecipeStep& step) {
    if (step.kind == StepKind::kRandomResizedCrop) {
      RandomStream random = Stream(StreamKind::kResizedCrop, step);
      SetCrop(Within(draw_.crop, DrawResizedCrop(step.boxes, SizeOf(draw_.crop), random)));
    }
    const Size resized = ResizedSize(step, SizeOf(draw_.crop));
    draw_.resized = resized;
    draw_.window = step.kind == StepKind::kLetterbox ? Centred(step.size, resized) : Whole(resized);
  }

  static Rect Centred(Size size, Size image) {
    return {CentredOffset(image.height, size.height), CentredOffset(image.width, size.width),
            size.height, size.width};
  }

  Status ApplyCrop(const RecipeStep& step, bool to_window) {
    const Size image = SizeOf(draw_.window);
    Rect box = Centred(step.size, image);
    if (step.kind == StepKind::kRandomCrop) {
      const Rect padded = PaddedImage(step, image);
      FUSENORM_RETURN_IF_ERROR(CheckCropFits(step.size, SizeOf(padded)));
      RandomStream random = Stream(StreamKind::kCrop, step);
      box = Within(padded, DrawPlace(step.size, SizeOf(padded), random));
    }
    if (to_window) {
      draw_.window = Within(draw_.window, box);
      return {};
    }
    if (box.height > image.height || box.width > image.width) {
      return At(CheckCropFits(step.size, image), "it cannot pad before a resize or other padding");
    }
    SetCrop(Within(draw_.crop, box));
    return {};
  }

  void ApplyErasing(const RecipeStep& step) {
    RandomStream random = Stream(StreamKind::kErasing, step);
    if (!random.Chance(step.probability)) return;
    draw_.augment.erase = DrawErasedBox(step.boxes, SizeOf(draw_.window), random);
    draw_.augment.noise_key = Stream(StreamKind::kNoiseKey, step).Bits();
  }

  const Recipe& recipe_;
  const PhiloxBlock state_;
  Draw draw_;
  size_t resize_index_ = 0;
};

}  // namespace

Size ResizedSize(const RecipeStep& step, Size image) {
  if (step.kind == StepKind::kLetterbox) {
    const auto height = static_cast<double>(image.height), width = static_cast<double>(image.width);
    double scale = std::min(static_cast<double>(step.size.height) / height,
                            static_cast<double>(step.size.width) / width);
    if (!step.enlarge) scale = std::min(scale, 1.0);
    return {static_cast<int64_t>(std::max(std::rint(height * scale), 1.0)),
            static_cast<int64_t>(std::max(std::rint(width * scale), 1.0))};
  }
  if (step.short_side == 0 && step.max_size == 0) return step.size;
  int64_t short_side = step.short_side != 0 ? step.short_side : std::min(image.height, image.width);
  int64_t long_side =
      short_side * std::max(image.height, image.width) / std::min(image.height, image.width);
  if (step.short_side == 0 || (step.max_size != 0 && long_side > step.max_size)) {
    short_side = std::max<int64_t>(step.max_size * short_side / long_side, 1);
    long_side = step.max_size;
  }
  return image.width <= image.height ? Size{long_side, short_side} : Size{short_side, long_side};
}

Rect PaddedImage(const RecipeStep& step, Size image) {
  const Padding& padding = step.padding;
  const int64_t height = padding.top + image.height + padding.bottom;
  const int64_t width = padding.left + image.width + padding.right;
  const int64_t rows = step.pad_if_needed ? std::max<int64_t>(step.size.height - height, 0) : 0;
  const int64_t columns = step.pad_if_needed ? std::max<int64_t>(step.size.width - width, 0) : 0;
  return {-padding.top - rows, -padding.left - columns, height + 2 * rows, width + 2 * columns};
}

Status CheckCropFits(Size crop, Size padded_image) {
  if (crop.height <= padded_image.height && crop.width <= padded_image.width) return {};
  return Invalid("the crop, of height %" PRId64 " and width %" PRId64
                 ", is larger than the padded image, of height %" PRId64 " and width %" PRId64,
                 crop.height, crop.width, padded_image.height, padded_image.width);
}

Result<Draw> SampleDraw(const Recipe& recipe, Size source, const SampleKey& key) {
  FUSENORM_RETURN_IF_ERROR(CheckSize("image", source));
  const DefaultFloatMode mode;
  return Sampler(recipe, source, key).Run();
}

}  // namespace fusenorm::internal
