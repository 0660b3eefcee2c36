// The row source that resizes with a filter. It sends bands of source rows through the horizontal
// pass into a ring, and makes each output row as soon as the ring holds its taps.
//
// It also takes an image as separate planes. They lie side by side in the ring, and are joined only
// after the vertical pass, when a shrunk image has far fewer pixels.

#ifndef FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_RESIZER_H_
#define FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_RESIZER_H_

#include <array>
#include <cstdint>
#include <optional>

#include "dispatch/image/render/sources/row_source.h"
#include "kernels/image/resize/resize.h"
#include "kernels/image/sources/sources.h"

namespace fusenorm::internal::image {

class Resizer final : public RowSource {
 public:
  Resizer(Target target, const ResizeRequest& request, Filtering filtering, Arena& arena);

  // What it will ask of its source.
  Interval SourceRows() const { return source_rows_; }
  Interval SourceColumns() const { return source_columns_; }
  // If this is set, its source must give only these of those columns.
  std::optional<TappedPixels> TappedColumns() const;
  int64_t HeldSourceRows() const { return horizontal_.plan.band_rows; }
  void SetSource(int64_t plane, RowSource& source) { sources_[plane] = &source; }

  // Where its weights lie, and all that they depend on within one call of a pipeline.
  using WeightsId = std::array<int64_t, 16>;
  // It will not make its weights if they are `last`, to which it then sets that.
  void ShareWeights(WeightsId& last);

  ImageView Fetch(Interval rows, int64_t place) override;

 private:
  // A ring that would be larger serves one strip of the columns at a time.
  static constexpr int64_t kMostRingBytes = 1 << 20;

  Resizer(Target target, const ResizeRequest& request, const Axis& down, const HorizontalJob& job,
          Arena& arena);

  void MakeStrip(Interval rows, Interval columns, uint8_t* to);
  void FilterVertically(Interval rows, int64_t width, uint8_t* to) const;
  void FilterNextBand(Interval columns);
  // The source rows from one on that the weights give the next numbers.
  Interval SourceRun(int64_t number) const;

  const ResizeKernels& kernels_;
  const SourceKernels& source_kernels_;
  int64_t planes_;
  Interval source_rows_;
  Interval source_columns_;
  HorizontalPass horizontal_;
  WeightTable vertical_;
  RowBuffer buffer_;
  int64_t band_bundles_;
  Ring ring_ = {};
  int64_t strip_width_;
  int64_t plane_values_;         // from one plane to the next, in a slot and in `unjoined_`
  uint8_t* unjoined_ = nullptr;  // the vertical pass's result, if it has several planes
  Interval held_ = {0, 0};       // the bundles in the ring
  RowSource* sources_[4] = {};
  bool has_weights_ = false;
};

}  // namespace fusenorm::internal::image

#endif  // FUSENORM_DISPATCH_IMAGE_RENDER_SOURCES_RESIZER_H_
