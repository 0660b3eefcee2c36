// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).

#ifndef FUSENORM_KERNELS_RANDOM_PHILOX_H_
#define FUSENORM_KERNELS_RANDOM_PHILOX_H_

#include <array>
#include <cstdint>

namespace fusenorm::internal {

using PhiloxBlock = std::array<uint32_t, 4>;
using PhiloxKey = std::array<uint32_t, 2>;

inline constexpr int kPhiloxRounds = 10;
inline constexpr uint32_t kPhiloxMultipliers[2] = {0xD2511F53, 0xCD9E8D57};
inline constexpr uint32_t kPhiloxKeySteps[2] = {0x9E3779B9, 0xBB67AE85};

constexpr uint32_t LowWord(uint64_t value) { return static_cast<uint32_t>(value); }
constexpr uint32_t HighWord(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

constexpr PhiloxBlock Philox(PhiloxBlock counter, PhiloxKey key) {
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const uint64_t first = uint64_t{kPhiloxMultipliers[0]} * counter[0];
    const uint64_t second = uint64_t{kPhiloxMultipliers[1]} * counter[2];
    counter = {HighWord(second) ^ counter[1] ^ key[0], LowWord(second),
               HighWord(first) ^ counter[3] ^ key[1], LowWord(first)};
    key = {key[0] + kPhiloxKeySteps[0], key[1] + kPhiloxKeySteps[1]};
  }
  return counter;
}

}  // namespace fusenorm::internal

#endif  // FUSENORM_KERNELS_RANDOM_PHILOX_H_
