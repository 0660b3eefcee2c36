// What the C API's calls for pixels and those for JPEG files share.

#ifndef FUSENORM_DISPATCH_C_PIPELINE_H_
#define FUSENORM_DISPATCH_C_PIPELINE_H_

#include "dispatch/c/calls.h"

struct fusenorm_pipeline {  // NOLINT(readability-identifier-naming)
  fusenorm::Pipeline pipeline;
  int channels;
};

namespace fusenorm::internal::c {

// In C++, an output of the pixels themselves has as many channels as each image does. In C it must
// have those of the options.
Status CheckChannels(const fusenorm_pipeline& pipeline, PixelFormat format);

Status CheckHasKeys(const fusenorm_pipeline& pipeline, const fusenorm_key* keys);

inline SampleKey KeyOf(const fusenorm_key* key) {
  return key != nullptr ? SampleKey{key->seed, key->epoch, key->index} : SampleKey();
}

Result<OutputView> ViewOf(const fusenorm_output* pointer);

}  // namespace fusenorm::internal::c

#endif  // FUSENORM_DISPATCH_C_PIPELINE_H_
