// The row source that resizes with a filter. It sends bands of source rows through the horizontal
// pass into a ring, and makes each output row as soon as the ring holds its taps.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_RESIZER_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_RESIZER_H_

#include <cstdint>

#include "dispatch/image/render/row_source.h"
#include "kernels/image/resize/resize.h"

namespace fusenorm::internal::image {

class Resizer final : public RowSource {
 public:
  Resizer(Target target, const ResizeRequest& request, Filter filter, bool antialias, Arena& arena);

  // What it will ask of its source.
  Interval SourceRows() const { return source_rows_; }
  Interval SourceColumns() const { return source_columns_; }
  int64_t HeldSourceRows() const { return plan_.band_rows; }
  void SetSource(RowSource& source) { source_ = &source; }

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  // A ring that would be larger serves one strip of the columns at a time.
  static constexpr int64_t kMostRingBytes = 1 << 20;

  Resizer(const ResizeKernels& kernels, const ResizeRequest& request, const Axis& down,
          const HorizontalJob& job, Arena& arena);

  void MakeStrip(Interval rows, Interval columns, uint8_t* to);
  void FilterNextBand(Interval columns);
  // The source rows from one on that the weights give the next numbers; see Bundling.
  Interval SourceRun(int64_t number) const;

  const ResizeKernels& kernels_;
  HorizontalPlan plan_;
  Interval source_rows_;
  Interval source_columns_;
  HorizontalPass horizontal_;
  WeightTable vertical_;
  RowBuffer buffer_;
  Ring ring_ = {};
  int64_t strip_width_;
  Interval held_ = {0, 0};  // the bundles in the ring
  RowSource* source_ = nullptr;
  bool has_started_ = false;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_RESIZER_H_
