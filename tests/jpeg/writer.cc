#include "tests/jpeg/writer.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

namespace fusenorm::test {
namespace {

using internal::jpeg::Component;
using internal::jpeg::HuffmanSpec;
using Bytes = std::vector<uint8_t>;
using Block = std::array<int16_t, 64>;

int Below(std::minstd_rand& random, int end) { return static_cast<int>(random() >> 4) % end; }

// For each index in the zigzag, the place row by row.
std::array<int, 64> Zigzag() {
  std::array<int, 64> places;
  std::iota(places.begin(), places.end(), 0);
  const auto key = [](int place) {
    const int row = place / 8, diagonal = row + place % 8;
    return std::pair(diagonal, diagonal % 2 == 0 ? -row : row);
  };
  std::sort(places.begin(), places.end(), [&](int a, int b) { return key(a) < key(b); });
  return places;
}

// Symbols with small values and few zeros tend to get the short codes.
HuffmanSpec AnyTable(std::minstd_rand& random, bool is_dc) {
  const int disorder = 1 << Below(random, 6), steepness = 1 + Below(random, 8);
  std::vector<std::pair<int, int>> ranked;
  for (int symbol = 0; symbol < (is_dc ? 16 : 256); ++symbol) {
    if (symbol == 0 || symbol == 0xF0 || (symbol % 16 >= 1 && symbol % 16 <= 11))
      ranked.emplace_back(symbol / 16 + symbol % 16 + Below(random, disorder), symbol);
  }
  std::sort(ranked.begin(), ranked.end());
  HuffmanSpec spec = {};
  int length = 1 + Below(random, 3), room = 65535;  // in codes of 16 bits
  for (size_t i = 0; i < ranked.size(); ++i) {
    if (length < 16 && i > 0 && Below(random, 10) < steepness) ++length;
    while ((65536 >> length) + static_cast<int>(ranked.size() - i - 1) > room) ++length;
    room -= 65536 >> length;
    ++spec.counts[length - 1];
    spec.symbols[i] = static_cast<uint8_t>(ranked[i].second);
  }
  return spec;
}

// Each symbol's code, and its length.
using Codes = std::array<std::pair<int, int>, 256>;

Codes CodesOf(const HuffmanSpec& spec) {
  Codes codes;
  for (int length = 1, code = 0, index = 0; length <= 16; ++length, code *= 2) {
    for (int i = 0; i < spec.counts[length - 1]; ++i)
      codes[spec.symbols[index++]] = {code++, length};
  }
  return codes;
}

class BitWriter {
 public:
  explicit BitWriter(Bytes& to) : to_(to) {}

  void Symbol(const Codes& codes, int zeros, int value) {
    int size = 0;
    while (std::abs(value) >> size != 0) ++size;
    Bits(codes[16 * zeros + size].first, codes[16 * zeros + size].second);
    Bits(value < 0 ? value + (1 << size) - 1 : value, size);
  }

  void Marker(int64_t code) {
    Bits((1 << (8 - count_) % 8) - 1, (8 - count_) % 8);
    to_.insert(to_.end(), {0xFF, static_cast<uint8_t>(code)});
  }

 private:
  void Bits(int bits, int count) {
    waiting_ = waiting_ << count | static_cast<uint32_t>(bits);
    for (count_ += count; count_ >= 8; count_ -= 8) {
      to_.push_back(static_cast<uint8_t>(waiting_ >> (count_ - 8)));
      if (to_.back() == 0xFF) to_.push_back(0);
    }
  }

