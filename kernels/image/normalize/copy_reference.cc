#include <algorithm>

#include "kernels/image/normalize/copy.h"

namespace fusenorm::internal::image {
namespace {

void Copy(const RunsCopy& runs) {
  const RunsCopy::Loop &outer = runs.outer, &inner = runs.inner;
  for (int64_t i = 0; i < outer.count; ++i) {
    for (int64_t j = 0; j < inner.count; ++j) {
      std::copy_n(runs.from + i * outer.from_step + j * inner.from_step, runs.bytes,
                  runs.to + i * outer.to_step + j * inner.to_step);
    }
  }
}

}  // namespace

const CopyKernels kCopyReference = {&Copy, [](const RunsCopy&) {}};

}  // namespace fusenorm::internal::image
