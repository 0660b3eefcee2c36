// The C API's pipelines.

#include "dispatch/c/pipeline.h"

#include <algorithm>
#include <vector>

#include "dispatch/c/images.h"
#include "dispatch/c/steps.h"

using namespace fusenorm;               // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal;     // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal::c;  // NOLINT(google-build-using-namespace)

namespace fusenorm::internal::c {

Status CheckChannels(const fusenorm_pipeline& pipeline, PixelFormat format) {
  if (pipeline.pipeline.OutputChannels(format) == pipeline.channels) return {};
  return Invalid("image has %d channels, which FUSENORM_U8 keeps; expected the options' %d",
                 pipeline.pipeline.OutputChannels(format), pipeline.channels);
}

Status CheckHasKeys(const fusenorm_pipeline& pipeline, const fusenorm_key* keys) {
  if (keys != nullptr || !pipeline.pipeline.IsRandom()) return {};
  return Invalid("this pipeline has random steps; expected a key for each image");
}

Result<OutputView> ViewOf(const fusenorm_output* pointer) {
  const Result<fusenorm_output> output = Read("output", pointer);
  if (!output.ok()) return output.status();
  OutputView view = BufferOf(output->memory);
  view.row_stride = output->row_stride;
  view.plane_stride = output->plane_stride;
  view.image_stride = output->image_stride;
  if (output->padded_height != 0 || output->padded_width != 0)
    view.padded_size = {output->padded_height, output->padded_width};
  const Result<Span<int64_t>> mask = ElementsOf<int64_t>("mask", output->mask);
  if (!mask.ok()) return mask.status();
  view.mask = *mask;
  if (output->patch_side != 0)
    view.patches = {output->patch_side, output->patch_merge, output->patch_frames};
  return view;
}

}  // namespace fusenorm::internal::c

namespace {

Status SetDefaults(fusenorm_options& options) {
  options.channels = 3;
  std::fill_n(options.stddev, 4, 1.0f);
  return {};
}

Result<NormalizeOptions> OptionsOf(const fusenorm_options* pointer) {
  NormalizeOptions options;
  if (pointer == nullptr) return options;
  const Result<fusenorm_options> given = Read("options", pointer);
  if (!given.ok()) return given.status();
  const int32_t channels = given->channels;
  if (channels != 1 && channels != 3 && channels != 4)
    return Invalid("channels is %d; expected 1, 3 or 4", channels);
  options.normalization = {{given->mean, given->mean + channels},
                           {given->stddev, given->stddev + channels}};
  options.dtype = static_cast<DType>(given->dtype);
  options.layout = static_cast<Layout>(given->layout);
  options.bgr_output = given->bgr_output != 0;
  if (given->quantization_scale != 0 || given->zero_point != 0)
    options.quantization = {given->quantization_scale, given->zero_point};
  if (given->pillow != 0) options.pillow = given->pillow;
  if (given->streams != 0) options.stores = Stores::kStreaming;
  options.scaling = static_cast<Scaling>(given->scaling);
  options.resampling = static_cast<Resampling>(given->resampling);
  return options;
}

Result<fusenorm_image> ReadImage(const fusenorm_pipeline& pipeline, const fusenorm_image* images,
                                 size_t index = 0) {
  Result<fusenorm_image> image = Read("image", images, index);
  if (!image.ok()) return image;
  const Result<PixelFormat> format = PixelFormatOf(*image);
  if (!format.ok()) return format.status();
  FUSENORM_RETURN_IF_ERROR(CheckChannels(pipeline, *format));
  return image;
}

Result<Draw> Sample(const fusenorm_pipeline& pipeline, const fusenorm_image& image,
                    const fusenorm_key* key) {
  return pipeline.pipeline.Sample(image.height, image.width, KeyOf(key),
                                  static_cast<Orientation>(image.orientation));
}

void MapPoints(const Draw& draw, bool to_output, double* at, size_t count) {
  for (size_t i = 0; i < count; ++i, at += 2) {
    const Point point = to_output ? draw.ToOutput({at[0], at[1]}) : draw.ToSource({at[0], at[1]});
    at[0] = point.x;
    at[1] = point.y;
  }
}

Box BoxAt(const double* edges) { return {edges[0], edges[1], edges[2], edges[3]}; }

Status MapBoxes(const Draw& draw, bool to_output, double* at, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const Status status = BoxAt(at + 4 * i).Check();
    if (!status.ok()) return At(status, "box %zu", i);
  }
  for (size_t i = 0; i < count; ++i, at += 4) {
    const Box box = to_output ? draw.BoxToOutput(BoxAt(at)) : draw.BoxToSource(BoxAt(at));
    const double edges[] = {box.left, box.top, box.right, box.bottom};
    std::copy_n(edges, 4, at);
  }
  return {};
}

}  // namespace

fusenorm_status fusenorm_options_init(fusenorm_options* options, size_t struct_size,
                                      fusenorm_error* error) {
  return Init("options", options, struct_size, error, SetDefaults);
}

fusenorm_status fusenorm_output_init(fusenorm_output* output, size_t struct_size,
                                     fusenorm_error* error) {
  return Init("output", output, struct_size, error, [](fusenorm_output& defaults) {
    defaults.patch_merge = defaults.patch_frames = 1;
    return Status();
  });
}

