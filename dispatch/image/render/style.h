// What a pipeline adds to a draw.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_STYLE_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_STYLE_H_

#include <array>
#include <cstdint>
#include <optional>

#include "fusenorm/steps.h"
#include "kernels/image/resize/axis.h"
#include "kernels/image/resize/nearest.h"

namespace fusenorm::internal::image {

// Each pass of a resize rounds to uint8, so their order shows in the result.
enum class PassOrder { kPillow12, kPillow13, kHorizontalFirst };

// Where libraries' resizes differ.
struct ResizeRules {
  NearestAxis::Rule NearestRule(Size resized) const {
    const bool is_small =
        nearest == NearestAxis::Rule::kPyTorch && resized.height + resized.width <= 128;
    return is_small ? NearestAxis::Rule::kPyTorchSmall : nearest;
  }

  Weighting weighting = Weighting::kPillow;
  PassOrder order = PassOrder::kPillow12;
  NearestAxis::Rule nearest = NearestAxis::Rule::kExact;
};

struct RenderStyle {
  Filter filter = Filter::kBilinear;
  bool antialias = true;
  ResizeRules rules;
  PaddingMode padding_mode = PaddingMode::kConstant;
  std::array<uint8_t, 4> fill = {};  // by colour
  std::optional<std::array<uint8_t, 4>> background;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_STYLE_H_
