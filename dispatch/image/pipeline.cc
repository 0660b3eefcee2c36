#include "fusenorm/pipeline.h"

#include <algorithm>
#include <memory>
#include <new>

#include "dispatch/image/checks.h"
#include "dispatch/image/draw.h"
#include "dispatch/image/options.h"
#include "dispatch/image/outputs.h"
#include "dispatch/image/render/effect_stage.h"
#include "dispatch/image/render/renderer.h"
#include "dispatch/image/render/source_rect.h"
#include "dispatch/image/schedule.h"
#include "dispatch/image/steps/recipe_builder.h"
#include "dispatch/image/turn.h"
#include "dispatch/runtime/checks.h"
#include "dispatch/runtime/scratch.h"
#include "dispatch/runtime/targets.h"

namespace fusenorm {

using namespace internal;         // NOLINT(google-build-using-namespace)
using namespace internal::image;  // NOLINT(google-build-using-namespace)

namespace {

enum class Call { kOne, kBatch, kCheckBatch };

// Of the window that effects work on.
TensorFormat WindowFormat(bool has_alpha) {
  TensorFormat format;
  format.dtype = DType::kU8;
  format.planar = false;
  format.channel_count = has_alpha ? 4 : 3;
  format.values_per_pixel = 4;
  for (int c = 0; c < format.channel_count; ++c) format.channels[c].colour = c;
  return format;
}

}  // namespace

struct Pipeline::State : SharedState::Base {
  State(Recipe&& built, const NormalizeOptions& options, const EraseFill& erase_fill)
      : recipe(std::move(built)),
        stores(options.stores),
        channel_count(KeepsPixels(options) ? recipe.grey_channels : ChannelCount(options)) {
    for (const int count : {1, 3, 4}) {
      if (channel_count != 0 && channel_count != count) continue;
      plans[count / 2].emplace(MakeTensorFormat(options, erase_fill, count));
      if (!window_plans[count / 4]) window_plans[count / 4].emplace(WindowFormat(count == 4));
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

  Status CheckImageFits(const Source& image, const Source& first) const {
    FUSENORM_RETURN_IF_ERROR(CheckImage(image));
    if (channel_count == 1 && recipe.grey_channels != 0) return {};
    if (channel_count != 0) return CheckFormatFits(FormatOf(image), channel_count);
    const auto channels = static_cast<int>(PixelBytes(FormatOf(image)));
    if (channels != PixelBytes(FormatOf(first))) {
      return Invalid("it has %d channels, which dtype kU8 keeps; expected the %d of image 0",
                     channels, static_cast<int>(PixelBytes(FormatOf(first))));
    }
    FUSENORM_RETURN_IF_ERROR(
        CheckFillCount("the padding's fill", recipe.padding_fill_count, channels));
    return CheckFillCount("the erase fill", recipe.erase_fill_count, channels);
  }

  // These two fill a new `draw` with what this pipeline does to the image.
  Status MakeDraw(const Source& image, const SampleKey& key, Draw& draw) const {
    FUSENORM_RETURN_IF_ERROR(recipe.Sample(SizeOf(image), OrientationOf(image), key, draw));
    SetWarpFills(image, draw);
    return {};
  }

  Status MakeDraw(const Source& image, const Draw& given, Draw& draw) const {
    draw = given;
    FUSENORM_RETURN_IF_ERROR(TakeOrientation(OrientationOf(image), draw));
    FUSENORM_RETURN_IF_ERROR(CheckDraw(draw, Turn(draw.orientation).Swapped(SizeOf(image)),
                                       recipe.erasing_step.has_value()));
    FUSENORM_RETURN_IF_ERROR(recipe.Adopt(draw));
    SetWarpFills(image, draw);
    return {};
  }

  void SetWarpFills(const Source& image, Draw& draw) const {
    for (size_t i = 0; i < draw.effects.size(); ++i) {
      std::array<uint8_t, 4>& fill = draw.effects[i].fill;
      if (recipe.warps_take_padding_fill) fill = recipe.style.fill;
      if (FormatOf(image) == PixelFormat::kGray) fill.fill(fill[0]);
    }
  }

  Status CheckHasPixels(const Source& image, const Draw& draw) const {
    const auto* part = std::get_if<PartView>(&SourceAccess::ViewOf(image));
    return part == nullptr ? Status() : CheckHolds(*part, SourceRectOf(draw, recipe.style));
  }

  Status CheckChoices(Span<const SampleKey> keys, size_t images) const {
    return keys.empty() && !recipe.is_random ? Status() : CheckOneEach("keys", keys, images);
  }

  static Status CheckChoices(Span<const Draw> draws, size_t images) {
    return CheckOneEach("draws", draws, images);
  }

  // An Image is an ImageView or a Source, and a Choice is a key or a draw.
  template <typename Image, typename Choice>
  Status Run(Call call, Span<const Image> images, Span<const Choice> choices,
             const OutputView& output, Executor* executor) const {
    FUSENORM_RETURN_IF_ERROR(CheckNotNull("images", images));
    FUSENORM_RETURN_IF_ERROR(CheckChoices(choices, images.size()));
    const Result<Target> target = TargetForCall();
    if (!target.ok() || images.empty()) return target.status();
    const std::optional<Size> padded = output.padded_size;
    if (padded) FUSENORM_RETURN_IF_ERROR(CheckSize("padded_size", *padded));
    const std::optional<Patches> patches = output.patches;
    if (patches) FUSENORM_RETURN_IF_ERROR(CheckPatches(output, *patches));
    if (patches && recipe.erasing_step)
      return Invalid("output has patches; expected a pipeline without RandomErasing");
    const int64_t row_unit = patches ? patches->side : 1;
    const DefaultFloatMode mode;
    const auto make_draw = [&](size_t i, const Source& image, Draw& draw) {
      return choices.empty() ? MakeDraw(image, SampleKey(), draw)
                             : MakeDraw(image, choices[i], draw);
    };

    // Draws are cheap, so all but the first are made again when they are used.
    Draw first;
    int64_t scratch_bytes = 0, work = 0;
    bool cuts_images = true;
    for (size_t i = 0; i < images.size(); ++i) {
      const Source& image = images[i];
      Draw later;
      Draw& draw = i == 0 ? first : later;
      Status status = CheckImageFits(image, images[0]);
      if (status.ok()) status = make_draw(i, image, draw);
      if (status.ok()) status = CheckHasPixels(image, draw);
      if (!status.ok()) return call == Call::kOne ? status : At(status, "image %zu", i);
      FUSENORM_RETURN_IF_ERROR(
          padded ? CheckFitsPadding(i, SizeOf(draw.window), *padded)
                 : CheckSameOutputSize(i, SizeOf(draw.window), SizeOf(first.window)));

      const TensorFormat& format = PlanFor(FormatOf(image)).format;
      const int channels = format.channel_count;
      Arena measured;
      const Renderer renderer(*target, image, draw, recipe.style, channels, {0, draw.window.height},
                              row_unit, measured);
      work += renderer.Work();
      if (patches) PatchWriter(*target, format, *patches, i, images.size(), measured);
      // Room is kept for effects even if this draw has none, so that a later one need not allocate.
      if (recipe.first_effect_step || !draw.effects.empty())
        work += EffectStage(*target, draw, channels == 4, measured).Work();
      work = std::min(work, INT64_MAX / 2);
      scratch_bytes = std::max(scratch_bytes, measured.bytes());
      cuts_images = cuts_images && !renderer.RepeatsRows() && draw.effects.empty();
    }
    const NormalizePlan& plan = PlanFor(FormatOf(images[0]));
    const Size size = padded.value_or(SizeOf(first.window));
    const Result<Outputs> outputs = CheckOutputs(output, plan.format, size, images);
    if (!outputs.ok() || call == Call::kCheckBatch) return outputs.status();

    const int64_t written = patches ? static_cast<int64_t>(outputs->bytes)
                                    : plan.format.Bytes(size) * static_cast<int64_t>(images.size());
    const Schedule schedule(executor, stores, written, size.height, images.size(), work,
                            cuts_images ? row_unit : size.height);
    // The frames of a clip, and other images of one size, need their resize's weights only once.
    const int64_t sharers = images.size() > 1 && scratch_bytes > 0 ? schedule.workers() : 0;
    Arena shared;
    shared.Take<LastWeights>(sharers);
    Scratch scratch;
    FUSENORM_RETURN_IF_ERROR(scratch.Reserve(scratch_bytes, schedule.workers(), shared.bytes()));
    auto* const last_weights = scratch.Shared().Take<LastWeights>(sharers);
    std::uninitialized_value_construct_n(last_weights, sharers);
    schedule.ForEachBand([&](int64_t worker, size_t i, Interval rows) {
      const Source& image = images[i];
      Draw later;
      if (i != 0) static_cast<void>(make_draw(i, image, later));
      const Draw& draw = i == 0 ? first : later;
      const Tensor tensor = outputs->TensorOf(i, SizeOf(draw.window));
      outputs->Pad(plan.format, i, tensor.size, rows);
      // From here on the rows are the window's, which a vertical flip maps within its own height.
      rows.end = std::min(rows.end, tensor.size.height);
      if (rows.size() <= 0) return;
      const int channels = plan.format.channel_count;
      Arena arena = scratch.ForWorker(worker);
      Renderer renderer(*target, image, draw, recipe.style, channels, rows, row_unit, arena);
      if (sharers > 0) renderer.ShareWeights(last_weights[worker]);
      TensorWriter writer = {*target, plan, tensor, draw.augment, schedule.stream()};
      std::optional<PatchWriter> in_patches;
      if (patches)
        writer.patches =
            &in_patches.emplace(*target, plan.format, *patches, i, images.size(), arena);
      if (draw.effects.empty()) return renderer.Run(writer);
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
      EffectStage(*target, draw, channels == 4, arena)
          .Run(renderer, *window_plans[channels / 4], writer);
    });
    return {};
  }

  Recipe recipe;
  Stores stores;
  int channel_count;                             // 0 if it follows the image's
  std::optional<NormalizePlan> plans[3];         // for 1, 3 and 4 channels
  std::optional<NormalizePlan> window_plans[2];  // without and with alpha
};

SampleKey SampleKey::View(uint64_t view) const noexcept {
  return {view == 0 ? seed : SeedOfView(seed, view), epoch, index};
}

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
  if (state().recipe.has_random_size && !FixedSize()) {
    return Invalid("the output's size depends on the key; take it from the draw that Sample gives");
  }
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
  return Sample(height, width, key, Orientation::kNone);
}

Result<Draw> Pipeline::Sample(int64_t height, int64_t width, const SampleKey& key,
                              Orientation orientation) const noexcept {
  Draw draw;
  FUSENORM_RETURN_IF_ERROR(state().recipe.Sample({height, width}, orientation, key, draw));
  return draw;
}

Result<Rect> Pipeline::SourceRect(const Draw& draw) const noexcept {
  const DefaultFloatMode mode;
  const Recipe& recipe = state().recipe;
  FUSENORM_RETURN_IF_ERROR(CheckSize("draw source", draw.source));
  FUSENORM_RETURN_IF_ERROR(CheckOrientation("draw orientation", draw.orientation));
  FUSENORM_RETURN_IF_ERROR(CheckDraw(draw, draw.source, recipe.erasing_step.has_value()));
  Draw adopted = draw;
  FUSENORM_RETURN_IF_ERROR(recipe.Adopt(adopted));
  return SourceRectOf(adopted, recipe.style);
}

Status Pipeline::Run(const Source& image, const SampleKey& key, const OutputView& output,
                     Executor* executor) const noexcept {
  return state().Run<Source, SampleKey>(Call::kOne, {&image, 1}, {&key, 1}, output, executor);
}

Status Pipeline::Run(const ImageView& image, const SampleKey& key, Buffer output,
                     Executor* executor) const noexcept {
  return Run(Source(image), key, output, executor);
}

Status Pipeline::Run(const Source& image, const Draw& draw, const OutputView& output,
                     Executor* executor) const noexcept {
  return state().Run<Source, Draw>(Call::kOne, {&image, 1}, {&draw, 1}, output, executor);
}

Status Pipeline::Run(const ImageView& image, const Draw& draw, Buffer output,
                     Executor* executor) const noexcept {
  return Run(Source(image), draw, output, executor);
}

Status Pipeline::Run(const Source& image, const OutputView& output,
                     Executor* executor) const noexcept {
  if (IsRandom()) return Invalid("this pipeline has random steps; expected a key or a draw");
  return Run(image, SampleKey(), output, executor);
}

Status Pipeline::Run(const ImageView& image, Buffer output, Executor* executor) const noexcept {
  return Run(Source(image), output, executor);
}

Status Pipeline::RunBatch(Span<const ImageView> images, Span<const SampleKey> keys, Buffer output,
                          Executor* executor) const noexcept {
  return state().Run(Call::kBatch, images, keys, output, executor);
}

Status Pipeline::CheckBatch(Span<const ImageView> images, Span<const SampleKey> keys,
                            Buffer output) const noexcept {
  return state().Run(Call::kCheckBatch, images, keys, output, nullptr);
}

Status Pipeline::RunBatch(Span<const ImageView> images, Span<const Draw> draws, Buffer output,
                          Executor* executor) const noexcept {
  return state().Run(Call::kBatch, images, draws, output, executor);
}

Status Pipeline::CheckBatch(Span<const ImageView> images, Span<const Draw> draws,
                            Buffer output) const noexcept {
  return state().Run(Call::kCheckBatch, images, draws, output, nullptr);
}

template <typename>
Status Pipeline::RunBatch(Span<const Source> images, Span<const SampleKey> keys,
                          const OutputView& output, Executor* executor) const noexcept {
  return state().Run(Call::kBatch, images, keys, output, executor);
}

template <typename>
Status Pipeline::CheckBatch(Span<const Source> images, Span<const SampleKey> keys,
                            const OutputView& output) const noexcept {
  return state().Run(Call::kCheckBatch, images, keys, output, nullptr);
}

template <typename>
Status Pipeline::RunBatch(Span<const Source> images, Span<const Draw> draws,
                          const OutputView& output, Executor* executor) const noexcept {
  return state().Run(Call::kBatch, images, draws, output, executor);
}

template <typename>
Status Pipeline::CheckBatch(Span<const Source> images, Span<const Draw> draws,
                            const OutputView& output) const noexcept {
  return state().Run(Call::kCheckBatch, images, draws, output, nullptr);
}

template Status Pipeline::RunBatch(Span<const Source>, Span<const SampleKey>, const OutputView&,
                                   Executor*) const noexcept;
template Status Pipeline::CheckBatch(Span<const Source>, Span<const SampleKey>,
                                     const OutputView&) const noexcept;
template Status Pipeline::RunBatch(Span<const Source>, Span<const Draw>, const OutputView&,
                                   Executor*) const noexcept;
template Status Pipeline::CheckBatch(Span<const Source>, Span<const Draw>,
                                     const OutputView&) const noexcept;

}  // namespace fusenorm
