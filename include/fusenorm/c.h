/* fusenorm for C99, and for any language that can call C. Its pkg-config name is fusenorm-c.
 *
 * Errors. A function that can fail returns a fusenorm_status. If that is not FUSENORM_OK, it has
 * put a message in `error` unless that is null, and has written no output, but for a batch of
 * files.
 *
 * Structs. One that begins with `struct_size` may gain fields at its end in a later version. Fill
 * it with its defaults through its _init function, passing sizeof, and then set the fields that you
 * need. Later versions go on taking the sizes of earlier ones, so a built program keeps working.
 *
 * Constants are stored as int32_t, and a flag is 0 or 1. The fields mean what those of the C++
 * headers do. Any number of threads may share a pipeline or a pool. */

#ifndef FUSENORM_INCLUDE_FUSENORM_C_H_
#define FUSENORM_INCLUDE_FUSENORM_C_H_

/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t fusenorm_status;
enum { FUSENORM_OK, FUSENORM_INVALID_ARGUMENT, FUSENORM_UNSUPPORTED, FUSENORM_OUT_OF_MEMORY };

typedef struct fusenorm_error {
  char message[256];
} fusenorm_error;

/* The caller's memory, aligned to its elements. What is optional is left out by leaving it zero. */
typedef struct fusenorm_buffer {
  void* data;
  size_t bytes;
} fusenorm_buffer;

typedef struct fusenorm_const_buffer {
  const void* data;
  size_t bytes;
} fusenorm_const_buffer;

enum { FUSENORM_F32, FUSENORM_F16, FUSENORM_BF16, FUSENORM_U8, FUSENORM_I8 };
enum { FUSENORM_NCHW, FUSENORM_NHWC, FUSENORM_NC4HW4 };

/* "major.minor.patch", of the library that is linked or loaded. */
const char* fusenorm_version(void);

/* ---- Targets: the instruction sets that the kernels use ---- */

/* The names of those that this CPU can run, best first, and then null. */
const char* fusenorm_target_name(size_t index);
/* Empty while the environment variable FUSENORM_TARGET holds a bad name. */
const char* fusenorm_active_target(void);
/* Applies to the whole process. */
fusenorm_status fusenorm_set_target(const char* name, fusenorm_error* error);

/* ---- Threads. A call whose pool is null uses the calling thread alone. ---- */

typedef struct fusenorm_pool fusenorm_pool;

/* The caller of a function is one of the `threads`. */
fusenorm_status fusenorm_pool_create(int32_t threads, fusenorm_pool** pool, fusenorm_error* error);
/* Like every _destroy function, it takes null too. */
void fusenorm_pool_destroy(fusenorm_pool* pool);

/* ---- Pipelines: from pixels to a model's tensor ---- */

enum {
  FUSENORM_RESIZE,              /* height and width, or else short_side, max_size or both */
  FUSENORM_CENTER_CROP,         /* height and width */
  FUSENORM_LETTERBOX,           /* height and width */
  FUSENORM_RANDOM_RESIZED_CROP, /* height and width */
  FUSENORM_RANDOM_CROP,         /* height and width */
  FUSENORM_RANDOM_HORIZONTAL_FLIP,
  FUSENORM_RANDOM_VERTICAL_FLIP,
  FUSENORM_RANDOM_ERASING,
  FUSENORM_COLOR_JITTER,
  FUSENORM_RAND_AUGMENT,
  FUSENORM_TRIVIAL_AUGMENT_WIDE,
  FUSENORM_RESIZE_TO_AREA /* min_pixels, max_pixels and multiple */
};
enum { FUSENORM_BILINEAR, FUSENORM_BICUBIC, FUSENORM_NEAREST, FUSENORM_LANCZOS };
enum { FUSENORM_ROUND_AS_TORCHVISION, FUSENORM_ROUND_AS_HUGGING_FACE };
enum { FUSENORM_PAD_CONSTANT, FUSENORM_PAD_EDGE, FUSENORM_PAD_REFLECT, FUSENORM_PAD_SYMMETRIC };

