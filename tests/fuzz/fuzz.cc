#include "tests/fuzz/fuzz.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>

namespace fusenorm::fuzz {
namespace {

constexpr uint8_t kMark = 0xA5;

}  // namespace

void Fail(const char* file, int line, const char* condition) {
  std::fprintf(stderr, "%s:%d: on %s, failed: %s\n", file, line, ActiveTarget(), condition);
  std::abort();
}

int64_t Input::Extreme() {
  const uint64_t power = uint64_t{1} << Between(0, 63);
  const uint64_t near = power + static_cast<uint64_t>(Between(0, 2) - 1);
  return static_cast<int64_t>(ConsumeBool() ? 0 - near : near);
}

int64_t Input::Integer(int64_t least, int64_t most) {
  return Rarely() ? Extreme() : Between(least, most);
}

double Input::Real(double least, double most) {
  if (!Rarely()) return least + (most - least) * static_cast<double>(Between(0, 65535)) / 65535;
  using Limits = std::numeric_limits<double>;
  if (ConsumeBool()) {
    return PickValueInArray({0.0, -0.0, 1.0, -1.0, 1e-30, 1e30, Limits::denorm_min(), Limits::max(),
                             Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  }
  const auto bits = ConsumeIntegral<uint64_t>();
  double value;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

Block::Block(size_t bytes, size_t offset) : bytes_(bytes) {
  FUZZ_CHECK(posix_memalign(&allocation_, 64, offset + bytes) == 0);
  data_ = static_cast<uint8_t*>(allocation_) + offset;
  std::memset(allocation_, kMark, offset + bytes);
  ASAN_POISON_MEMORY_REGION(allocation_, offset);
}

Block::~Block() {
  // Poison comes in grains of 8 bytes, so the few before data() may have escaped it.
  auto* first = static_cast<uint8_t*>(allocation_);
  ASAN_UNPOISON_MEMORY_REGION(first, data_ - first);
  FUZZ_CHECK(std::count(first, data_, kMark) == data_ - first);
  std::free(allocation_);
}

// Coverage of this loop would only slow the fuzzer down.
[[clang::no_sanitize("address", "undefined", "coverage")]] void Block::FillRandom(
    uint64_t seed) const {
  for (size_t i = 0; i < bytes_; ++i) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    data_[i] = static_cast<uint8_t>(seed >> 56);
  }
}

bool Block::Untouched() const {
  return bytes_ == 0 || (data_[0] == kMark && std::memcmp(data_, data_ + 1, bytes_ - 1) == 0);
}

bool Block::operator==(const Block& other) const {
  return bytes_ == other.bytes_ && std::memcmp(data_, other.data_, bytes_) == 0;
}

const std::vector<const char*>& SupportedTargets() {
  static const std::vector<const char*> kNames = [] {
    std::vector<const char*> names;
    for (const TargetInfo& target : Targets()) {
      if (target.supported) names.insert(names.begin(), target.name);
    }
    return names;
  }();
  return kNames;
}

void Use(const char* target) { FUZZ_CHECK(SetTarget(target).ok()); }

bool Accepted(const Status& status) {
  FUZZ_CHECK(status.ok() || status.code() == StatusCode::kInvalidArgument);
  FUZZ_CHECK(status.ok() == (status.message()[0] == '\0'));
  return status.ok();
}

}  // namespace fusenorm::fuzz