  Bytes& to_;
  uint32_t waiting_ = 0;
  int count_ = 0;
};

void AddSegment(Bytes& file, uint8_t code, const Bytes& contents) {
  const size_t length = contents.size() + 2;
  file.insert(file.end(),
              {0xFF, code, static_cast<uint8_t>(length >> 8), static_cast<uint8_t>(length)});
  file.insert(file.end(), contents.begin(), contents.end());
}

Bytes BytesOf(std::initializer_list<int64_t> values) {
  Bytes bytes;
  for (const int64_t value : values) bytes.push_back(static_cast<uint8_t>(value));
  return bytes;
}

}  // namespace

RandomJpeg::RandomJpeg(uint32_t seed, Size size, Sampling sampling, int64_t restart_interval,
                       bool may_overflow)
    : frame{size, sampling, restart_interval, {}} {
  std::minstd_rand random(seed);
  random.discard(3);
  const int most_step = 1 << Below(random, may_overflow ? 9 : 5);
  Codes codes[3][2];
  for (int c = 0; c < 3; ++c) {
    Component& component = frame.components[c];
    const int like = Below(random, c + 1);
    component = like < c ? frame.components[like]
                         : Component{AnyTable(random, true), AnyTable(random, false), {}};
    for (uint16_t& step : component.quantization)
      step = static_cast<uint16_t>(1 + Below(random, std::min(most_step, 255)));
    codes[c][0] = CodesOf(component.dc);
    codes[c][1] = CodesOf(component.ac);
  }

  const std::array<int, 64> zigzag = Zigzag();
  const int most_gap = 1 << Below(random, 7), most_bits = Below(random, 11);
  const auto any_value = [&] {
    const int bound = 1 << Below(random, most_bits + 1);
    return Below(random, 2 * bound - 1) - bound + 1;
  };
  BitWriter writer(data);
  int dc[3] = {};
  for (int64_t mcu = 0; mcu < frame.mcu_count(); ++mcu) {
    if (restart_interval > 0 && mcu > 0 && mcu % restart_interval == 0) {
      writer.Marker(0xD0 + (mcu / restart_interval - 1) % 8);
      std::fill_n(dc, 3, 0);
    }
    for (int b = 0; b < frame.mcu_blocks(); ++b) {
      const int c = frame.ComponentOf(b), end = Below(random, 90);
      Block& block = blocks.emplace_back();
      int column_sums[8] = {};
      for (int i = 0; i < std::min(end, 64); i += 1 + Below(random, most_gap)) {
        const int value = any_value(), place = zigzag[i];
        const int sum =
            column_sums[place % 8] + std::abs(value) * frame.components[c].quantization[place];
        if (sum > 2950 && !(may_overflow && Below(random, 30) == 0)) continue;
        column_sums[place % 8] = sum;
        block[place] = static_cast<int16_t>(value);
      }
      writer.Symbol(codes[c][0], 0, block[0] - dc[c]);
      dc[c] = block[0];
      int zeros = 0;
      for (int i = 1; i < 64; ++i, ++zeros) {
        if (block[zigzag[i]] == 0) continue;
        for (; zeros > 15; zeros -= 16) writer.Symbol(codes[c][1], 15, 0);
        writer.Symbol(codes[c][1], zeros, block[zigzag[i]]);
        zeros = -1;
      }
      if (zeros > 0) writer.Symbol(codes[c][1], 0, 0);
    }
  }
  writer.Marker(0xD9);
}

Bytes RandomJpeg::File() const {
  const auto [height, width] = frame.size;
  const int count = frame.component_count();
  Bytes file = {0xFF, 0xD8}, scan = BytesOf({count});
  Bytes header = BytesOf({8, height >> 8, height, width >> 8, width, count});
  for (int c = 0; c < count; ++c) {
    const Component& component = frame.components[c];
    Bytes steps = BytesOf({c});
    for (const int place : Zigzag())
      steps.push_back(static_cast<uint8_t>(component.quantization[place]));
    AddSegment(file, 0xDB, steps);
    for (const HuffmanSpec* spec : {&component.dc, &component.ac}) {
      Bytes table = BytesOf({spec == &component.dc ? c : 16 + c});
      for (const uint8_t codes : spec->counts) table.push_back(codes);
      const int symbols = std::accumulate(spec->counts.begin(), spec->counts.end(), 0);
      table.insert(table.end(), spec->symbols.begin(), spec->symbols.begin() + symbols);
      AddSegment(file, 0xC4, table);
    }
    const int factors = c == 0 ? 16 * frame.luma_across() + frame.luma_down() : 0x11;
    for (const uint8_t byte : BytesOf({c + 1, factors, c})) header.push_back(byte);
    for (const uint8_t byte : BytesOf({c + 1, 0x11 * int64_t{c}})) scan.push_back(byte);
  }
  scan.insert(scan.end(), {0, 63, 0});
  AddSegment(file, 0xDD, BytesOf({frame.restart_interval >> 8, frame.restart_interval}));
  AddSegment(file, 0xC0, header);
  AddSegment(file, 0xDA, scan);
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

}  // namespace fusenorm::test