/* A step reads only the fields that its kind has in steps.h or effect_steps.h. */
typedef struct fusenorm_step {
  size_t struct_size;
  int32_t kind;
  int32_t filter;
  int32_t antialias;
  int32_t rounding;
  int64_t height;
  int64_t width;
  int64_t short_side; /* this and the next two are 0 if unset */
  int64_t max_size;
  int64_t stride;
  int32_t enlarge;
  int32_t center;
  int64_t padding[4]; /* left, top, right, bottom */
  int32_t pad_if_needed;
  int32_t padding_mode;
  double p;
  double scale[2]; /* the least and the most */
  double ratio[2];
  double brightness; /* these four are strengths */
  double contrast;
  double saturation;
  double hue;
  int32_t num_ops;
  int32_t magnitude;
  uint8_t fill[4];           /* R, G, B, A; a grey output takes the first */
  int32_t erases_with_noise; /* and not with 0 */
  int64_t min_pixels;
  int64_t max_pixels;
  int64_t multiple;
} fusenorm_step;

fusenorm_status fusenorm_step_init(fusenorm_step* step, size_t struct_size, int32_t kind,
                                   fusenorm_error* error);

enum { FUSENORM_SCALE_BY_DIVIDING, FUSENORM_SCALE_BY_MULTIPLYING, FUSENORM_NO_SCALING };
enum { FUSENORM_PILLOW, FUSENORM_PYTORCH, FUSENORM_PYTORCH_LEGACY_NEAREST };

/* The output is (pixel / 255 - mean[c]) / stddev[c]. By default that is pixel / 255, in three
 * channels of FUSENORM_F32 and FUSENORM_NCHW. */
typedef struct fusenorm_options {
  size_t struct_size;
  int32_t channels; /* 1, 3 or 4 */
  float mean[4];    /* R, G, B, A */
  float stddev[4];
  int32_t dtype;
  int32_t layout;
  int32_t bgr_output;
  /* FUSENORM_I8 needs a scale. With a scale of 0, FUSENORM_U8 gives the pixels themselves, which
   * must then have that many channels. */
  float quantization_scale;
  int32_t zero_point;
  int32_t pillow;     /* 12 or 13 asks for every bit of that version's resize; 0 if unset */
  int32_t streams;    /* writes around the cache, for a large batch that is filled image by image */
  int32_t scaling;    /* with FUSENORM_NO_SCALING, the output is (pixel - mean[c]) / stddev[c] */
  int32_t resampling; /* whose bits a resize has */
} fusenorm_options;

fusenorm_status fusenorm_options_init(fusenorm_options* options, size_t struct_size,
                                      fusenorm_error* error);

typedef struct fusenorm_pipeline fusenorm_pipeline;

/* `options` may be null, for the defaults. */
fusenorm_status fusenorm_pipeline_create(const fusenorm_step* steps, size_t step_count,
                                         const fusenorm_options* options,
                                         fusenorm_pipeline** pipeline, fusenorm_error* error);
void fusenorm_pipeline_destroy(fusenorm_pipeline* pipeline);

enum {
  /* Interleaved pixels, in planes[0]. */
  FUSENORM_GRAY,
  FUSENORM_RGB,
  FUSENORM_BGR,
  FUSENORM_RGBA,
  FUSENORM_BGRA,
  /* A whole YUV 4:2:0 frame, in planes[0]. The row stride is that of Y. */
  FUSENORM_NV12,
  FUSENORM_NV21,
  FUSENORM_I420,
  /* Three planes. U and V are half as high and half as wide as Y, rounded up. */
  FUSENORM_RGB_PLANES,
  FUSENORM_YUV_PLANES
};
enum { FUSENORM_BT601, FUSENORM_BT709 };

