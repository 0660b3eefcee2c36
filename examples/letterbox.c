/* From a camera's frame to a detector's int8 input, and from the detector's box back to the frame.
 *
 *   cc letterbox.c $(pkg-config --cflags --libs fusenorm-c) -o letterbox
 */

#include <fusenorm/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kHeight = 1080, kWidth = 1920, kSide = 640 };

static uint8_t frame[kHeight * kWidth * 3 / 2];
static int8_t tensor[3][kSide][kSide];
static fusenorm_error error;

static void Check(fusenorm_status status) {
  if (status == FUSENORM_OK) return;
  fprintf(stderr, "letterbox: %s\n", error.message);
  exit(EXIT_FAILURE);
}

/* NV12 is a plane of brightness, and then colours that are 128 for grey. This one is black, with a
 * white box from (300, 150) to (900, 600). */
static void MakeFrame(void) {
  memset(frame, 16, kHeight * kWidth);
  memset(frame + kHeight * kWidth, 128, kHeight * kWidth / 2);
  for (int y = 150; y < 600; ++y) memset(frame + y * kWidth + 300, 235, 600);
}

/* Stands in for a model: it finds the box around all that is bright. */
static void Detect(double box[4]) {
  box[0] = box[1] = kSide;
  box[2] = box[3] = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      if (tensor[0][y][x] < 64) continue;
      if (x < box[0]) box[0] = x;
      if (y < box[1]) box[1] = y;
      if (x + 1 > box[2]) box[2] = x + 1;
      if (y + 1 > box[3]) box[3] = y + 1;
    }
  }
}

int main(void) {
  /* Once: the steps, and the model's type of input. */
  fusenorm_step letterbox;
  Check(fusenorm_step_init(&letterbox, sizeof letterbox, FUSENORM_LETTERBOX, &error));
  letterbox.height = letterbox.width = kSide;

  fusenorm_options options;
  Check(fusenorm_options_init(&options, sizeof options, &error));
  options.dtype = FUSENORM_I8;
  options.quantization_scale = 1 / 255.0f;
  options.zero_point = -128;

  fusenorm_pipeline* pipeline = NULL;
  Check(fusenorm_pipeline_create(&letterbox, 1, &options, &pipeline, &error));

  /* For each frame. */
  MakeFrame();
  fusenorm_image image;
  Check(fusenorm_image_init(&image, sizeof image, &error));
  image.format = FUSENORM_NV12;
  image.height = kHeight;
  image.width = kWidth;
  image.planes[0].memory = (fusenorm_const_buffer){frame, sizeof frame};
  image.orientation = 6; /* the camera lies on its side, so turn the frame clockwise */

  fusenorm_output output;
  Check(fusenorm_output_init(&output, sizeof output, &error));
  output.memory = (fusenorm_buffer){tensor, sizeof tensor};
  Check(fusenorm_pipeline_run(pipeline, &image, NULL, 1, &output, NULL, &error));
  printf("%dx%d NV12 to %dx%d int8, with %s\n", kWidth, kHeight, kSide, kSide,
         fusenorm_active_target());

  double box[4];
  Detect(box);
  printf("box in the tensor: (%g, %g) to (%g, %g)\n", box[0], box[1], box[2], box[3]);
  Check(fusenorm_pipeline_map(pipeline, &image, NULL, FUSENORM_BOXES_TO_SOURCE, box, 1, &error));
  printf("box in the frame:  (%g, %g) to (%g, %g)\n", box[0], box[1], box[2], box[3]);

  fusenorm_pipeline_destroy(pipeline);
  return EXIT_SUCCESS;
}
