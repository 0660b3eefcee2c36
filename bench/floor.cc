#include "bench/floor.h"

#include <benchmark/benchmark.h>

#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace fusenorm::bench {
namespace {

constexpr size_t kCacheLine = 64;

// Fills `to` if `from` is null. `to` is aligned to a cache line.
using Writer = void (*)(uint8_t* to, const uint8_t* from, size_t bytes);

void WriteWithLibc(uint8_t* to, const uint8_t* from, size_t bytes) {
  if (from == nullptr) {
    std::memset(to, 0x5A, bytes);
  } else {
    std::memcpy(to, from, bytes);
  }
}

#if defined(__x86_64__)
template <bool kStreaming, bool kCopying>
[[gnu::target("avx")]] void WriteWithAvx(uint8_t* to, const uint8_t* from, size_t bytes) {
  constexpr size_t kVectorsPerStep = 4;
  const size_t vectors = bytes / sizeof(__m256i) / kVectorsPerStep * kVectorsPerStep;
  auto* output = reinterpret_cast<__m256i*>(to);
  const auto* input = reinterpret_cast<const __m256i*>(from);
  for (size_t step = 0; step < vectors; step += kVectorsPerStep) {
    for (size_t i = 0; i < kVectorsPerStep; ++i) {
      const __m256i v = kCopying ? _mm256_loadu_si256(input + step + i) : _mm256_set1_epi8(0x5A);
      if constexpr (kStreaming) {
        _mm256_stream_si256(output + step + i, v);
      } else {
        _mm256_store_si256(output + step + i, v);
      }
    }
    benchmark::ClobberMemory();  // or the compiler would turn the loop into a call to libc
  }
  const size_t done = vectors * sizeof(__m256i);
  WriteWithLibc(to + done, kCopying ? from + done : nullptr, bytes - done);
  if constexpr (kStreaming) _mm_sfence();
}
#endif

std::vector<Writer> Writers([[maybe_unused]] bool copying) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx")) {
    if (copying) return {WriteWithLibc, WriteWithAvx<false, true>, WriteWithAvx<true, true>};
    return {WriteWithLibc, WriteWithAvx<false, false>, WriteWithAvx<true, false>};
  }
#endif
  return {WriteWithLibc};
}

}  // namespace

std::vector<std::function<void()>> FloorCandidates(const Work& work, Executor* executor) {
  auto* to = static_cast<uint8_t*>(work.output.data);
  const auto* from = static_cast<const uint8_t*>(work.copied);
  const size_t bytes = work.output.bytes;
  std::vector<std::function<void()>> candidates;
  for (const Writer write : Writers(from != nullptr)) {
    candidates.emplace_back([=] { write(to, from, bytes); });
    if (executor == nullptr) continue;
    const int parts = executor->Concurrency();
    const size_t share = bytes / parts / kCacheLine * kCacheLine;
    candidates.emplace_back([=] {
      executor->ParallelFor(parts, [&](int64_t part) {
        const size_t at = part * share;
        write(to + at, from == nullptr ? nullptr : from + at,
              part + 1 == parts ? bytes - at : share);
      });
    });
  }
  return candidates;
}

}  // namespace fusenorm::bench
