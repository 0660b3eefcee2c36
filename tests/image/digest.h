// A short stand-in for draws and tensors, to store. pillow_digests.py makes the same.

#ifndef FUSENORM_TESTS_IMAGE_DIGEST_H_
#define FUSENORM_TESTS_IMAGE_DIGEST_H_

#include <cstdio>
#include <string>

#include "tests/image/definition.h"

namespace fusenorm::test {

// FNV-1a, a word at a time.
class Digest {
 public:
  void Add(const Bytes& bytes) {
    for (const uint8_t byte : bytes) Mix(byte);
  }

  void Add(const Draw& draw) {
    const Augment& augment = draw.augment;
    const Rect others = {draw.resized.height, draw.resized.width, augment.flip,
                         augment.flip_vertical};
    for (const Rect& rect : {draw.crop, draw.window, augment.erase, others}) {
      for (const int64_t field : {rect.top, rect.left, rect.height, rect.width}) Mix(field);
    }
    Mix(augment.noise_key);
  }

  std::string Hex() const {
    char text[17];
    std::snprintf(text, sizeof(text), "%016llx", static_cast<unsigned long long>(state_));
    return text;
  }

 private:
  // The shift carries a word's high bits down, which the product alone does not.
  void Mix(uint64_t word) {
    state_ = (state_ ^ word) * 0x100000001B3;
    state_ ^= state_ >> 29;
  }

  uint64_t state_ = 0xCBF29CE484222325;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_IMAGE_DIGEST_H_
