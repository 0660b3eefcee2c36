#include "kernels/image/normalize/normalize.h"

namespace fusenorm::internal::image {

NormalizePlan::NormalizePlan(const TensorFormat& tensor_format)
    : format(tensor_format),
      modern(ChooseArithmetic(format, true)),
      basic(ChooseArithmetic(format, false)),
      planar(),
      interleaved() {
  for (int index = 0; index < kPixelFormatCount; ++index) {
    const auto pixel_format = static_cast<PixelFormat>(index);
    for (int flip = 0; flip < 2; ++flip) {
      planar[index][flip] = MakeShuffleTable(format, true, pixel_format, flip != 0);
      if (format.planar) continue;
      interleaved[index][flip] = MakeShuffleTable(format, false, pixel_format, flip != 0);
    }
  }
}

}  // namespace fusenorm::internal::image
