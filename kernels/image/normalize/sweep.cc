#include "kernels/image/normalize/sweep.h"

#include <algorithm>
#include <cstring>

namespace fusenorm::internal::image {
namespace {

// Rows narrower than this are packed end to end first, as starting each would cost more.
constexpr int64_t kLeastUnpackedWidth = 64;
constexpr int64_t kPackedBytes = 4096;
// Below this, the two partial chunks that alignment takes cost more than it saves.
constexpr int64_t kLeastAlignedPixels = 1024;
// How far ahead to prefetch. The source of a streamed output most likely comes from memory too.
constexpr int64_t kCachedLeadPixels = 256;
constexpr int64_t kStreamedLeadPixels = 1024;

class Sweeper {
 public:
  // `output` is where pixel 0 would be, if the pixels before those to be written left no gaps.
  Sweeper(const NormalizeJob& job, uint8_t* output, SweepFunction function)
      : job_(job),
        function_(function),
        planes_(job.plan->format.planes()),
        source_bytes_(PixelBytes(job.rows.format)),
        output_bytes_(job.plan->format.pixel_bytes()),
        plane_bytes_(job.tensor.plane_stride),
        output_(output) {
    const int64_t chunk_bytes = kChunkPixels * output_bytes_;
    alignment_ = std::min<int64_t>(chunk_bytes & -chunk_bytes, 64);
  }

  void Run(int64_t begin, int64_t end) const {
    // Streaming misaligned planes one at a time is no quicker than not streaming them.
    bool stream = job_.stream && PlanesAlignAlike();
    if (stream || end - begin >= kLeastAlignedPixels) {
      const int64_t head = PixelsToAlignment(begin);
      stream = stream && head < kChunkPixels;
      const int64_t aligned = std::min(begin + head % kChunkPixels, end);
      if (begin < aligned) RunPartialChunk(begin, aligned);
      begin = aligned;
    }
    const int64_t tail = end - (end - begin) % kChunkPixels;
    if (begin < tail) RunWholeChunks(begin, tail, stream);
    if (tail < end) RunPartialChunk(tail, end);
  }

 private:
  bool PlanesAlignAlike() const { return planes_ == 1 || (plane_bytes_ & (alignment_ - 1)) == 0; }

  // How many pixels after `position` the first aligned chunk begins; a whole chunk if none does.
  int64_t PixelsToAlignment(int64_t position) const {
    const auto address = reinterpret_cast<uintptr_t>(output_ + position * output_bytes_);
    const auto offset = static_cast<int64_t>(address % 64);
    int64_t pixels = 0;
    while (pixels < kChunkPixels && ((offset + pixels * output_bytes_) & (alignment_ - 1)) != 0) {
      ++pixels;
    }
    return pixels;
  }

  // `rows` start with the pixel numbered `first_pixel`.
  Sweep MakeSweep(const ImageView& rows, int64_t first_pixel, Interval pixels, bool stream) const {
    return {
        SourceWalk(rows, first_pixel, job_.flip, stream ? kStreamedLeadPixels : kCachedLeadPixels),
        ErasedRuns(job_.erase, job_.tensor.size.width, pixels.begin),
        pixels.begin,
        pixels.end,
        output_ + pixels.begin * output_bytes_,
        plane_bytes_,
        stream};
  }

  // A sweep over pixels that lie end to end.
  Sweep MakeSweep(const uint8_t* source, Interval pixels, bool stream) const {
    return MakeSweep({source, 1, pixels.size(), job_.rows.format, 0}, pixels.begin, pixels, stream);
  }

  void Run(Sweep&& sweep) const { function_(job_, sweep); }

  // Which of the job's rows holds a pixel. Most calls start in the first, and need no division.
  int64_t RowOf(int64_t position) const {
    const int64_t offset = position - job_.top * job_.rows.width;
    return offset < job_.rows.width ? 0 : offset / job_.rows.width;
  }

  void RunWholeChunks(int64_t begin, int64_t end, bool stream) const {
    const ImageView& rows = job_.rows;
    const int64_t row = RowOf(begin), row_begin = (job_.top + row) * rows.width;
    const ImageView rest = Cropped(rows, {row, 0, rows.height - row, rows.width});
    if (!job_.flip && rows.row_stride == rows.width * source_bytes_) {
      Run(MakeSweep(rest.pixels + (begin - row_begin) * source_bytes_, {begin, end}, stream));
    } else if (rows.width >= kLeastUnpackedWidth) {
      Run(MakeSweep(rest, row_begin, {begin, end}, stream));
    } else {
      alignas(64) uint8_t packed[kPackedBytes];
      const int64_t most = source_bytes_ == 1 ? kPackedBytes : kPackedBytes / 4;
      for (int64_t from = begin; from < end; from += most) {
        const int64_t to = std::min(from + most, end);
        Pack(from, to, to - from, packed);
        Run(MakeSweep(packed, {from, to}, stream));
      }
    }
  }

