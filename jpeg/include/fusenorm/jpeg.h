// From the bytes of a JPEG file to the model's tensor, decoding only the part that the output
// shows. This is the library fusenorm-jpeg, which needs libjpeg-turbo.

#ifndef FUSENORM_JPEG_INCLUDE_FUSENORM_JPEG_H_
#define FUSENORM_JPEG_INCLUDE_FUSENORM_JPEG_H_

#include <cstdint>

#include "fusenorm/executor.h"
#include "fusenorm/pipeline.h"
#include "fusenorm/status.h"
#include "fusenorm/types.h"

namespace fusenorm {

struct JpegOptions {
  // Lets the decoder shrink the image by 2, 4 or 8 where the resize shrinks it at least as much, as
  // Pillow's Image.draft does. It is quicker for large photos, and gives slightly different pixels.
  bool draft = false;
  // A file whose header claims more is refused.
  int64_t max_pixels = int64_t{1} << 28;
  // Turns each image upright as its EXIF or XMP data says, as Pillow's ImageOps.exif_transpose
  // does.
  bool exif_orientation = false;
};

// A Pipeline that takes files. Its result is the Pipeline's for the image that Pillow decodes and
// converts to RGB. A grey file also serves a pipeline that takes only grey images.
//
// A file that is empty, cut off, damaged or past a limit gives kInvalidArgument. One that is no
// JPEG, or of a kind that libjpeg-turbo does not decode, gives kUnsupported: another decoder may
// read it.
//
// Immutable: threads may share one, and a copy is cheap. Each calling thread keeps the decoder's
// memory for its next call.
class JpegPipeline {
 public:
  explicit JpegPipeline(const Pipeline& pipeline, const JpegOptions& options = {}) noexcept
      : pipeline_(pipeline), options_(options) {}

  // From the header alone. Draws and Pipeline::OutputBytes go by this size, with `draft` too.
  // With `exif_orientation` it is the upright image's.
  Result<Size> ImageSize(ConstBuffer file) const noexcept;

  // What Run does with this key to this file, from the header alone. As with every draw, points and
  // boxes in the source are those of the image as it is stored: not turned, and not shrunk by
  // `draft`. For those of the upright image, give ImageSize's result to Pipeline::Sample.
  Result<Draw> Sample(ConstBuffer file, const SampleKey& key) const noexcept;

  // As Pipeline::Run. One thread decodes, and the executor shares only the work after that.
  Status Run(ConstBuffer file, const SampleKey& key, const OutputView& output,
             Executor* executor = nullptr) const noexcept;
  Status Run(ConstBuffer file, const Draw& draw, const OutputView& output,
             Executor* executor = nullptr) const noexcept;
  Status Run(ConstBuffer file, const OutputView& output,
             Executor* executor = nullptr) const noexcept;

  // As Pipeline::RunBatch, with each file on one of the executor's threads.
  //
  // Damage shows only while decoding, so a bad file does not stop the others: its own part of the
  // output is left as it was, and theirs are written. The call returns the first bad file's error,
  // which begins with "file N". `statuses`, if given, has an entry for each file, and gets that
  // file's own outcome.
  Status RunBatch(Span<const ConstBuffer> files, Span<const SampleKey> keys, Buffer output,
                  Executor* executor = nullptr, Span<Status> statuses = {}) const noexcept;
  Status RunBatch(Span<const ConstBuffer> files, Span<const Draw> draws, Buffer output,
                  Executor* executor = nullptr, Span<Status> statuses = {}) const noexcept;
  Status RunBatch(Span<const ConstBuffer> files, Buffer output, Executor* executor = nullptr,
                  Span<Status> statuses = {}) const noexcept {
    return RunBatch(files, Span<const SampleKey>(), output, executor, statuses);
  }

 private:
  Pipeline pipeline_;
  JpegOptions options_;
};

}  // namespace fusenorm

#endif  // FUSENORM_JPEG_INCLUDE_FUSENORM_JPEG_H_
