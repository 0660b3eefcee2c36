#include "dispatch/image/render/sources/nearest_resizer.h"

#include <algorithm>

namespace fusenorm::internal::image {

NearestResizer::NearestResizer(Target target, const ResizeRequest& request, NearestAxis::Rule rule,
                               Arena& arena)
    : kernels_(*kNearestKernels[target]),
      down_(request.from.height, request.to.height, rule),
      across_(request.from.width, request.to.width, rule),
      rows_(request.rows),
      columns_(request.columns),
      buffer_(request.held_rows, columns_.size(), request.format, arena),
      row_picks_(arena.Take<int32_t>(rows_.size())),
      column_picks_(arena.Take<int32_t>(columns_.size())),
      job_{columns_.size(), column_picks_, PixelBytes(request.source_format),
           PixelBytes(request.format),
           arena.Take<uint8_t>(RoundUp(columns_.size(), kColumnUnit) * kNearestWorkBytes)} {}

ImageView NearestResizer::Fetch(Interval rows, int64_t place) {
  if (first_source_row_ < 0) {
    first_source_row_ = down_.SourceOf(rows_.begin);
    down_.ListSources(rows_, row_picks_);
    across_.ListSources(columns_, column_picks_);
    kernels_.start(job_);
  }
  for (int64_t done = 0; done < rows.size(); done += kHeldSourceRows) {
    const int32_t* picks = row_picks_ + (rows.begin - rows_.begin) + done;
    const int64_t count = std::min(kHeldSourceRows, rows.size() - done);
    const uint8_t* from[kHeldSourceRows];
    for (int64_t i = 0; i < count; ++i) {
      const int64_t row = first_source_row_ + picks[i];
      from[i] = i > 0 && picks[i] == picks[i - 1] ? from[i - 1]
                                                  : source_->Fetch({row, row + 1}, i).pixels;
    }
    kernels_.pick_rows(job_, from, count, buffer_.Row(place + done), buffer_.stride());
  }
  return buffer_.View(place, rows.size());
}

}  // namespace fusenorm::internal::image
