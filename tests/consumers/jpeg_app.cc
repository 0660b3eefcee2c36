// A user's program, which reads the JPEG file of 451 by 300 pixels that it is given.

#include <fusenorm/fusenorm.h>
#include <fusenorm/jpeg.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ifstream stream(argv[1], std::ios::binary);
  const std::string contents(std::istreambuf_iterator<char>(stream), {});
  const fusenorm::ConstBuffer file = {contents.data(), contents.size()};

  const fusenorm::Result<fusenorm::Pipeline> crop =
      fusenorm::Pipeline::Create({fusenorm::CenterCrop{8}});
  if (!crop.ok()) return 1;
  const fusenorm::JpegPipeline pipeline(*crop);
  const fusenorm::Result<fusenorm::Size> size = pipeline.ImageSize(file);
  if (!size.ok() || size->height != 300 || size->width != 451) return 1;
  std::vector<float> tensor(3 * 8 * 8, -1.0f);
  if (!pipeline.Run(file, {tensor.data(), tensor.size() * sizeof(float)}).ok()) return 1;
  return *std::min_element(tensor.begin(), tensor.end()) >= 0 ? 0 : 1;
}
