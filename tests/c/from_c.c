#include "tests/c/from_c.h"

#include <fusenorm/c.h>
#include <string.h>

#define CHECK(condition) \
  if (!(condition)) return #condition
#define CHECK_OK(call) \
  if ((call) != FUSENORM_OK) return #call
/* The call passes &error. */
#define CHECK_REFUSED(call, words) \
  if ((call) != FUSENORM_INVALID_ARGUMENT || strstr(error.message, words) == NULL) return #call

/* A built program relies on these, so a struct may only ever grow beyond them. */
typedef char
    SizesAreThoseOfVersion1[sizeof(void*) != 8 || (offsetof(fusenorm_step, min_pixels) == 200 &&
                                                   offsetof(fusenorm_options, scaling) == 72 &&
                                                   offsetof(fusenorm_image, stored_height) == 136 &&
                                                   offsetof(fusenorm_output, patch_side) == 80 &&
                                                   sizeof(fusenorm_group_norm) == 224)
                                ? 1
                                : -1];

static int IsNear(float value, double expected) {
  return value > expected - 1e-5 && value < expected + 1e-5;
}

static const char* CheckPipeline(fusenorm_pool* pool) {
  const uint8_t pixel[] = {51, 0, 255};
  const float mean[] = {0.485f, 0.456f, 0.406f}, stddev[] = {0.229f, 0.224f, 0.225f};
  fusenorm_options options;
  CHECK_OK(fusenorm_options_init(&options, sizeof options, NULL));
  memcpy(options.mean, mean, sizeof mean);
  memcpy(options.stddev, stddev, sizeof stddev);
  fusenorm_pipeline* pipeline = NULL;
  CHECK_OK(fusenorm_pipeline_create(NULL, 0, &options, &pipeline, NULL));

  fusenorm_image image;
  CHECK_OK(fusenorm_image_init(&image, sizeof image, NULL));
  image.format = FUSENORM_BGR;
  image.height = image.width = 1;
  image.planes[0].memory = (fusenorm_const_buffer){pixel, sizeof pixel};
  float values[3];
  fusenorm_output output;
  CHECK_OK(fusenorm_output_init(&output, sizeof output, NULL));
  output.memory = (fusenorm_buffer){values, sizeof values};
  CHECK_OK(fusenorm_pipeline_run(pipeline, &image, NULL, 1, &output, pool, NULL));
  CHECK(IsNear(values[0], 2.248908) && IsNear(values[1], -2.035714) &&
        IsNear(values[2], -0.915556));
  fusenorm_pipeline_destroy(pipeline);
  return NULL;
}

static const char* CheckGroupNorm(fusenorm_pool* pool) {
  const float x[] = {1, 2, 3, 4}, dy[] = {1, 0, 0, 0};
  float y[4], dx[4], dgamma[2], dbeta[2];
  double moments[3];
  fusenorm_group_norm call;
  CHECK_OK(fusenorm_group_norm_init(&call, sizeof call, NULL));
  call.batch = call.groups = 1;
  call.channels = call.spatial = 2;
  call.x = (fusenorm_const_buffer){x, sizeof x};
  call.y = (fusenorm_buffer){y, sizeof y};
  call.moments = (fusenorm_buffer){moments, sizeof moments};
  call.dy = (fusenorm_const_buffer){dy, sizeof dy};
  call.dx = (fusenorm_buffer){dx, sizeof dx};
  call.dgamma = (fusenorm_buffer){dgamma, sizeof dgamma};
  call.dbeta = (fusenorm_buffer){dbeta, sizeof dbeta};
  CHECK_OK(fusenorm_group_norm_forward(&call, pool, NULL));
  CHECK(IsNear(y[0], -1.341635) && IsNear(y[2], 0.447212));
  CHECK(moments[0] == 4 && moments[1] == 2.5 && moments[2] == 1.25);
  CHECK_OK(fusenorm_group_norm_backward(&call, pool, NULL));
  CHECK(IsNear(dx[0], 0.26833) && IsNear(dx[1], -0.35777) && IsNear(dx[3], 0.17889));
  CHECK(IsNear(dgamma[0], -1.34164) && dgamma[1] == 0 && dbeta[0] == 1 && dbeta[1] == 0);
  return NULL;
}

