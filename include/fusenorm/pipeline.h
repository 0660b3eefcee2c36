// A whole training or validation recipe in one pass, from decoded pixels to the model's tensor.

#ifndef FUSENORM_INCLUDE_FUSENORM_PIPELINE_H_
#define FUSENORM_INCLUDE_FUSENORM_PIPELINE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "fusenorm/effects.h"
#include "fusenorm/executor.h"
#include "fusenorm/image.h"
#include "fusenorm/output.h"
#include "fusenorm/shared_state.h"
#include "fusenorm/source.h"
#include "fusenorm/status.h"
#include "fusenorm/steps.h"
#include "fusenorm/types.h"

namespace fusenorm {

// All that a sample's random draws depend on.
struct SampleKey {
  // The key for a further, independent draw of the same sample. View 0 is this key itself.
  SampleKey View(uint64_t view) const noexcept;

  uint64_t seed = 0;
  uint64_t epoch = 0;
  uint64_t index = 0;
};

// An upright box between two Points.
struct Box {
  bool empty() const noexcept { return !(left < right && top < bottom); }
  // An error unless the edges are finite, with left <= right and top <= bottom.
  Status Check() const noexcept;

  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
};

// What a list of steps does to one image: turn it by `orientation`, which gives it the size
// `source`, take `crop`, scale that to `resized`, take `window` from the result (what lies outside
// is padding), apply `augment`'s flips, then `effects` in order, and erase.
struct Draw {
  // Not an aggregate, so that a braced list of numbers given to Run can only be a SampleKey. An
  // empty list fits both and does not compile, so it cannot pass for a key.
  Draw() noexcept {}  // NOLINT(modernize-use-equals-default)

  // Points and boxes in the source are those of the image as it is stored, before `orientation`.
  Point ToOutput(Point in_source) const noexcept;
  Point ToSource(Point in_output) const noexcept;
  // The least box around the part of this one that reaches the output. It is all zeros, and so
  // empty, if none does. A box that fails its Check gives NaNs, which are empty and fail it too.
  Box BoxToOutput(Box in_source) const noexcept;
  // The way back, for a detector's boxes. What lies in the padding is cut off.
  Box BoxToSource(Box in_output) const noexcept;

  Size source;
  Rect crop;
  Size resized;
  Rect window;  // its size is the output's
  Augment augment;
  std::optional<Filter> filter;  // set by RandomResizedCrop::random_filter
  Effects effects;
  // The image is turned once, whether the draw names the orientation, or the Source, or both.
  Orientation orientation = Orientation::kNone;
};

// Immutable: threads may share one, and a copy is cheap. A resize needs scratch memory, which each
// calling thread keeps for its next call.
class Pipeline {
 public:
  // Crops and the resize come first, then the steps with effects, and then erasing. Flips may be
  // listed anywhere, and so may erasing if there are no effects. DType::kU8 without a
  // quantization gives the pixels themselves: it keeps the input's channel count and takes no
  // normalization.
  static Result<Pipeline> Create(Span<const Step> steps,
                                 const NormalizeOptions& options = {}) noexcept;

  // Moving copies, so that no Pipeline is ever empty.
  Pipeline(const Pipeline&) = default;
  Pipeline& operator=(const Pipeline&) = default;
  ~Pipeline() = default;

  // Whether a sample's result depends on its key.
  bool IsRandom() const noexcept;

  // Only DType::kU8 needs the image's format; 0 if that is invalid.
  int OutputChannels(PixelFormat format = PixelFormat::kRGB) const noexcept;

  // The output's size, if it does not depend on the input's.
  std::optional<Size> FixedSize() const noexcept;
  // An error if it depends on the key too; Sample then gives it.
  Result<Size> OutputSize(int64_t height, int64_t width) const noexcept;

  // For one image; 0 if the size is invalid. Only DType::kU8 needs the format.
  size_t OutputBytes(int64_t height, int64_t width,
                     PixelFormat format = PixelFormat::kRGB) const noexcept;
  size_t OutputBytes(const Draw& draw, PixelFormat format = PixelFormat::kRGB) const noexcept;

