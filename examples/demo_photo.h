// The demo's photo. With fusenorm-jpeg a JPEG stays a file, and each sample decodes its own part of
// it. Anything else is decoded once, by stb.

#ifndef FUSENORM_EXAMPLES_DEMO_PHOTO_H_
#define FUSENORM_EXAMPLES_DEMO_PHOTO_H_

#include <fusenorm/fusenorm.h>
#include <stb_image.h>

#include <climits>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#ifdef DEMO_HAS_JPEG
#include <fusenorm/jpeg.h>
#endif

class Photo {
 public:
  explicit Photo(const fusenorm::Pipeline& pipeline) : pipeline_(pipeline) {}

  fusenorm::Status Read(const char* path) {
    constexpr auto kInvalid = fusenorm::StatusCode::kInvalidArgument;
    std::FILE* file = std::fopen(path, "rb");
    if (file == nullptr) return {kInvalid, "it cannot be opened"};
    for (int byte; file_.size() < INT_MAX && (byte = std::getc(file)) != EOF;)
      file_.push_back(static_cast<uint8_t>(byte));
    std::fclose(file);
#ifdef DEMO_HAS_JPEG
    const auto size = fusenorm::JpegPipeline(pipeline_).ImageSize({file_.data(), file_.size()});
    if (size.ok()) size_ = *size;
    if (size.status().code() != fusenorm::StatusCode::kUnsupported) return size.status();
#endif
    int width = 0, height = 0;
    pixels_.reset(stbi_load_from_memory(file_.data(), static_cast<int>(file_.size()), &width,
                                        &height, nullptr, 3));
    size_ = {height, width};
    return pixels_ ? fusenorm::Status() : fusenorm::Status(kInvalid, stbi_failure_reason());
  }

  fusenorm::Size size() const { return size_; }
  bool is_decoded() const { return pixels_ != nullptr; }

  // A sample for each key.
  fusenorm::Status Run(const std::vector<fusenorm::SampleKey>& keys,
                       fusenorm::Buffer output) const {
#ifdef DEMO_HAS_JPEG
    if (!is_decoded()) {
      const std::vector<fusenorm::ConstBuffer> files(keys.size(), {file_.data(), file_.size()});
      return fusenorm::JpegPipeline(pipeline_).RunBatch(files, keys, output);
    }
#endif
    const std::vector<fusenorm::ImageView> images(keys.size(),
                                                  {pixels_.get(), size_.height, size_.width});
    return pipeline_.RunBatch(images, keys, output);
  }

 private:
  fusenorm::Pipeline pipeline_;
  std::vector<uint8_t> file_;
  std::unique_ptr<uint8_t, void (*)(void*)> pixels_{nullptr, stbi_image_free};
  fusenorm::Size size_;
};

#endif  // FUSENORM_EXAMPLES_DEMO_PHOTO_H_
