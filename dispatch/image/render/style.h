// What a pipeline adds to a draw.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_STYLE_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_STYLE_H_

#include <array>
#include <cstdint>
#include <optional>

#include "fusenorm/steps.h"
#include "kernels/image/resize/nearest.h"

namespace fusenorm::internal::image {

struct RenderStyle {
  NearestAxis::Rule NearestRule() const {
    return pillow ? NearestAxis::Rule::kPillow : NearestAxis::Rule::kExact;
  }

  Filter filter = Filter::kBilinear;
  bool antialias = true;
  std::optional<int> pillow;
  PaddingMode padding_mode = PaddingMode::kConstant;
  std::array<uint8_t, 4> fill = {};  // by colour
  std::optional<std::array<uint8_t, 4>> background;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_STYLE_H_
