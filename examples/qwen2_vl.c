/* Makes Qwen2-VL's input, with the bits of transformers' Qwen2VLImageProcessor. It reads a binary
 * PPM, writes pixel_values as float32, and prints image_grid_thw.
 *
 *   cc qwen2_vl.c $(pkg-config --cflags --libs fusenorm-c) -o qwen2_vl
 *   djpeg -pnm cat.jpg > cat.ppm && ./qwen2_vl cat.ppm pixel_values.bin
 */

#include <fusenorm/c.h>
#include <stdio.h>
#include <stdlib.h>

/* From the model's preprocessor_config.json. These are the processor's defaults. */
enum { kPatchSize = 14, kMergeSize = 2, kTemporalPatchSize = 2 };
enum { kMinPixels = 56 * 56, kMaxPixels = 28 * 28 * 1280 };
static const float kMean[] = {0.48145466f, 0.4578275f, 0.40821073f};
static const float kStd[] = {0.26862954f, 0.26130258f, 0.27577711f};

static fusenorm_error error;

static void Require(int holds, const char* message) {
  if (holds) return;
  fprintf(stderr, "qwen2_vl: %s\n", message);
  exit(EXIT_FAILURE);
}

static void Check(fusenorm_status status) { Require(status == FUSENORM_OK, error.message); }

static fusenorm_pipeline* MakePipeline(void) {
  fusenorm_step resize;
  Check(fusenorm_step_init(&resize, sizeof resize, FUSENORM_RESIZE_TO_AREA, &error));
  resize.min_pixels = kMinPixels;
  resize.max_pixels = kMaxPixels;
  resize.multiple = kPatchSize * kMergeSize;

  /* The arithmetic of the default back end, torchvision. For Pillow's, leave `resampling` and
   * `scaling` alone, and give the constants as they are. */
  fusenorm_options options;
  Check(fusenorm_options_init(&options, sizeof options, &error));
  options.resampling = FUSENORM_PYTORCH;
  options.scaling = FUSENORM_NO_SCALING;
  for (int c = 0; c < 3; ++c) {
    options.mean[c] = kMean[c] * 255.0f;
    options.stddev[c] = kStd[c] * 255.0f;
  }

  fusenorm_pipeline* pipeline = NULL;
  Check(fusenorm_pipeline_create(&resize, 1, &options, &pipeline, &error));
  return pipeline;
}

/* Stands in for your decoder. It gives the pixels, for the caller to free. */
static void* ReadPpm(const char* path, fusenorm_image* image) {
  FILE* file = fopen(path, "rb");
  Require(file != NULL, "cannot open the input");
  unsigned width = 0, height = 0, most = 0;
  Require(fscanf(file, "P6 %4u %4u %3u%*c", &width, &height, &most) == 3 && most == 255,
          "expected a binary PPM of 8 bits, with sides below 10000");
  const size_t bytes = (size_t)3 * width * height;
  void* pixels = malloc(bytes);
  Require(pixels != NULL && fread(pixels, 1, bytes, file) == bytes, "cannot read the pixels");
  fclose(file);

  Check(fusenorm_image_init(image, sizeof *image, &error));
  image->height = height;
  image->width = width;
  image->planes[0].memory = (fusenorm_const_buffer){pixels, bytes};
  return pixels;
}

int main(int argc, char** argv) {
  Require(argc == 3, "usage: qwen2_vl INPUT.ppm OUTPUT");
  fusenorm_pipeline* pipeline = MakePipeline();
  fusenorm_image image;
  void* pixels = ReadPpm(argv[1], &image);

  /* A patch holds two frames, so a single image is written twice. For a video, give all its frames
   * to one call, and make room for an even number of them. */
  fusenorm_shape shape;
  Check(fusenorm_pipeline_shape(pipeline, &image, &shape, &error));
  const size_t bytes = shape.bytes * kTemporalPatchSize;
  void* pixel_values = malloc(bytes);
  Require(pixel_values != NULL, "out of memory");

  fusenorm_output output;
  Check(fusenorm_output_init(&output, sizeof output, &error));
  output.memory = (fusenorm_buffer){pixel_values, bytes};
  output.patch_side = kPatchSize;
  output.patch_merge = kMergeSize;
  output.patch_frames = kTemporalPatchSize;
  Check(fusenorm_pipeline_run(pipeline, &image, NULL, 1, &output, NULL, &error));

  FILE* file = fopen(argv[2], "wb");
  Require(file != NULL && fwrite(pixel_values, 1, bytes, file) == bytes && fclose(file) == 0,
          "cannot write the output");
  printf("image_grid_thw: 1 %d %d\n", (int)(shape.height / kPatchSize),
         (int)(shape.width / kPatchSize));

  free(pixel_values);
  free(pixels);
  fusenorm_pipeline_destroy(pipeline);
  return EXIT_SUCCESS;
}