  void RunPartialChunk(int64_t begin, int64_t end) const {
    constexpr int64_t kPlaneBytes = kChunkPixels * sizeof(float);
    alignas(64) uint8_t packed[kChunkPixels * 4] = {};
    alignas(64) uint8_t values[4 * kPlaneBytes];
    Pack(begin, end, kChunkPixels, packed);
    Sweep sweep = MakeSweep(packed, {begin, begin + kChunkPixels}, false);
    uint8_t* const to = sweep.to;
    sweep.to = values;
    sweep.plane_bytes = kPlaneBytes;
    function_(job_, sweep);
    for (int plane = 0; plane < planes_; ++plane) {
      std::memcpy(to + plane * plane_bytes_, values + plane * kPlaneBytes,
                  static_cast<size_t>((end - begin) * output_bytes_));
    }
  }

  // Makes one source row, `length` pixels long, whose output starts with these pixels'.
  void Pack(int64_t begin, int64_t end, int64_t length, uint8_t* packed) const {
    const ImageView rows = job_.rows;
    const bool flip = job_.flip;
    const int64_t first_row = RowOf(begin), row_bytes = rows.width * source_bytes_;
    int64_t offset = first_row * rows.row_stride;
    int64_t skipped = (begin - (job_.top + first_row) * rows.width) * source_bytes_;
    uint8_t* to = flip ? packed + length * source_bytes_ : packed;
    for (int64_t left = (end - begin) * source_bytes_; left > 0; skipped = 0) {
      const int64_t bytes = std::min(row_bytes - skipped, left);
      if (flip) to -= bytes;
      std::memcpy(to, rows.pixels + offset + (flip ? row_bytes - skipped - bytes : skipped),
                  static_cast<size_t>(bytes));
      if (!flip) to += bytes;
      offset += rows.row_stride;
      left -= bytes;
    }
  }

  const NormalizeJob& job_;
  SweepFunction function_;
  int planes_;
  int64_t source_bytes_;  // of a pixel
  int64_t output_bytes_;  // of a pixel, in one plane
  int64_t plane_bytes_;
  uint8_t* output_;
  int64_t alignment_;
};

// Copies the first of these rows to the others.
void RepeatRow(const TensorFormat& format, const Tensor& tensor, Interval rows) {
  const auto bytes = static_cast<size_t>(tensor.size.width * format.pixel_bytes());
  for (int plane = 0; plane < format.planes(); ++plane) {
    uint8_t* const first = tensor.Address(format, rows.begin, 0, plane);
    for (int64_t row = 1; row < rows.size(); ++row) {
      uint8_t* const to = first + row * tensor.row_stride;
      // Fetching the next row meanwhile takes 30% off an output that is not cached (Skylake-X).
      if (row + 1 < rows.size()) {
        for (size_t i = 0; i < bytes; i += 64) __builtin_prefetch(to + tensor.row_stride + i, 1);
      }
      std::memcpy(to, first, bytes);
    }
  }
}

}  // namespace

ErasedRuns::ErasedRuns(const Rect& box, int64_t width, int64_t from) {
  if (box.height == 0 || box.width == 0) return;
  const int64_t first = box.top * width + box.left, first_end = first + box.width;
  const int64_t passed = from < first_end ? 0 : (from - first_end) / width + 1;
  if (passed < box.height) begin_ = first + passed * width;
  last_begin_ = first + (box.height - 1) * width;
  length_ = box.width;
  period_ = width;
}

SourceWalk::SourceWalk(const ImageView& rows, int64_t first_pixel, bool flip, int64_t lead_pixels)
    : row_(rows.pixels),
      stride_(rows.row_stride),
      width_(rows.width),
      row_end_(first_pixel + width_),
      pixel_bytes_(PixelBytes(rows.format)),
      direction_(flip ? -pixel_bytes_ : pixel_bytes_),
      first_chunk_(flip ? (width_ - kChunkPixels) * pixel_bytes_ : 0),
      lead_(stride_ == 0 ? lead_pixels * pixel_bytes_ : stride_) {
  for (int64_t pixels = width_; stride_ != 0 && pixels < lead_pixels; pixels *= 2) lead_ *= 2;
}

void RunSweeps(const NormalizeJob& job, int64_t begin, int64_t end, SweepFunction function) {
  const Tensor& tensor = job.tensor;
  const int64_t width = tensor.size.width;
  // Padding repeats one row. Copying its values makes a letterbox up to a tenth quicker.
  const bool repeats = job.rows.row_stride == 0 && job.erase.height == 0 && !job.stream;
  if (repeats && width >= kLeastUnpackedWidth && job.rows.height > 1 &&
      end - begin == job.rows.height * width) {
    RunSweeps(job, begin, begin + width, function);
    return RepeatRow(job.plan->format, tensor, {job.top, job.top + job.rows.height});
  }
  const int64_t gap = tensor.row_stride - width * job.plan->format.pixel_bytes();
  if (gap == 0) return Sweeper(job, tensor.data, function).Run(begin, end);
  // No chunk may straddle a gap, so each row is swept by itself.
  for (int64_t row = begin / width; row * width < end; ++row) {
    Sweeper(job, tensor.data + row * gap, function)
        .Run(std::max(begin, row * width), std::min(end, (row + 1) * width));
  }
}

}  // namespace fusenorm::internal::image