typedef struct fusenorm_plane {
  /* From the lowest address, which a negative stride makes the far end. */
  fusenorm_const_buffer memory;
  int64_t row_stride;   /* in bytes; 0 if each row follows the one before */
  int64_t pixel_stride; /* for the formats with three planes; 1 by default */
} fusenorm_plane;

typedef struct fusenorm_image {
  size_t struct_size;
  int32_t format;      /* FUSENORM_RGB by default */
  int32_t orientation; /* EXIF's 1 to 8: how to turn it upright */
  int64_t height;      /* as it is stored */
  int64_t width;
  fusenorm_plane planes[3];
  int32_t yuv_matrix;
  int32_t full_range;
  /* For a whole frame: the rows of Y before the next plane, such as 1088 in a video decoder's frame
   * of 1080. If this or the row stride is 0, memory that is too large for that is refused. */
  int64_t stored_height;
} fusenorm_image;

fusenorm_status fusenorm_image_init(fusenorm_image* image, size_t struct_size,
                                    fusenorm_error* error);

/* All that a sample's random draws depend on. A pipeline without random steps takes null. */
typedef struct fusenorm_key {
  uint64_t seed;
  uint64_t epoch;
  uint64_t index;
} fusenorm_key;

typedef struct fusenorm_shape {
  int64_t channels;
  int64_t height;
  int64_t width;
  size_t bytes; /* without gaps */
} fusenorm_shape;

/* Of one image's output. Like fusenorm_pipeline_map, it does not look at the image's planes. */
fusenorm_status fusenorm_pipeline_shape(const fusenorm_pipeline* pipeline,
                                        const fusenorm_image* image, fusenorm_shape* shape,
                                        fusenorm_error* error);

typedef struct fusenorm_output {
  size_t struct_size;
  fusenorm_buffer memory;
  int64_t row_stride; /* in bytes; 0 puts each right after the one before */
  int64_t plane_stride;
  int64_t image_stride;
  int64_t padded_height; /* unless both are 0, each output is padded with 0 to this size */
  int64_t padded_width;
  fusenorm_buffer mask; /* optional: an int64_t for each pixel, 0 in that padding and 1 elsewhere */
  /* Unless the side is 0, the output is in the order of Patches in output.h, and the images of a
   * call are one clip. The other two are 1 by default. */
  int64_t patch_side;
  int64_t patch_merge;
  int64_t patch_frames;
} fusenorm_output;

fusenorm_status fusenorm_output_init(fusenorm_output* output, size_t struct_size,
                                     fusenorm_error* error);

/* Writes a tensor for each of `count` images, which have a key each. */
fusenorm_status fusenorm_pipeline_run(const fusenorm_pipeline* pipeline,
                                      const fusenorm_image* images, const fusenorm_key* keys,
                                      size_t count, const fusenorm_output* output,
                                      fusenorm_pool* pool, fusenorm_error* error);

enum {
  /* A point is x and y. The top left pixel covers 0 to 1 on both axes. */
  FUSENORM_POINTS_TO_OUTPUT,
  FUSENORM_POINTS_TO_SOURCE,
  /* A box is left, top, right and bottom. It is clipped to the area that is in both the source
   * and the output, and becomes zeros if it lies outside that. One that is inverted or not finite
   * is an error. */
  FUSENORM_BOXES_TO_OUTPUT,
  FUSENORM_BOXES_TO_SOURCE
};

/* Maps `count` points or boxes in place, between the image as it is stored and its output. */
fusenorm_status fusenorm_pipeline_map(const fusenorm_pipeline* pipeline,
                                      const fusenorm_image* image, const fusenorm_key* key,
                                      int32_t mapping, double* coordinates, size_t count,
                                      fusenorm_error* error);

/* ---- JPEG files, of which only the part that the output shows is decoded ----
 *
 * A file is its bytes, and counts as an RGB image. FUSENORM_UNSUPPORTED means that another decoder
 * may read it. In a build without libjpeg-turbo, each of these functions returns that. */