const char* CheckKnownValuesFromC(void) {
  const char* const before = fusenorm_active_target();
  fusenorm_pool* pool = NULL;
  CHECK_OK(fusenorm_pool_create(2, &pool, NULL));
  const char *name = NULL, *fault = NULL;
  for (size_t i = 0; fault == NULL && fusenorm_target_name(i) != NULL; ++i) {
    name = fusenorm_target_name(i);
    CHECK_OK(fusenorm_set_target(name, NULL));
    CHECK(strcmp(fusenorm_active_target(), name) == 0);
    fault = CheckPipeline(pool);
    if (fault == NULL) fault = CheckGroupNorm(i % 2 == 0 ? pool : NULL);
  }
  fusenorm_pool_destroy(pool);
  CHECK_OK(fusenorm_set_target(before, NULL));
  if (fault != NULL) return fault;
  CHECK(name != NULL && strcmp(name, "scalar") == 0);
  return NULL;
}

static const char* CheckCreateErrors(void) {
  fusenorm_error error;
  fusenorm_step steps[2];
  fusenorm_options options;
  fusenorm_pipeline* pipeline = NULL;
  CHECK_REFUSED(fusenorm_step_init(NULL, sizeof *steps, FUSENORM_RESIZE, &error), "step is null");
  CHECK_REFUSED(fusenorm_step_init(steps, sizeof steps, FUSENORM_RESIZE, &error),
                "struct_size of 448");
  CHECK_REFUSED(fusenorm_step_init(steps, sizeof *steps, 12, &error), "kind is 12");
  CHECK_REFUSED(fusenorm_options_init(&options, 0, &error), "struct_size of 0");
  CHECK_OK(fusenorm_options_init(&options, sizeof options, NULL));
  CHECK_OK(fusenorm_step_init(steps, sizeof *steps, FUSENORM_RESIZE, NULL));
  CHECK_REFUSED(fusenorm_pipeline_create(steps, 1, NULL, &pipeline, &error), "short_side or size");
  steps[0].short_side = 5;
  steps[1] = steps[0];
  steps[1].struct_size = 8;
  CHECK_REFUSED(fusenorm_pipeline_create(steps, 2, NULL, &pipeline, &error),
                "step 1: it has a struct_size");
  CHECK_REFUSED(fusenorm_pipeline_create(NULL, 1, NULL, &pipeline, &error), "steps is null");
  CHECK_REFUSED(fusenorm_pipeline_create(steps, 1, NULL, NULL, &error), "pipeline is null");
  options.channels = 5;
  CHECK_REFUSED(fusenorm_pipeline_create(steps, 1, &options, &pipeline, &error), "channels is 5");
  options.channels = 3;
  options.layout = -1;
  CHECK_REFUSED(fusenorm_pipeline_create(steps, 1, &options, &pipeline, &error), "layout is -1");
  steps[0].filter = 99;
  CHECK_REFUSED(fusenorm_pipeline_create(steps, 1, NULL, &pipeline, &error), "filter is 99");
  steps[0].kind = -7;
  CHECK_REFUSED(fusenorm_pipeline_create(steps, 1, NULL, &pipeline, &error), "kind is -7");
  CHECK(fusenorm_pipeline_create(steps, 1, NULL, &pipeline, NULL) == FUSENORM_INVALID_ARGUMENT);
  CHECK(pipeline == NULL);
  return NULL;
}

