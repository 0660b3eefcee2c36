#include <algorithm>
#include <atomic>
#include <mutex>
#include <type_traits>

#include "dispatch/image/draw.h"
#include "dispatch/image/turn.h"
#include "dispatch/runtime/checks.h"
#include "fusenorm/jpeg.h"
#include "jpeg/file.h"

namespace fusenorm {
namespace {

using internal::Invalid;
using internal::jpeg::File;

// Gives the way in which the image is to be turned.
Result<Orientation> Open(const JpegOptions& options, ConstBuffer bytes, File& file) {
  const Status status = file.Open(bytes, options.max_pixels);
  if (status.ok()) return options.exif_orientation ? file.orientation() : Orientation::kNone;
  // Unlike Python, a program in C++ may have another decoder for such a file.
  return file.is_too_deep() ? Status(StatusCode::kUnsupported, status.message()) : status;
}

// Gives the draw for the file. A Choice is a key or a draw.
template <typename Choice>
Result<Draw> Open(const Pipeline& pipeline, const JpegOptions& options, ConstBuffer bytes,
                  const Choice& choice, File& file) {
  const Result<Orientation> orientation = Open(options, bytes, file);
  if (!orientation.ok()) return orientation.status();
  if constexpr (std::is_same_v<Choice, SampleKey>) {
    return pipeline.Sample(file.size().height, file.size().width, choice, *orientation);
  } else {
    Draw draw = choice;
    FUSENORM_RETURN_IF_ERROR(internal::image::TakeOrientation(*orientation, draw));
    return draw;
  }
}

Status Fill(const Pipeline& pipeline, const JpegOptions& options, const File& file,
            const Draw& draw, const OutputView& output, Executor* executor) {
  internal::jpeg::Slot slot = {&pipeline, &draw, output, options.draft, {}};
  file.Fill({&slot, 1}, executor);
  return slot.status;
}

template <typename Choice>
Status RunOne(const Pipeline& pipeline, const JpegOptions& options, ConstBuffer bytes,
              const Choice& choice, const OutputView& output, Executor* executor) {
  File file;
  const Result<Draw> draw = Open(pipeline, options, bytes, choice, file);
  return draw.ok() ? Fill(pipeline, options, file, *draw, output, executor) : draw.status();
}

template <typename T>
Status CheckOneEach(const char* name, Span<T> list, size_t files) {
  if (list.size() != files)
    return Invalid("%s has %zu entries; expected one for each of the %zu files", name, list.size(),
                   files);
  if (files > 0 && list.data() == nullptr)
    return Invalid("%s is null; expected %zu entries", name, files);
  return {};
}

template <typename Choice>
class Batch {
 public:
  // `choices` has an entry for each file, or none.
  Batch(const Pipeline& pipeline, const JpegOptions& options, Span<const ConstBuffer> files,
        Span<const Choice> choices, Buffer output)
      : pipeline_(pipeline), options_(options), files_(files), choices_(choices), output_(output) {}

  // Takes the size of every output from the first file that has a sound header, and checks that the
  // batch fits. If no file has, each will give its own error.
  Status Plan() {
    for (size_t i = 0; i < files_.size() && slot_bytes_ == 0; ++i) {
      File file;
      const Result<Draw> draw = Open(pipeline_, options_, files_[i], ChoiceOf(i), file);
      if (!draw.ok()) continue;
      size_ = {draw->window.height, draw->window.width};
      slot_bytes_ = pipeline_.OutputBytes(*draw);
    }
    if (slot_bytes_ == 0) return {};
    if (output_.data == nullptr) return Invalid("output is null; expected memory for the batch");
    if (output_.bytes / slot_bytes_ < files_.size()) {
      return Invalid("output has %zu bytes; expected %zu for each of the %zu files", output_.bytes,
                     slot_bytes_, files_.size());
    }
    for (size_t i = 0; i < files_.size(); ++i) {
      if (internal::Overlap({output_.data, slot_bytes_ * files_.size()}, files_[i]))
        return Invalid("output overlaps file %zu; expected separate memory", i);
    }
    return {};
  }

