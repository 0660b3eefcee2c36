/* A user's program, which makes a detector's input from the JPEG file of 451 by 300 pixels that it
 * is given. The build defines VERSION as the package's. */

#include <fusenorm/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint8_t contents[1 << 20];
static float tensor[3][902][902];
static fusenorm_error error;

static void Check(fusenorm_status status) {
  if (status == FUSENORM_OK) return;
  puts(error.message);
  exit(status);
}

int main(int argc, char** argv) {
  FILE* stream = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (stream == NULL || strcmp(fusenorm_version(), VERSION) != 0) return EXIT_FAILURE;
  const fusenorm_const_buffer file = {contents, fread(contents, 1, sizeof contents, stream)};
  fclose(stream);

  fusenorm_step letterbox;
  Check(fusenorm_step_init(&letterbox, sizeof letterbox, FUSENORM_LETTERBOX, &error));
  letterbox.height = letterbox.width = 902;
  fusenorm_pipeline* pipeline = NULL;
  Check(fusenorm_pipeline_create(&letterbox, 1, NULL, &pipeline, &error));

  fusenorm_output output;
  Check(fusenorm_output_init(&output, sizeof output, &error));
  output.memory = (fusenorm_buffer){tensor, sizeof tensor};
  Check(fusenorm_jpeg_run(pipeline, &file, NULL, NULL, &output, NULL, &error));

  fusenorm_image image;
  Check(fusenorm_image_init(&image, sizeof image, &error));
  Check(fusenorm_jpeg_describe(&file, NULL, &image, &error));
  double box[4] = {20, 191, 902, 902};
  Check(fusenorm_pipeline_map(pipeline, &image, NULL, FUSENORM_BOXES_TO_SOURCE, box, 1, &error));
  printf("padding %g, box %g %g %g %g\n", tensor[0][0][0] * 255, box[0], box[1], box[2], box[3]);
  fusenorm_pipeline_destroy(pipeline);
  return EXIT_SUCCESS;
}