static const char* CheckRunErrors(const fusenorm_pipeline* random) {
  static const uint8_t kPixels[12];
  const fusenorm_key key = {1, 2, 3};
  float values[12] = {0};
  double point[2] = {1, 1};
  fusenorm_error error;
  fusenorm_shape shape;
  fusenorm_image good, image;
  fusenorm_output output;
  CHECK_OK(fusenorm_image_init(&good, sizeof good, NULL));
  good.height = good.width = 2;
  good.planes[0].memory = (fusenorm_const_buffer){kPixels, sizeof kPixels};
  CHECK_OK(fusenorm_output_init(&output, sizeof output, NULL));
  output.memory = (fusenorm_buffer){values, sizeof values};

  CHECK_REFUSED(fusenorm_pipeline_run(NULL, &good, &key, 1, &output, NULL, &error),
                "pipeline is null");
  CHECK_REFUSED(fusenorm_pipeline_run(random, NULL, &key, 1, &output, NULL, &error),
                "images is null");
  CHECK_REFUSED(fusenorm_pipeline_run(random, &good, NULL, 1, &output, NULL, &error), "key");
  CHECK_REFUSED(fusenorm_pipeline_run(random, &good, &key, 1, NULL, NULL, &error),
                "output is null");
#define CHECK_IMAGE_REFUSED(change, words) \
  image = good;                            \
  (change);                                \
  CHECK_REFUSED(fusenorm_pipeline_run(random, &image, &key, 1, &output, NULL, &error), words)
  CHECK_IMAGE_REFUSED(image.struct_size += 8, "struct_size of 152");
  CHECK_IMAGE_REFUSED(image.format = 10, "format is 10");
  CHECK_IMAGE_REFUSED(image.orientation = 0, "orientation is 0");
  CHECK_IMAGE_REFUSED(image.height = INT64_MAX, "height");
  CHECK_IMAGE_REFUSED(image.planes[0].memory.bytes = 11, "has 11 bytes; expected 12");
  CHECK_IMAGE_REFUSED(image.planes[0].memory.data = NULL, "memory is null");
  CHECK_IMAGE_REFUSED(image.planes[0].row_stride = INT64_MIN, "row_stride");
  CHECK_IMAGE_REFUSED(image.planes[0].row_stride = 5, "row_stride is 5");
  CHECK_IMAGE_REFUSED(image.format = FUSENORM_YUV_PLANES, "planes u and v");
  CHECK_IMAGE_REFUSED((image.format = FUSENORM_NV12, image.yuv_matrix = 2), "matrix is 2");
  output.mask = (fusenorm_buffer){point, 7};
  CHECK_IMAGE_REFUSED(image.width = 2, "mask has 7 bytes");

  CHECK_REFUSED(fusenorm_pipeline_shape(NULL, &good, &shape, &error), "pipeline is null");
  CHECK_REFUSED(fusenorm_pipeline_shape(random, NULL, &shape, &error), "image is null");
  CHECK_REFUSED(fusenorm_pipeline_shape(random, &good, NULL, &error), "shape is null");
  CHECK_REFUSED(fusenorm_pipeline_map(random, &good, &key, 4, point, 1, &error), "mapping is 4");
  CHECK_REFUSED(fusenorm_pipeline_map(random, &good, NULL, 0, point, 1, &error), "key");
  CHECK_REFUSED(fusenorm_pipeline_map(random, &good, &key, 0, NULL, 1, &error),
                "coordinates is null");
  return NULL;
}

const char* CheckErrorsFromC(void) {
  fusenorm_error error;
  fusenorm_pool* pool = NULL;
  CHECK_REFUSED(fusenorm_set_target("avx3", &error), "avx3");
  CHECK_REFUSED(fusenorm_set_target(NULL, &error), "null");
  CHECK_REFUSED(fusenorm_pool_create(0, &pool, &error), "threads is 0");
  CHECK_REFUSED(fusenorm_pool_create(2, NULL, &error), "pool is null");
  fusenorm_pool_destroy(NULL);
  fusenorm_pipeline_destroy(NULL);

  fusenorm_group_norm call;
  CHECK_OK(fusenorm_group_norm_init(&call, sizeof call, NULL));
  CHECK_REFUSED(fusenorm_group_norm_forward(NULL, NULL, &error), "call is null");
  call.groups = 1;
  call.activation = 3;
  CHECK_REFUSED(fusenorm_group_norm_forward(&call, NULL, &error), "activation is 3");
  call.moments.bytes = 16;
  CHECK_REFUSED(fusenorm_group_norm_backward(&call, NULL, &error), "multiple of 24");
  call.struct_size = 1;
  CHECK_REFUSED(fusenorm_group_norm_backward(&call, NULL, &error), "struct_size of 1,");

  fusenorm_step flip;
  fusenorm_pipeline* random = NULL;
  CHECK_OK(fusenorm_step_init(&flip, sizeof flip, FUSENORM_RANDOM_VERTICAL_FLIP, NULL));
  CHECK_OK(fusenorm_pipeline_create(&flip, 1, NULL, &random, NULL));
  const char* const fault = CheckRunErrors(random);
  fusenorm_pipeline_destroy(random);
  return fault != NULL ? fault : CheckCreateErrors();
}
