#include "dispatch/image/render/sources/resizer.h"

#include <algorithm>
#include <utility>

namespace fusenorm::internal::image {

namespace {

HorizontalJob JobOf(const ResizeRequest& request, Filtering filtering) {
  const int64_t pixel_bytes = PixelBytes(request.source_format);
  const Axis across(request.from.width, request.to.width, filtering);
  // A YUV frame's pixels no longer share their chroma then, which pays only if half are left out.
  const bool skips =
      request.source_can_skip && across.scale >= 2 * static_cast<double>(across.MostTaps());
  const int64_t channels = std::min(PixelBytes(request.format), pixel_bytes);
  return {across, request.columns, pixel_bytes, channels, request.planes, skips};
}

HorizontalPass PassOf(const ResizeKernels& kernels, const HorizontalJob& job,
                      int64_t source_columns, Arena& arena) {
  const HorizontalPlan plan = kernels.plan_horizontal(job);
  WeightTable weights(job.axis, job.columns, plan.bundling, job.skips, kernels.weight_format);
  if (job.skips) source_columns = TappedPixels{job.axis, job.columns}.count();
  weights.words = arena.Take<int32_t>(weights.Words());
  return {job, plan, source_columns * job.pixel_bytes, weights,
          arena.Take<uint8_t>(plan.work_bytes)};
}

}  // namespace

Resizer::Resizer(Target target, const ResizeRequest& request, Filtering filtering, Arena& arena)
    : Resizer(target, request, {request.from.height, request.to.height, filtering},
              JobOf(request, filtering), arena) {}

Resizer::Resizer(Target target, const ResizeRequest& request, const Axis& down,
                 const HorizontalJob& job, Arena& arena)
    : kernels_(*kResizeKernels[target]),
      source_kernels_(*kSourceKernels[target]),
      planes_(request.planes),
      source_rows_(down.Taps(request.rows)),
      source_columns_(job.axis.Taps(job.columns)),
      horizontal_(PassOf(kernels_, job, source_columns_.size(), arena)),
      vertical_(down, request.rows, Bundling::kShared, down.SkipsPixels(), kernels_.weight_format),
      buffer_(request.held_rows, job.columns.size(), request.format, arena),
      band_bundles_(HeldSourceRows() / kernels_.weight_format.bundle_taps) {
  vertical_.words = arena.Take<int32_t>(vertical_.Words());

  // A row may lack only its last bundle when the next band comes.
  ring_.slots = vertical_.most_bundles - 1 + band_bundles_;
  const int64_t fitting = kMostRingBytes / (ring_.slots * PixelBytes(request.format) * 4);
  strip_width_ =
      std::min(job.columns.size(), std::max(fitting / kResizeOverrun, int64_t{1}) * kResizeOverrun);
  plane_values_ = RoundUp(strip_width_, kColumnUnit) * job.channels;
  // The odd cache line keeps the slots from competing for the same sets of the cache.
  ring_.slot_lanes = RoundUp(planes_ * plane_values_, kResizeOverrun) + 16;
  ring_.lanes = arena.Take<int32_t>(ring_.slots * ring_.slot_lanes);
  if (planes_ > 1)
    unjoined_ = arena.Take<uint8_t>(request.held_rows * planes_ * plane_values_ + kResizeOverrun);
}

std::optional<TappedPixels> Resizer::TappedColumns() const {
  if (!horizontal_.job.skips) return std::nullopt;
  return TappedPixels{horizontal_.job.axis, horizontal_.job.columns};
}

void Resizer::ShareWeights(WeightsId& last) {
  const HorizontalJob& job = horizontal_.job;
  const auto address = [](const void* array) { return reinterpret_cast<intptr_t>(array); };
  const WeightsId id = {address(horizontal_.weights.words),
                        address(horizontal_.work),
                        address(vertical_.words),
                        static_cast<int64_t>(job.axis.filter),
                        job.axis.length,
                        job.axis.resized_length,
                        job.columns.begin,
                        job.columns.end,
                        vertical_.axis.length,
                        vertical_.axis.resized_length,
                        vertical_.outputs.begin,
                        vertical_.outputs.end,
                        job.pixel_bytes,
                        job.channels,
                        job.planes,
                        job.skips};
  has_weights_ = std::exchange(last, id) == id;
}

ImageView Resizer::Fetch(Interval rows, int64_t place) {
  if (!has_weights_) {
    has_weights_ = true;
    kernels_.fill_weights(horizontal_.weights);
    kernels_.fill_weights(vertical_);
    kernels_.start_horizontal(horizontal_);
  }
  const int64_t width = buffer_.width(), first = vertical_.outputs.begin;
  // The last strip goes first, as it alone writes past its end.
  for (int64_t left = (width - 1) / strip_width_ * strip_width_; left >= 0; left -= strip_width_) {
    if (strip_width_ < width) held_.end = held_.begin;
    MakeStrip({rows.begin - first, rows.end - first}, {left, std::min(left + strip_width_, width)},
              buffer_.Row(place) + left * (planes_ > 1 ? 4 : horizontal_.job.channels));
  }
  return buffer_.View(place, rows.size());
}

void Resizer::MakeStrip(Interval rows, Interval columns, uint8_t* to) {
  const auto is_held = [&](Interval bundles) {
    return bundles.begin >= held_.begin && bundles.end <= held_.end;
  };
  for (int64_t row = rows.begin; row < rows.end;) {
    const Interval bundles = vertical_.Bundles(row);
    if (bundles.begin < held_.begin || bundles.begin > held_.end) {
      held_ = {bundles.begin, bundles.begin};
      ring_.origin = bundles.begin;
    }
    while (held_.end < bundles.end) FilterNextBand(columns);
    int64_t end = row + 1;
    while (end < rows.end && is_held(vertical_.Bundles(end))) ++end;
    FilterVertically({row, end}, columns.size(), to + (row - rows.begin) * buffer_.stride());
    row = end;
  }
}

void Resizer::FilterVertically(Interval rows, int64_t width, uint8_t* to) const {
  if (planes_ == 1) {
    return kernels_.filter_vertically(vertical_, rows, ring_, width * horizontal_.job.channels, to,
                                      buffer_.stride());
  }
  const int64_t stride = planes_ * plane_values_;
  kernels_.filter_vertically(vertical_, rows, ring_, stride, unjoined_, stride);
  Planes planes = {static_cast<int>(planes_), {}, {stride, stride, stride, stride}};
  for (int64_t plane = 0; plane < planes_; ++plane)
    planes.starts[plane] = unjoined_ + plane * plane_values_;
  source_kernels_.interleave(planes, {rows.size(), width}, {to, buffer_.stride()});
}

void Resizer::FilterNextBand(Interval columns) {
  const int64_t band_rows = HeldSourceRows(), bundle_taps = kernels_.weight_format.bundle_taps;
  const Interval bundles = {held_.end, held_.end + band_bundles_};
  held_ = {std::max(held_.begin, bundles.end - ring_.slots), bundles.end};
  if (held_.begin >= ring_.origin + ring_.slots) ring_.origin += ring_.slots;

  const int64_t first = bundles.begin * bundle_taps;
  const int64_t rows_to_next = SourceRun(first + band_rows).begin - SourceRun(first).begin;
  const int64_t band_planes = horizontal_.plan.band_planes;
  Band bands[4];  // each in the place of its first plane
  int64_t to_next_band = 0;
  for (int64_t count = 0; count < band_rows;) {
    Interval run = SourceRun(first + count);
    run.end = std::min(run.end, run.begin + band_rows - count);
    for (int64_t plane = 0; plane < planes_; ++plane) {
      const ImageView rows = sources_[plane]->Fetch(run, count);
      run.end = run.begin + rows.height;
      const uint8_t** starts =
          band_planes == 1 ? bands[plane].rows : bands[0].rows + plane * band_rows;
      for (int64_t y = 0; y < rows.height; ++y)
        starts[count + y] = rows.pixels + y * rows.row_stride;
      if (plane == 0) to_next_band = rows_to_next * rows.row_stride;
    }
    count += run.size();
  }
  for (int64_t plane = 0; plane < planes_; plane += band_planes) {
    int32_t** slot = bands[plane].slots;
    for (int64_t each = plane; each < plane + band_planes; ++each) {
      for (int64_t bundle = bundles.begin; bundle < bundles.end; ++bundle)
        *slot++ = ring_.Slot(bundle) + each * plane_values_;
    }
    const bool is_last = plane + band_planes == planes_;
    bands[plane].ahead = BytesFrom(bands[plane].rows[0], bands[is_last ? 0 : plane + 1].rows[0]) +
                         (is_last ? to_next_band : 0);
    kernels_.filter_horizontally(horizontal_, bands[plane], columns);
  }
}

// Numbers past the last row repeat it. They have no weight.
Interval Resizer::SourceRun(int64_t number) const {
  if (vertical_.skips) return TappedPixels{vertical_.axis, vertical_.outputs}.RunFrom(number);
  return {std::min(source_rows_.begin + number, source_rows_.end - 1), source_rows_.end};
}

}  // namespace fusenorm::internal::image
