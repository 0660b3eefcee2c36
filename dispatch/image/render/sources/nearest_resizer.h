// The row source that resizes with Filter::kNearest.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_NEAREST_RESIZER_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_NEAREST_RESIZER_H_

#include <cstdint>

#include "dispatch/image/render/sources/row_source.h"
#include "kernels/image/resize/nearest.h"

namespace fusenorm::internal::image {

class NearestResizer final : public RowSource {
 public:
  NearestResizer(Target target, const ResizeRequest& request, NearestAxis::Rule rule, Arena& arena);

  // What it will ask of its source.
  static constexpr int64_t kHeldSourceRows = kMostBandRows;
  Interval SourceRows() const { return down_.SourcesOf(rows_); }
  Interval SourceColumns() const { return across_.SourcesOf(columns_); }
  void SetSource(RowSource& source) { source_ = &source; }

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  const NearestKernels& kernels_;
  NearestAxis down_;
  NearestAxis across_;
  Interval rows_;
  Interval columns_;
  RowBuffer buffer_;
  int32_t* row_picks_;
  int32_t* column_picks_;
  NearestJob job_;
  RowSource* source_ = nullptr;
  int64_t first_source_row_ = -1;  // until the first Fetch
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_NEAREST_RESIZER_H_