  Status Run(Executor* executor, Span<Status> statuses) const {
    std::atomic<size_t> next{0};
    std::mutex mutex;
    size_t first_bad = files_.size();
    Status error;
    // Files differ in cost, so each worker takes the next one when it is free.
    const auto work = [&](int64_t /*worker*/) {
      for (size_t i; (i = next.fetch_add(1, std::memory_order_relaxed)) < files_.size();) {
        const Status status = RunSlot(i);
        if (!statuses.empty()) statuses[i] = status;
        if (status.ok()) continue;
        const std::lock_guard<std::mutex> lock(mutex);
        if (i > first_bad) continue;
        first_bad = i;
        error = internal::At(status, "file %zu", i);
      }
    };
    const int64_t workers = std::min<int64_t>(executor ? executor->Concurrency() : 1,
                                              static_cast<int64_t>(files_.size()));
    workers > 1 ? executor->ParallelFor(workers, work) : work(0);
    return error;
  }

 private:
  Choice ChoiceOf(size_t i) const { return choices_.empty() ? Choice() : choices_[i]; }

  Status RunSlot(size_t i) const {
    File file;
    const Result<Draw> draw = Open(pipeline_, options_, files_[i], ChoiceOf(i), file);
    if (!draw.ok()) return draw.status();
    const Rect& window = draw->window;
    if (slot_bytes_ != 0 && (window.height != size_.height || window.width != size_.width)) {
      return Invalid("its output has height %" PRId64 " and width %" PRId64
                     "; expected the batch's height %" PRId64 " and width %" PRId64,
                     window.height, window.width, size_.height, size_.width);
    }
    const Buffer slot = {static_cast<uint8_t*>(output_.data) + i * slot_bytes_, slot_bytes_};
    return Fill(pipeline_, options_, file, *draw, slot, nullptr);
  }

  const Pipeline& pipeline_;
  const JpegOptions& options_;
  const Span<const ConstBuffer> files_;
  const Span<const Choice> choices_;
  const Buffer output_;
  Size size_;
  size_t slot_bytes_ = 0;
};

template <typename Choice>
Status RunMany(const Pipeline& pipeline, const JpegOptions& options, Span<const ConstBuffer> files,
               Span<const Choice> choices, Buffer output, Executor* executor,
               Span<Status> statuses) {
  constexpr bool kHasKeys = std::is_same_v<Choice, SampleKey>;
  if (!statuses.empty()) {
    if (const Status status = CheckOneEach("statuses", statuses, files.size()); !status.ok())
      return status;
  }
  Status status = CheckOneEach("files", files, files.size());
  if (status.ok() && !(kHasKeys && choices.empty() && !pipeline.IsRandom()))
    status = CheckOneEach(kHasKeys ? "keys" : "draws", choices, files.size());
  Batch<Choice> batch(pipeline, options, files, choices, output);
  if (status.ok()) status = batch.Plan();
  if (status.ok()) return batch.Run(executor, statuses);
  std::fill(statuses.begin(), statuses.end(), status);
  return status;
}

}  // namespace

Result<Size> JpegPipeline::ImageSize(ConstBuffer file) const noexcept {
  File opened;
  const Result<Orientation> orientation = Open(options_, file, opened);
  if (!orientation.ok()) return orientation.status();
  return internal::image::Turn(*orientation).Swapped(opened.size());
}

Result<Draw> JpegPipeline::Sample(ConstBuffer file, const SampleKey& key) const noexcept {
  File opened;
  return Open(pipeline_, options_, file, key, opened);
}

Status JpegPipeline::Run(ConstBuffer file, const SampleKey& key, const OutputView& output,
                         Executor* executor) const noexcept {
  return RunOne(pipeline_, options_, file, key, output, executor);
}

Status JpegPipeline::Run(ConstBuffer file, const Draw& draw, const OutputView& output,
                         Executor* executor) const noexcept {
  return RunOne(pipeline_, options_, file, draw, output, executor);
}

Status JpegPipeline::Run(ConstBuffer file, const OutputView& output,
                         Executor* executor) const noexcept {
  if (pipeline_.IsRandom())
    return Invalid("this pipeline has random steps; expected a key or a draw");
  return Run(file, SampleKey(), output, executor);
}

Status JpegPipeline::RunBatch(Span<const ConstBuffer> files, Span<const SampleKey> keys,
                              Buffer output, Executor* executor,
                              Span<Status> statuses) const noexcept {
  return RunMany(pipeline_, options_, files, keys, output, executor, statuses);
}

Status JpegPipeline::RunBatch(Span<const ConstBuffer> files, Span<const Draw> draws, Buffer output,
                              Executor* executor, Span<Status> statuses) const noexcept {
  return RunMany(pipeline_, options_, files, draws, output, executor, statuses);
}

}  // namespace fusenorm