  // What Run does with this key to an image of this size.
  Result<Draw> Sample(int64_t height, int64_t width, const SampleKey& key) const noexcept;
  // For an image that is stored with this size, and is to be turned.
  Result<Draw> Sample(int64_t height, int64_t width, const SampleKey& key,
                      Orientation orientation) const noexcept;

  // The least rectangle around the stored pixels that Run reads for this draw. It is all zeros if
  // the output shows only padding. A PartView of it gives the same result as the whole image.
  Result<Rect> SourceRect(const Draw& draw) const noexcept;

  // `output` may be longer than needed. The rest of it is left alone.
  Status Run(const ImageView& image, const SampleKey& key, Buffer output,
             Executor* executor = nullptr) const noexcept;

  // The draw may come from another pipeline. The filter, padding and fills are this one's, and the
  // erase box is ignored unless this one has a RandomErasing step.
  //
  // A pipeline for masks runs only the draw's warps and flips, with Filter::kNearest. It is one
  // that gives the pixels themselves, resizes with kNearest and has no step with effects. The same
  // without a resize could be for masks or for pictures, so it refuses a draw that would change
  // labels.
  Status Run(const ImageView& image, const Draw& draw, Buffer output,
             Executor* executor = nullptr) const noexcept;

  // The images may differ in size, but their outputs may not. `keys` has an entry for each; a
  // pipeline without random steps also takes none.
  Status RunBatch(Span<const ImageView> images, Span<const SampleKey> keys, Buffer output,
                  Executor* executor = nullptr) const noexcept;
  Status RunBatch(Span<const ImageView> images, Span<const Draw> draws, Buffer output,
                  Executor* executor = nullptr) const noexcept;

  // For inference: without a key. A random pipeline refuses these calls,
  // since it would give every image the same augmentation.
  Status Run(const ImageView& image, Buffer output, Executor* executor = nullptr) const noexcept;
  Status RunBatch(Span<const ImageView> images, Buffer output,
                  Executor* executor = nullptr) const noexcept {
    return RunBatch(images, Span<const SampleKey>(), output, executor);
  }

  // Makes RunBatch's checks, and touches neither the pixels nor the output. A caller who then runs
  // the batch in pieces knows that no piece will be refused.
  Status CheckBatch(Span<const ImageView> images, Span<const SampleKey> keys,
                    Buffer output) const noexcept;
  Status CheckBatch(Span<const ImageView> images, Span<const Draw> draws,
                    Buffer output) const noexcept;

  // The same calls for any Source, and for outputs with strides, padding or patches. The batch
  // calls are templates only so that a braced list of ImageViews, which fits both, takes those
  // above.
  Status Run(const Source& image, const SampleKey& key, const OutputView& output,
             Executor* executor = nullptr) const noexcept;
  Status Run(const Source& image, const Draw& draw, const OutputView& output,
             Executor* executor = nullptr) const noexcept;
  Status Run(const Source& image, const OutputView& output,
             Executor* executor = nullptr) const noexcept;
  template <typename = void>
  Status RunBatch(Span<const Source> images, Span<const SampleKey> keys, const OutputView& output,
                  Executor* executor = nullptr) const noexcept;
  template <typename = void>
  Status RunBatch(Span<const Source> images, Span<const Draw> draws, const OutputView& output,
                  Executor* executor = nullptr) const noexcept;
  template <typename = void>
  Status RunBatch(Span<const Source> images, const OutputView& output,
                  Executor* executor = nullptr) const noexcept {
    return RunBatch(images, Span<const SampleKey>(), output, executor);
  }
  template <typename = void>
  Status CheckBatch(Span<const Source> images, Span<const SampleKey> keys,
                    const OutputView& output) const noexcept;
  template <typename = void>
  Status CheckBatch(Span<const Source> images, Span<const Draw> draws,
                    const OutputView& output) const noexcept;

 private:
  struct State;
  explicit Pipeline(State* state) noexcept;
  const State& state() const noexcept;

  internal::SharedState state_;
};

}  // namespace fusenorm

#endif  // FUSENORM_INCLUDE_FUSENORM_PIPELINE_H_
