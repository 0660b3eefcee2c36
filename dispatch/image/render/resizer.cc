#include "dispatch/image/render/resizer.h"

#include <algorithm>

namespace fusenorm::internal::image {

Resizer::Resizer(Target target, const ResizeRequest& request, Filter filter, bool antialias,
                 Arena& arena)
    : Resizer(*kResizeKernels[target], request,
              {request.from.height, request.to.height, filter, antialias},
              {{request.from.width, request.to.width, filter, antialias},
               request.columns,
               PixelBytes(request.source_format),
               PixelBytes(request.format)},
              arena) {}

Resizer::Resizer(const ResizeKernels& kernels, const ResizeRequest& request, const Axis& down,
                 const HorizontalJob& job, Arena& arena)
    : kernels_(kernels),
      plan_(kernels.plan_horizontal(job)),
      source_rows_(down.Taps(request.rows)),
      source_columns_(job.axis.Taps(job.columns)),
      horizontal_{job, source_columns_.size() * job.pixel_bytes,
                  WeightTable(job.axis, job.columns, plan_.bundling, kernels.weight_format),
                  plan_.work_bytes, arena.Take<uint8_t>(plan_.work_bytes)},
      vertical_(down, request.rows, down.SkipsPixels() ? Bundling::kSkipping : Bundling::kShared,
                kernels.weight_format),
      buffer_(request.held_rows, job.columns.size(), request.format, arena) {
  horizontal_.weights.words = arena.Take<int32_t>(horizontal_.weights.Words());
  vertical_.words = arena.Take<int32_t>(vertical_.Words());

  // A row may lack only its last bundle when the next band comes.
  ring_.slots = vertical_.most_bundles - 1 + plan_.band_rows / kernels.weight_format.bundle_taps;
  const int64_t fitting =
      kMostRingBytes / (ring_.slots * job.channels * 4) / kColumnUnit * kColumnUnit;
  strip_width_ = std::min(job.columns.size(), std::max(fitting, kColumnUnit));
  // The odd cache line keeps the slots from competing for the same sets of the cache.
  ring_.slot_lanes = RoundUp(RoundUp(strip_width_, 16) * job.channels, kColumnUnit) + 16;
  ring_.lanes = arena.Take<int32_t>(ring_.slots * ring_.slot_lanes);
}

ImageView Resizer::Fetch(Interval rows, int64_t place) {
  if (!has_started_) {
    has_started_ = true;
    kernels_.fill_weights(horizontal_.weights);
    kernels_.fill_weights(vertical_);
    kernels_.start_horizontal(horizontal_);
  }
  const int64_t width = buffer_.width(), first = vertical_.outputs.begin;
  // The last strip goes first, as it alone writes past its end.
  for (int64_t left = (width - 1) / strip_width_ * strip_width_; left >= 0; left -= strip_width_) {
    if (strip_width_ < width) held_.end = held_.begin;
    MakeStrip({rows.begin - first, rows.end - first}, {left, std::min(left + strip_width_, width)},
              buffer_.Row(place) + left * horizontal_.job.channels);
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
    kernels_.filter_vertically(vertical_, {row, end}, ring_,
                               columns.size() * horizontal_.job.channels,
                               to + (row - rows.begin) * buffer_.stride(), buffer_.stride());
    row = end;
  }
}

void Resizer::FilterNextBand(Interval columns) {
  const int64_t bundle_taps = kernels_.weight_format.bundle_taps, first = held_.end * bundle_taps;
  const int64_t rows_to_next = SourceRun(first + plan_.band_rows).begin - SourceRun(first).begin;
  Band band;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int64_t count = 0; count < plan_.band_rows;) {
    const Interval run = SourceRun(first + count);
    const ImageView rows =
        source_->Fetch({run.begin, std::min(run.end, run.begin + plan_.band_rows - count)}, count);
    for (int64_t y = 0; y < rows.height; ++y)
      band.rows[count++] = rows.pixels + y * rows.row_stride;
    band.ahead = rows_to_next * rows.row_stride;
  }

  const int64_t old_end = held_.end;
  held_.end += plan_.band_rows / bundle_taps;
  held_.begin = std::max(held_.begin, held_.end - ring_.slots);
  if (held_.begin >= ring_.origin + ring_.slots) ring_.origin += ring_.slots;
  for (int64_t bundle = old_end; bundle < held_.end; ++bundle)
    band.slots[bundle - old_end] = ring_.Slot(bundle);
  kernels_.filter_horizontally(horizontal_, band, columns);
}

// Numbers past the last row repeat it. They have no weight.
Interval Resizer::SourceRun(int64_t number) const {
  Interval run = {source_rows_.begin + number, source_rows_.end};
  if (vertical_.bundling == Bundling::kSkipping) {
    const int64_t taps = vertical_.axis.MostTaps();
    const int64_t begin = vertical_.axis.Taps(vertical_.outputs.begin + number / taps).begin;
    run = {begin + number % taps, std::min(begin + taps, source_rows_.end)};
  }
  return {std::min(run.begin, run.end - 1), run.end};
}

}  // namespace fusenorm::internal::image
