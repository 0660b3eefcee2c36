#include "fusenorm/pipeline.h"

#include <algorithm>
#include <new>

#include "dispatch/image/checks.h"
#include "dispatch/image/draw.h"
#include "dispatch/image/options.h"
#include "dispatch/image/render/renderer.h"
#include "dispatch/image/schedule.h"
#include "dispatch/image/steps/recipe_builder.h"
#include "dispatch/runtime/checks.h"
#include "dispatch/runtime/scratch.h"
#include "dispatch/runtime/targets.h"

namespace fusenorm {

using namespace internal;         // NOLINT(google-build-using-namespace)
using namespace internal::image;  // NOLINT(google-build-using-namespace)

struct Pipeline::State : SharedState::Base {
  State(Recipe&& built, const NormalizeOptions& options, const EraseFill& erase_fill)
      : recipe(std::move(built)), stores(options.stores), channel_count(ChannelCount(options)) {
    for (const int count : {1, 3, 4}) {
      if (channel_count != 0 && channel_count != count) continue;
      plans[count / 2].emplace(MakeTensorFormat(options, erase_fill, count));
    }
  }

  const NormalizePlan& PlanFor(PixelFormat format) const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    return *plans[(channel_count != 0 ? channel_count : PixelBytes(format)) / 2];
  }

  size_t Bytes(Size size, PixelFormat format) const {
    if (!CheckSize("output", size).ok() || !CheckPixelFormat(format).ok()) return 0;
    return TensorBytes(PlanFor(format).format, size);
  }

  Status CheckImageFits(const ImageView& image, const ImageView& first) const {
    FUSENORM_RETURN_IF_ERROR(CheckImage(image));
    if (channel_count != 0) return CheckFormatFits(image.format, channel_count);
    const auto channels = static_cast<int>(PixelBytes(image.format));
    if (channels != PixelBytes(first.format)) {
      return Invalid("it has %d channels, which dtype kU8 keeps; expected the %d of image 0",
                     channels, static_cast<int>(PixelBytes(first.format)));
    }
    FUSENORM_RETURN_IF_ERROR(
        CheckFillCount("the padding's fill", recipe.padding_fill_count, channels));
    return CheckFillCount("the erase fill", recipe.erase_fill_count, channels);
  }

  Result<Draw> DrawFor(const ImageView& image, const SampleKey& key) const {
    return recipe.Sample(SizeOf(image), key);
  }

  Result<Draw> DrawFor(const ImageView& image, Draw draw) const {
    FUSENORM_RETURN_IF_ERROR(CheckDraw(draw, SizeOf(image), recipe.erasing_step.has_value()));
    if (!recipe.erasing_step) draw.augment.erase = {};
    return draw;
  }

  // `choices` are keys or draws; none means default keys. Errors name the image if `is_batch`.
  template <typename Choice>
  Status Run(Span<const ImageView> images, Span<const Choice> choices, bool is_batch, Buffer output,
             Executor* executor, bool only_check = false) const {
    const Result<Target> target = TargetForCall();
    if (!target.ok() || images.empty()) return target.status();
    const DefaultFloatMode mode;
    const auto draw_for = [&](size_t i) {
      return DrawFor(images[i], choices.empty() ? Choice() : choices[i]);
    };
    const auto renderer_for = [&](size_t i, const Draw& draw, Interval rows) {
      return Renderer(*target, WithStride(images[i]), draw, recipe.style,
                      PlanFor(images[i].format).format.channel_count, rows);
    };

    // Draws are cheap, so all but the first are made again when they are used.
    Draw first;
    size_t scratch_bytes = 0;
    int64_t work = 0;
    for (size_t i = 0; i < images.size(); ++i) {
      const Status fits = CheckImageFits(images[i], images[0]);
      const Result<Draw> draw = fits.ok() ? draw_for(i) : fits;
      if (!draw.ok()) return is_batch ? At(draw.status(), "image %zu", i) : draw.status();
      if (i == 0) first = *draw;
      const Rect& window = draw->window;
      FUSENORM_RETURN_IF_ERROR(CheckSameOutputSize(i, SizeOf(window), SizeOf(first.window)));
      const Renderer renderer = renderer_for(i, *draw, {0, window.height});
      scratch_bytes = std::max(scratch_bytes, renderer.ScratchBytes());
      work = std::min(work + renderer.Work(), INT64_MAX / 2);
    }
    const NormalizePlan& plan = PlanFor(images[0].format);
    const Size size = SizeOf(first.window);
    FUSENORM_RETURN_IF_ERROR(CheckOutput(output, plan.format, size, images));
    if (only_check) return {};

    const Schedule schedule(executor, output, plan.format, stores, size, images.size(), work);
    Scratch scratch;
    Arena measured;
    measured.Take<uint8_t>(scratch_bytes);
    FUSENORM_RETURN_IF_ERROR(scratch.Reserve(measured.bytes(), schedule.workers()));
    schedule.ForEachBand([&](int64_t worker, size_t i, const Tensor& tensor, Interval rows) {
      const Draw draw = i == 0 ? first : *draw_for(i);
      renderer_for(i, draw, rows)
          .Run({*target, plan, tensor, draw.augment, schedule.stream()},
               scratch.ForWorker(worker).Take<uint8_t>(scratch_bytes));
    });
    return {};
  }

