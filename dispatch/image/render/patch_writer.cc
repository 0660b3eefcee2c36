#include "dispatch/image/render/patch_writer.h"

#include <algorithm>

#include "kernels/image/normalize/copy.h"

namespace fusenorm::internal::image {
namespace {

// Few enough for the first-level cache, and enough to spread the cost of the kernels' calls.
constexpr int64_t kPixelsAtOnce = 1024;

Interval FramesOf(size_t index, size_t count, int64_t frames) {
  const int64_t first = static_cast<int64_t>(index) % frames;
  return {first, index + 1 == count ? frames : first + 1};
}

// Where it can be, it is a multiple of 4. Patches with an even side then make whole chunks.
int64_t PatchesAtOnce(int64_t side) {
  const int64_t fitting = std::max<int64_t>(kPixelsAtOnce / (side * side), 1);
  return fitting < 4 ? fitting : fitting / 4 * 4;
}

}  // namespace

PatchWriter::PatchWriter(Target target, const TensorFormat& format, Patches patches, size_t index,
                         size_t count, Arena& arena)
    : target_(target),
      patches_(patches),
      frames_(FramesOf(index, count, patches.frames)),
      at_once_(PatchesAtOnce(patches.side)),
      line_bytes_(patches.side * format.pixel_bytes()),
      frame_bytes_(patches.side * line_bytes_),
      patch_bytes_(format.planes() * patches.frames * frame_bytes_),
      pixels_(arena.Take<uint8_t>(at_once_ * patches.side * patches.side * 4)),
      values_(arena.Take<uint8_t>(format.planes() *
                                  RoundUp(at_once_ * frame_bytes_, Arena::kAlignment))) {}

void PatchWriter::Write(const NormalizeJob& job) const {
  NormalizeJob part = job;
  for (const int64_t end = job.top + job.rows.height; part.top < end;
       part.top += part.rows.height) {
    const int64_t height = std::min(patches_.side - part.top % patches_.side, end - part.top);
    part.rows = Cropped(job.rows, {part.top - job.top, 0, height, job.rows.width});
    WriteWithinPatches(part);
  }
}

void PatchWriter::WriteWithinPatches(const NormalizeJob& job) const {
  const CopyKernels& kernels = *kCopyKernels[target_];
  const int64_t side = patches_.side, height = job.rows.height, columns = job.rows.width / side;
  const int64_t source_bytes = side * PixelBytes(job.rows.format);  // of a patch's row
  const int64_t run_bytes = height * line_bytes_;
  const int64_t plane_bytes = RoundUp(at_once_ * frame_bytes_, Arena::kAlignment);

  const auto scatter = [&](int64_t column, int64_t place) {
    return RunsCopy{values_ + place * run_bytes,
                    Destination(job, column),
                    run_bytes,
                    {job.plan->format.planes(), plane_bytes, patches_.frames * frame_bytes_},
                    {frames_.size(), 0, frame_bytes_},
                    job.stream};
  };

  for (int64_t first = 0; first < columns; first += at_once_) {
    const int64_t count = std::min(at_once_, columns - first);
    for (int64_t i = 0; job.stream && i < count; ++i) kernels.prefetch_ends(scatter(first + i, i));
    const uint8_t* from = job.rows.pixels + (job.flip ? columns - 1 - first : first) * source_bytes;
    kernels.copy({from,
                  pixels_,
                  source_bytes,
                  {count, job.flip ? -source_bytes : source_bytes, height * source_bytes},
                  {height, job.rows.row_stride, source_bytes},
                  false});

    const ImageView packed = {pixels_, count * height, side, job.rows.format, source_bytes};
    const Tensor values = {values_, {packed.height, side}, line_bytes_, plane_bytes};
    kNormalizeKernels[target_]->normalize({job.plan, values, packed, 0, job.flip, {}, false}, 0,
                                          packed.height * side);

    for (int64_t i = 0; i < count; ++i) kernels.copy(scatter(first + i, i));
  }
}

uint8_t* PatchWriter::Destination(const NormalizeJob& job, int64_t column) const {
  const int64_t side = patches_.side, merge = patches_.merge, row = job.top / side;
  const int64_t block = row / merge * (job.rows.width / (side * merge)) + column / merge;
  const int64_t patch = (block * merge + row % merge) * merge + column % merge;
  return job.tensor.data + patch * patch_bytes_ + frames_.begin * frame_bytes_ +
         job.top % side * line_bytes_;
}

}  // namespace fusenorm::internal::image