fusenorm_status fusenorm_pipeline_create(const fusenorm_step* steps, size_t step_count,
                                         const fusenorm_options* options,
                                         fusenorm_pipeline** pipeline, fusenorm_error* error) {
  return Report(error, [&] {
    FUSENORM_RETURN_IF_ERROR(CheckPointer("pipeline", pipeline));
    if (step_count > 0) FUSENORM_RETURN_IF_ERROR(CheckPointer("steps", steps));
    const Result<NormalizeOptions> converted = OptionsOf(options);
    if (!converted.ok()) return converted.status();
    const auto channels = static_cast<int>(converted->normalization.mean.size());
    std::vector<Step> list;
    for (size_t i = 0; i < step_count; ++i) {
      const Result<fusenorm_step> given = Read("it", steps, i);
      const Result<Step> step = given.ok() ? StepOf(*given, channels) : given.status();
      if (!step.ok()) return At(step.status(), "step %zu", i);
      list.push_back(*step);
    }
    const Result<Pipeline> made = Pipeline::Create(list, *converted);
    if (made.ok()) *pipeline = new fusenorm_pipeline{*made, channels};
    return made.status();
  });
}

void fusenorm_pipeline_destroy(fusenorm_pipeline* pipeline) { delete pipeline; }

// No step of the C API lets the output's size depend on the key.
fusenorm_status fusenorm_pipeline_shape(const fusenorm_pipeline* pipeline,
                                        const fusenorm_image* image, fusenorm_shape* shape,
                                        fusenorm_error* error) {
  return Report(error, [&] {
    FUSENORM_RETURN_IF_ERROR(CheckPointer("shape", shape));
    FUSENORM_RETURN_IF_ERROR(CheckPointer("pipeline", pipeline));
    const Result<fusenorm_image> given = ReadImage(*pipeline, image);
    if (!given.ok()) return given.status();
    const Result<Draw> draw = Sample(*pipeline, *given, nullptr);
    if (!draw.ok()) return draw.status();
    *shape = {pipeline->channels, draw->window.height, draw->window.width,
              pipeline->pipeline.OutputBytes(*draw, *PixelFormatOf(*given))};
    return Status();
  });
}

fusenorm_status fusenorm_pipeline_run(const fusenorm_pipeline* pipeline,
                                      const fusenorm_image* images, const fusenorm_key* keys,
                                      size_t count, const fusenorm_output* output,
                                      fusenorm_pool* pool, fusenorm_error* error) {
  return Report(error, [&] {
    FUSENORM_RETURN_IF_ERROR(CheckPointer("pipeline", pipeline));
    const Result<OutputView> view = ViewOf(output);
    if (!view.ok() || count == 0) return view.status();
    FUSENORM_RETURN_IF_ERROR(CheckPointer("images", images));
    FUSENORM_RETURN_IF_ERROR(CheckHasKeys(*pipeline, keys));
    std::vector<Source> sources;
    std::vector<SampleKey> sample_keys;
    for (size_t i = 0; i < count; ++i) {
      const Result<fusenorm_image> image = ReadImage(*pipeline, images, i);
      const Result<Source> source = image.ok() ? SourceOf(*image) : image.status();
      if (!source.ok()) return At(source.status(), "image %zu", i);
      sources.push_back(*source);
      if (keys != nullptr) sample_keys.push_back(KeyOf(keys + i));
    }
    return pipeline->pipeline.RunBatch(sources, sample_keys, *view, ExecutorOf(pool));
  });
}

fusenorm_status fusenorm_pipeline_map(const fusenorm_pipeline* pipeline,
                                      const fusenorm_image* image, const fusenorm_key* key,
                                      int32_t mapping, double* coordinates, size_t count,
                                      fusenorm_error* error) {
  return Report(error, [&] {
    FUSENORM_RETURN_IF_ERROR(CheckPointer("pipeline", pipeline));
    const Result<fusenorm_image> given = ReadImage(*pipeline, image);
    if (!given.ok()) return given.status();
    const Result<Draw> draw = Sample(*pipeline, *given, key);
    if (!draw.ok()) return draw.status();
    FUSENORM_RETURN_IF_ERROR(CheckHasKeys(*pipeline, key));
    if (count > 0) FUSENORM_RETURN_IF_ERROR(CheckPointer("coordinates", coordinates));
    if (mapping == FUSENORM_POINTS_TO_OUTPUT || mapping == FUSENORM_POINTS_TO_SOURCE) {
      MapPoints(*draw, mapping == FUSENORM_POINTS_TO_OUTPUT, coordinates, count);
    } else if (mapping == FUSENORM_BOXES_TO_OUTPUT || mapping == FUSENORM_BOXES_TO_SOURCE) {
      return MapBoxes(*draw, mapping == FUSENORM_BOXES_TO_OUTPUT, coordinates, count);
    } else {
      return Invalid(
          "mapping is %d; expected one from FUSENORM_POINTS_TO_OUTPUT to FUSENORM_BOXES_TO_SOURCE",
          mapping);
    }
    return Status();
  });
}