  Recipe recipe;
  Stores stores;
  int channel_count;                      // 0 if it follows the image's
  std::optional<NormalizePlan> plans[3];  // for 1, 3 and 4 channels
};

Pipeline::Pipeline(State* state) noexcept : state_(state) {}
const Pipeline::State& Pipeline::state() const noexcept { return state_.As<State>(); }

Result<Pipeline> Pipeline::Create(Span<const Step> steps,
                                  const NormalizeOptions& options) noexcept {
  const DefaultFloatMode mode;
  FUSENORM_RETURN_IF_ERROR(CheckOptions(options));
  Recipe recipe;
  RecipeBuilder builder(options, recipe);
  FUSENORM_RETURN_IF_ERROR(builder.AddAll(steps));
  auto* state = new (std::nothrow) State(std::move(recipe), options, builder.erase_fill());
  if (state == nullptr)
    return OutOfMemory("cannot allocate %zu bytes for a Pipeline", sizeof(State));
  return Pipeline(state);
}

bool Pipeline::IsRandom() const noexcept { return state().recipe.is_random; }

int Pipeline::OutputChannels(PixelFormat format) const noexcept {
  return CheckPixelFormat(format).ok() ? state().PlanFor(format).format.channel_count : 0;
}

std::optional<Size> Pipeline::FixedSize() const noexcept { return state().recipe.fixed_size; }

Result<Size> Pipeline::OutputSize(int64_t height, int64_t width) const noexcept {
  const Result<Draw> draw = Sample(height, width, {});
  if (!draw.ok()) return draw.status();
  return SizeOf(draw->window);
}

size_t Pipeline::OutputBytes(int64_t height, int64_t width, PixelFormat format) const noexcept {
  const Result<Size> size = OutputSize(height, width);
  return size.ok() ? state().Bytes(*size, format) : 0;
}

size_t Pipeline::OutputBytes(const Draw& draw, PixelFormat format) const noexcept {
  return state().Bytes(SizeOf(draw.window), format);
}

Result<Draw> Pipeline::Sample(int64_t height, int64_t width, const SampleKey& key) const noexcept {
  return state().recipe.Sample({height, width}, key);
}

Status Pipeline::Run(const ImageView& image, const SampleKey& key, Buffer output,
                     Executor* executor) const noexcept {
  return state().Run<SampleKey>({&image, 1}, {&key, 1}, false, output, executor);
}

Status Pipeline::Run(const ImageView& image, const Draw& draw, Buffer output,
                     Executor* executor) const noexcept {
  return state().Run<Draw>({&image, 1}, {&draw, 1}, false, output, executor);
}

Status Pipeline::RunBatch(Span<const ImageView> images, Span<const SampleKey> keys, Buffer output,
                          Executor* executor) const noexcept {
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("images", images));
  if (!keys.empty() || state().recipe.is_random) {
    FUSENORM_RETURN_IF_ERROR(CheckOneEach("keys", keys, images.size()));
  }
  return state().Run(images, keys, true, output, executor);
}

Status Pipeline::RunBatch(Span<const ImageView> images, Span<const Draw> draws, Buffer output,
                          Executor* executor) const noexcept {
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("images", images));
  FUSENORM_RETURN_IF_ERROR(CheckOneEach("draws", draws, images.size()));
  return state().Run(images, draws, true, output, executor);
}

Status Pipeline::CheckBatch(Span<const ImageView> images, Span<const SampleKey> keys,
                            Buffer output) const noexcept {
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("images", images));
  if (!keys.empty() || state().recipe.is_random) {
    FUSENORM_RETURN_IF_ERROR(CheckOneEach("keys", keys, images.size()));
  }
  return state().Run(images, keys, true, output, nullptr, true);
}

Status Pipeline::CheckBatch(Span<const ImageView> images, Span<const Draw> draws,
                            Buffer output) const noexcept {
  FUSENORM_RETURN_IF_ERROR(CheckNotNull("images", images));
  FUSENORM_RETURN_IF_ERROR(CheckOneEach("draws", draws, images.size()));
  return state().Run(images, draws, true, output, nullptr, true);
}

Status Pipeline::Run(const ImageView& image, Buffer output, Executor* executor) const noexcept {
  if (IsRandom()) return Invalid("this pipeline has random steps; expected a key or a draw");
  return Run(image, SampleKey(), output, executor);
}

}  // namespace fusenorm
