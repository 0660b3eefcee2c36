// The C API's JPEG files. A build without fusenorm-jpeg has no_jpeg.cc in place of this.

#include "fusenorm/jpeg.h"

#include <vector>

#include "dispatch/c/pipeline.h"
#include "dispatch/image/turn.h"

using namespace fusenorm;               // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal;     // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal::c;  // NOLINT(google-build-using-namespace)

namespace {

Result<JpegOptions> OptionsOf(const fusenorm_jpeg_options* pointer) {
  if (pointer == nullptr) return JpegOptions();
  const Result<fusenorm_jpeg_options> given = Read("options", pointer);
  if (!given.ok()) return given.status();
  return JpegOptions{given->draft != 0, given->max_pixels, given->exif_orientation != 0};
}

Result<JpegPipeline> JpegPipelineOf(const fusenorm_pipeline* pipeline,
                                    const fusenorm_jpeg_options* options) {
  FUSENORM_RETURN_IF_ERROR(CheckPointer("pipeline", pipeline));
  FUSENORM_RETURN_IF_ERROR(CheckChannels(*pipeline, PixelFormat::kRGB));
  const Result<JpegOptions> converted = OptionsOf(options);
  if (!converted.ok()) return converted.status();
  return JpegPipeline(pipeline->pipeline, *converted);
}

}  // namespace

fusenorm_status fusenorm_jpeg_options_init(fusenorm_jpeg_options* options, size_t struct_size,
                                           fusenorm_error* error) {
  return Init("options", options, struct_size, error, [](fusenorm_jpeg_options& defaults) {
    defaults.max_pixels = JpegOptions().max_pixels;
    return Status();
  });
}

fusenorm_status fusenorm_jpeg_describe(const fusenorm_const_buffer* file,
                                       const fusenorm_jpeg_options* options, fusenorm_image* image,
                                       fusenorm_error* error) {
  return Report(error, [&] {
    FUSENORM_RETURN_IF_ERROR(CheckPointer("file", file));
    FUSENORM_RETURN_IF_ERROR(CheckStruct("image", image));
    const Result<JpegOptions> converted = OptionsOf(options);
    if (!converted.ok()) return converted.status();
    const Result<Pipeline> no_steps = Pipeline::Create({});
    if (!no_steps.ok()) return no_steps.status();
    const Result<Draw> draw = JpegPipeline(*no_steps, *converted).Sample(BufferOf(*file), {});
    if (!draw.ok()) return draw.status();
    const Size stored = image::Turn(draw->orientation).Swapped(draw->source);
    image->format = FUSENORM_RGB;
    image->orientation = static_cast<int32_t>(draw->orientation);
    image->height = stored.height;
    image->width = stored.width;
    return Status();
  });
}

fusenorm_status fusenorm_jpeg_run(const fusenorm_pipeline* pipeline,
                                  const fusenorm_const_buffer* file,
                                  const fusenorm_jpeg_options* options, const fusenorm_key* key,
                                  const fusenorm_output* output, fusenorm_pool* pool,
                                  fusenorm_error* error) {
  return Report(error, [&] {
    const Result<JpegPipeline> jpeg = JpegPipelineOf(pipeline, options);
    if (!jpeg.ok()) return jpeg.status();
    FUSENORM_RETURN_IF_ERROR(CheckPointer("file", file));
    FUSENORM_RETURN_IF_ERROR(CheckHasKeys(*pipeline, key));
    const Result<OutputView> view = ViewOf(output);
    if (!view.ok()) return view.status();
    return jpeg->Run(BufferOf(*file), KeyOf(key), *view, ExecutorOf(pool));
  });
}

fusenorm_status fusenorm_jpeg_run_batch(const fusenorm_pipeline* pipeline,
                                        const fusenorm_const_buffer* files,
                                        const fusenorm_jpeg_options* options,
                                        const fusenorm_key* keys, size_t count,
                                        const fusenorm_buffer* output, fusenorm_pool* pool,
                                        fusenorm_status* statuses, fusenorm_error* error) {
  std::vector<Status> outcomes;  // empty until the files are tried
  const fusenorm_status code = Report(error, [&] {
    const Result<JpegPipeline> jpeg = JpegPipelineOf(pipeline, options);
    if (!jpeg.ok() || count == 0) return jpeg.status();
    FUSENORM_RETURN_IF_ERROR(CheckPointer("files", files));
    FUSENORM_RETURN_IF_ERROR(CheckHasKeys(*pipeline, keys));
    FUSENORM_RETURN_IF_ERROR(CheckPointer("output", output));
    std::vector<ConstBuffer> buffers;
    std::vector<SampleKey> sample_keys;
    for (size_t i = 0; i < count; ++i) {
      buffers.push_back(BufferOf(files[i]));
      if (keys != nullptr) sample_keys.push_back(KeyOf(keys + i));
    }
    if (statuses != nullptr) outcomes.resize(count);
    return jpeg->RunBatch(buffers, sample_keys, BufferOf(*output), ExecutorOf(pool), outcomes);
  });
  for (size_t i = 0; statuses != nullptr && i < count; ++i)
    statuses[i] = outcomes.empty() ? code : static_cast<fusenorm_status>(outcomes[i].code());
  return code;
}
