#include "fusenorm/normalizer.h"

#include <new>

#include "dispatch/image/checks.h"
#include "dispatch/image/options.h"
#include "dispatch/image/outputs.h"
#include "dispatch/image/render/tensor_writer.h"
#include "dispatch/image/schedule.h"
#include "dispatch/runtime/checks.h"
#include "dispatch/runtime/targets.h"

namespace fusenorm {

using namespace internal;         // NOLINT(google-build-using-namespace)
using namespace internal::image;  // NOLINT(google-build-using-namespace)

struct Normalizer::State : SharedState::Base {
  explicit State(const NormalizeOptions& options)
      : plan(MakeTensorFormat(options, options.erase_fill, ChannelCount(options))),
        stores(options.stores) {}

  Status Check(const ImageView& image, const Augment& augment) const {
    FUSENORM_RETURN_IF_ERROR(CheckImage(image));
    FUSENORM_RETURN_IF_ERROR(CheckFormatFits(image.format, plan.format.channel_count));
    return CheckBoxInside("erase", augment.erase, "image", SizeOf(image));
  }

  // The images and augments have been checked.
  Status Run(Span<const ImageView> images, Span<const Augment> augments, Buffer output,
             Executor* executor) const {
    const Result<Target> target = TargetForCall();
    if (!target.ok() || images.empty()) return target.status();
    const Size size = SizeOf(images[0]);
    const Result<Outputs> outputs = CheckOutputs(output, plan.format, size, images);
    if (!outputs.ok()) return outputs.status();

    const int64_t work = size.height * size.width * static_cast<int64_t>(images.size());
    const Schedule schedule(executor, stores, static_cast<int64_t>(outputs->bytes), size.height,
                            images.size(), work, /*row_unit=*/1);
    schedule.ForEachBand([&](int64_t /*worker*/, size_t i, Interval rows) {
      const TensorWriter writer = {*target, plan, outputs->TensorOf(i, size),
                                   AugmentFor(augments, i), schedule.stream()};
      writer.Write(Cropped(WithStride(images[i]), {rows.begin, 0, rows.size(), size.width}),
                   rows.begin);
    });
    return {};
  }

  static const Augment& AugmentFor(Span<const Augment> augments, size_t index) {
    static constexpr Augment kNone;
    return augments.empty() ? kNone : augments[index];
  }

  NormalizePlan plan;
  Stores stores;
};

Normalizer::Normalizer(State* state) noexcept : state_(state) {}
const Normalizer::State& Normalizer::state() const noexcept { return state_.As<State>(); }

Result<Normalizer> Normalizer::Create(const NormalizeOptions& options) noexcept {
  const DefaultFloatMode mode;
  if (KeepsPixels(options)) return CheckFloatType("dtype", options.dtype);
  FUSENORM_RETURN_IF_ERROR(CheckOptions(options));
  FUSENORM_RETURN_IF_ERROR(CheckEraseFill("erase_fill", options.erase_fill, options));
  auto* state = new (std::nothrow) State(options);
  if (state == nullptr)
    return OutOfMemory("cannot allocate %zu bytes for a Normalizer", sizeof(State));
  return Normalizer(state);
}

size_t Normalizer::OutputBytes(int64_t height, int64_t width) const noexcept {
  if (!CheckSize("image", {height, width}).ok()) return 0;
  return TensorBytes(state().plan.format, {height, width});
}

Status Normalizer::Run(const ImageView& image, const Augment& augment, Buffer output,
                       Executor* executor) const noexcept {
  FUSENORM_RETURN_IF_ERROR(state().Check(image, augment));
  return state().Run({&image, 1}, {&augment, 1}, output, executor);
}

Status Normalizer::RunBatch(Span<const ImageView> images, Span<const Augment> augments,
                            Buffer output, Executor* executor) const noexcept {
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("images", images));
  if (!augments.empty()) {
    FUSENORM_RETURN_IF_ERROR(CheckOneEach("augments", augments, images.size()));
  }
  for (size_t i = 0; i < images.size(); ++i) {
    const Status status = state().Check(images[i], State::AugmentFor(augments, i));
    if (!status.ok()) return At(status, "image %zu", i);
    FUSENORM_RETURN_IF_ERROR(CheckSameOutputSize(i, SizeOf(images[i]), SizeOf(images[0])));
  }
  return state().Run(images, augments, output, executor);
}

}  // namespace fusenorm
