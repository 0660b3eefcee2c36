// A plugin whose one function needs scratch memory. plugin_host.cc loads and unloads it.

#include <fusenorm/fusenorm.h>

#include <vector>

extern "C" [[gnu::visibility("default")]] bool Resize() {
  const fusenorm::Step steps[] = {fusenorm::Resize(8)};
  const std::vector<uint8_t> pixels(16 * 16 * 3, 255);
  std::vector<float> tensor(8 * 8 * 3);
  const fusenorm::Buffer output = {tensor.data(), tensor.size() * sizeof(float)};
  return fusenorm::Pipeline::Create(steps)->Run({pixels.data(), 16, 16}, output).ok() &&
         tensor.back() == 1;
}
