// Shares the rows of a batch of outputs among threads.

#ifndef FUSENORM_DISPATCH_IMAGE_SCHEDULE_H_
#define FUSENORM_DISPATCH_IMAGE_SCHEDULE_H_

#include <algorithm>
#include <cstdint>

#include "dispatch/runtime/cpu.h"
#include "dispatch/runtime/parallel.h"
#include "kernels/image/normalize/normalize.h"

namespace fusenorm::internal::image {

class Schedule {
 public:
  // `work` is the time that all the images take, as a count of pixels normalized. An image is cut
  // only at multiples of `row_unit` rows, which divides its height.
  Schedule(Executor* executor, Stores stores, int64_t output_bytes, int64_t height, size_t count,
           int64_t work, int64_t row_unit)
      : executor_(executor),
        height_(height),
        row_unit_(row_unit),
        count_(static_cast<int64_t>(count)),
        is_large_(stores == Stores::kAuto ? output_bytes >= kLeastStreamedBytes
                                          : stores == Stores::kStreaming) {
    if (executor == nullptr) return;
    const auto worthwhile = std::min(work / kLeastUnitWork, count_ * (height / row_unit));
    workers_ = WorkerCount(executor, worthwhile);
    if (workers_ == 1) return;
    // Several units a worker even out their loads. But a cut through an image repeats some of its
    // resize, so there are more units than images only if each still has much work.
    const int64_t large_units = worthwhile / 16;
    units_ = std::min({worthwhile, workers_ * kUnitsPerWorker, std::max(count_, large_units)});
    units_ = std::max(units_ / workers_, int64_t{1}) * workers_;  // the same number for each
    // With images to spare, cut only between them.
    if (count_ >= 4 * units_) row_unit_ = height;
  }

  int64_t workers() const { return workers_; }
  bool stream() const { return is_large_ && !StreamsSlowly(workers_); }

  // Calls body(worker, image, rows) until every row of every image has been given once.
  template <typename Body>
  void ForEachBand(const Body& body) const {
    ForEachUnit(executor_, workers_, units_, [&](int64_t worker, int64_t unit) {
      const Place begin = PlaceOf(unit), end = PlaceOf(unit + 1);
      for (int64_t image = begin.image; image <= end.image; ++image) {
        const Interval rows = {image == begin.image ? begin.row : 0,
                               image == end.image ? end.row : height_};
        if (rows.size() > 0) body(worker, static_cast<size_t>(image), rows);
      }
      if (stream()) FinishStreaming();
    });
  }

 private:
  // An output this large would push most of itself, and all else, out of the cache.
  static constexpr int64_t kLeastStreamedBytes = int64_t{16} << 20;
  // Less than this is not worth waking a thread for.
  static constexpr int64_t kLeastUnitWork = 32768;
  static constexpr int64_t kUnitsPerWorker = 8;

  struct Place {
    int64_t image;
    int64_t row;
  };

  Place PlaceOf(int64_t unit) const {
    if (unit == 0) return {0, 0};
    if (unit == units_) return {count_, 0};
    const int64_t rows = count_ * height_;
    const int64_t row = rows / units_ * unit + rows % units_ * unit / units_;
    return {row / height_, row % height_ / row_unit_ * row_unit_};
  }

  Executor* executor_;
  int64_t height_;
  int64_t row_unit_;
  int64_t count_;
  bool is_large_;  // or part of a large batch, as Stores::kStreaming says
  int64_t workers_ = 1;
  int64_t units_ = 1;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_SCHEDULE_H_
