// From the user's NormalizeOptions to the kernels' TensorFormat.

#ifndef FUSENORM_DISPATCH_IMAGE_OPTIONS_H_
#define FUSENORM_DISPATCH_IMAGE_OPTIONS_H_

#include <cstddef>

#include "dispatch/image/render/style.h"
#include "fusenorm/image.h"
#include "fusenorm/status.h"
#include "kernels/image/tensor_format.h"

namespace fusenorm::internal::image {

// Whether the output is the pixels themselves.
inline bool KeepsPixels(const NormalizeOptions& options) {
  return options.dtype == DType::kU8 && !options.quantization;
}

// Accepts options that keep the pixels. The caller checks the erase fill, which may come from
// elsewhere.
Status CheckOptions(const NormalizeOptions& options);

ResizeRules ResizeRulesOf(const NormalizeOptions& options);

// The output's channel count, or 0 if it follows the image's.
int ChannelCount(const NormalizeOptions& options);

// A fill has no values, one, or one a channel.
Status CheckFillCount(const char* name, size_t values, int channel_count);
Status CheckEraseFill(const char* name, const EraseFill& fill, const NormalizeOptions& options);

TensorFormat MakeTensorFormat(const NormalizeOptions& options, const EraseFill& fill,
                              int channel_count);

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_OPTIONS_H_
