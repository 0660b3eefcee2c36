#include "bench/matrix.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <random>

namespace fusenorm::bench {
namespace {

std::multimap<int, std::vector<Row> (*)()>& Families() {
  static std::multimap<int, std::vector<Row> (*)()> families;
  return families;
}

const char* PlaceName(Place place) { return place == Place::kCache ? "cache" : "memory"; }

}  // namespace

Buffer Arena::Take(size_t bytes) {
  constexpr size_t kCacheLine = 64;
  if (taken_ == blocks_.size()) blocks_.emplace_back();
  std::vector<uint8_t>& block = blocks_[taken_++];
  if (block.size() < bytes + kCacheLine) block.assign(bytes + kCacheLine, 1);
  void* start = block.data();
  size_t space = block.size();
  return {std::align(kCacheLine, bytes, start, space), bytes};
}

std::string Row::Name() const {
  return kernel + '/' + bench::Name(dtype) + '/' + bench::Name(layout) + '/' + size + '/' +
         PlaceName(place);
}

std::string Row::Section() const { return kernel + ", in " + PlaceName(place); }

bool AddFamily(int order, std::vector<Row> (*rows)()) {
  Families().emplace(order, rows);
  return true;
}

std::vector<Row> AllRows() {
  std::vector<Row> rows;
  for (const auto& family : Families()) {
    for (Row& row : family.second()) {
      const auto last_of_section = std::find_if(rows.rbegin(), rows.rend(), [&](const Row& other) {
        return other.Section() == row.Section();
      });
      rows.insert(last_of_section == rows.rend() ? rows.end() : last_of_section.base(),
                  std::move(row));
    }
  }
  return rows;
}

const char* Name(DType dtype) {
  constexpr const char* kNames[] = {"f32", "f16", "bf16", "u8", "i8"};
  return kNames[static_cast<int>(dtype)];
}

const char* Name(Layout layout) {
  constexpr const char* kNames[] = {"nchw", "nhwc", "nc4hw4"};
  return kNames[static_cast<int>(layout)];
}

void FillRandom(Buffer buffer) {
  std::mt19937_64 random;
  for (size_t at = 0; at < buffer.bytes; at += sizeof(uint64_t)) {
    const uint64_t word = random();
    std::memcpy(static_cast<uint8_t*>(buffer.data) + at, &word,
                std::min(sizeof(word), buffer.bytes - at));
  }
}

}  // namespace fusenorm::bench
