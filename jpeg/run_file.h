// Runs a draw on one file.

#ifndef FUSENORM_JPEG_RUN_FILE_H_
#define FUSENORM_JPEG_RUN_FILE_H_

#include "fusenorm/jpeg.h"
#include "jpeg/decoder.h"

namespace fusenorm::internal::jpeg {

// The decoder has opened its file.
Status RunFile(const Pipeline& pipeline, bool draft, Decoder& decoder, const Draw& draw,
               const OutputView& output, Executor* executor);

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_RUN_FILE_H_
