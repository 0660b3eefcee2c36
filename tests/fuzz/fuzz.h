// What the libFuzzer targets share.

#ifndef FUSENORM_TESTS_FUZZ_FUZZ_H_
#define FUSENORM_TESTS_FUZZ_FUZZ_H_

#include <fusenorm/fusenorm.h>
#include <fuzzer/FuzzedDataProvider.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/support/backward_executor.h"

// Aborts, which libFuzzer reports as a finding.
#define FUZZ_CHECK(condition) \
  ((condition) ? void() : ::fusenorm::fuzz::Fail(__FILE__, __LINE__, #condition))

namespace fusenorm::fuzz {

using test::BackwardExecutor;

[[noreturn]] void Fail(const char* file, int line, const char* condition);

// Turns the fuzzer's bytes into arguments: mostly good ones, and now and then a bad one.
class Input : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  int64_t Between(int64_t least, int64_t most) { return ConsumeIntegralInRange(least, most); }
  // About once in 40 for random bytes, and never once they have run out.
  bool Rarely() { return Between(0, 255) >= 250; }
  // One of the values at which size arithmetic goes wrong.
  int64_t Extreme();
  // From `least` to `most`, or rarely one of those.
  int64_t Integer(int64_t least, int64_t most);
  // From `least` to `most`, or rarely any double, with infinities and NaN.
  double Real(double least, double most);

  // From 0 to `last`, or rarely outside.
  template <typename Enum>
  Enum UpTo(Enum last) {
    return static_cast<Enum>(Rarely() ? ConsumeIntegral<int>()
                                      : Between(0, static_cast<int>(last)));
  }
};

// Exactly `bytes` long, so that AddressSanitizer catches an access past either end. It begins
// `offset` bytes after a cache line does.
class Block {
 public:
  explicit Block(size_t bytes, size_t offset = 0);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  uint8_t* data() const { return data_; }
  size_t size() const { return bytes_; }
  Buffer buffer() const { return {data_, bytes_}; }

  void FillRandom(uint64_t seed) const;
  // A new block holds a mark in every byte.
  bool Untouched() const;
  bool operator==(const Block& other) const;

 private:
  void* allocation_ = nullptr;
  uint8_t* data_;
  size_t bytes_;
};

// The targets that this CPU supports, the scalar reference first.
const std::vector<const char*>& SupportedTargets();
void Use(const char* target);

// Whether `status` is a success. An error must be kInvalidArgument and have a message.
bool Accepted(const Status& status);

}  // namespace fusenorm::fuzz

#endif  // FUSENORM_TESTS_FUZZ_FUZZ_H_