/* A function takes null for the defaults. */
typedef struct fusenorm_jpeg_options {
  size_t struct_size;
  int32_t draft;            /* lets the decoder shrink a large photo: quicker, but other bits */
  int32_t exif_orientation; /* turns each image upright as the file says */
  int64_t max_pixels;       /* a file that claims more is refused; 2^28 by default */
} fusenorm_jpeg_options;

fusenorm_status fusenorm_jpeg_options_init(fusenorm_jpeg_options* options, size_t struct_size,
                                           fusenorm_error* error);

/* Reads the header, and sets the format, orientation, height and width of an `image` that has been
 * through its _init function. That then stands for the file in fusenorm_pipeline_shape and
 * fusenorm_pipeline_map, with `draft` too. */
fusenorm_status fusenorm_jpeg_describe(const fusenorm_const_buffer* file,
                                       const fusenorm_jpeg_options* options, fusenorm_image* image,
                                       fusenorm_error* error);

fusenorm_status fusenorm_jpeg_run(const fusenorm_pipeline* pipeline,
                                  const fusenorm_const_buffer* file,
                                  const fusenorm_jpeg_options* options, const fusenorm_key* key,
                                  const fusenorm_output* output, fusenorm_pool* pool,
                                  fusenorm_error* error);

/* Writes `count` tensors of one size without gaps, with each file on one of the pool's threads.
 * A bad file does not stop the others, and its own tensor is left as it was. The call returns the
 * first bad file's error. `statuses`, unless it is null, gets each file's own. */
fusenorm_status fusenorm_jpeg_run_batch(const fusenorm_pipeline* pipeline,
                                        const fusenorm_const_buffer* files,
                                        const fusenorm_jpeg_options* options,
                                        const fusenorm_key* keys, size_t count,
                                        const fusenorm_buffer* output, fusenorm_pool* pool,
                                        fusenorm_status* statuses, fusenorm_error* error);

/* ---- GroupNorm ---- */

enum { FUSENORM_NO_ACTIVATION, FUSENORM_SILU, FUSENORM_RELU };

/* One struct serves both directions, and each ignores what only the other uses. */
typedef struct fusenorm_group_norm {
  size_t struct_size;
  int64_t batch;
  int64_t channels;
  int64_t spatial; /* the product of the sizes after (N, C); 1 by default */
  int64_t groups;
  double epsilon;          /* 1e-5 by default */
  int32_t dtype;           /* of x, y, dy and dx */
  int32_t float32_weights; /* whether gamma, beta and their gradients are that, and not `dtype` */
  int32_t layout;
  int32_t activation;
  /* For an engine's own threads, which each call for one part; 0 of 1 by default. */
  int64_t part_index;
  int64_t part_count;

  fusenorm_const_buffer x;
  fusenorm_const_buffer gamma; /* optional: 1 */
  fusenorm_const_buffer beta;  /* optional: 0 */
  /* Three doubles for each group of each sample: its count, mean and variance. They are an optional
   * output of the forward call, and an input of the backward one. */
  fusenorm_buffer moments;
  fusenorm_buffer y; /* may be x */

  fusenorm_const_buffer dy;
  fusenorm_buffer dx; /* these three are optional, and dx may be dy */
  fusenorm_buffer dgamma;
  fusenorm_buffer dbeta;
} fusenorm_group_norm;

fusenorm_status fusenorm_group_norm_init(fusenorm_group_norm* call, size_t struct_size,
                                         fusenorm_error* error);
fusenorm_status fusenorm_group_norm_forward(const fusenorm_group_norm* call, fusenorm_pool* pool,
                                            fusenorm_error* error);
fusenorm_status fusenorm_group_norm_backward(const fusenorm_group_norm* call, fusenorm_pool* pool,
                                             fusenorm_error* error);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif /* FUSENORM_INCLUDE_FUSENORM_C_H_ */
