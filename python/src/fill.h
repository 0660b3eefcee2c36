// Runs a pipeline on images of any kind, in pieces that Ctrl-C can come between.

#ifndef FUSENORM_PYTHON_SRC_FILL_H_
#define FUSENORM_PYTHON_SRC_FILL_H_

#include <vector>

#include "image.h"
#include "output.h"

namespace fusenorm::python {

void Fill(const Pipeline& pipeline, const Image& image, const Draw& draw, const Output& output,
          Executor* executor);

// Writes nothing unless the whole batch passes the checks. `choices` has a key or a draw for each
// image, or is empty.
template <typename Choice>
void Fill(const Pipeline& pipeline, const Batch& batch, const std::vector<Choice>& choices,
          const Output& output, Executor* executor);

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_FILL_H_
