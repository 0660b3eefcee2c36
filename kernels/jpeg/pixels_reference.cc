#include <algorithm>
#include <cstdlib>

#include "kernels/jpeg/pixels.h"

namespace fusenorm::internal::jpeg {
namespace {

using Line = std::array<int32_t, kBlockSide>;

int32_t Rounded(int32_t value, int shift) { return (value + (1 << (shift - 1))) >> shift; }
uint8_t Clamped(int32_t value) { return static_cast<uint8_t>(std::clamp(value, 0, 255)); }

Line Transform(const Line& frequencies, int side, int shift) {
  Line samples = {};
  for (int i = 0; 2 * i < side; ++i) {
    int32_t sums[2] = {};  // of the even frequencies and the odd ones
    for (int f = 0; f < kBlockSide; ++f)
      sums[f % 2] += CosinesFor(side).factors[i][f] * frequencies[f];
    samples[i] = Rounded(sums[0] + sums[1], shift);
    samples[side - 1 - i] = Rounded(sums[0] - sums[1], shift);
  }
  return samples;
}

bool InverseDct(const BlockRun& run) {
  for (int64_t i = 0; i < run.count; ++i) {
    const int16_t* const block = run.coefficients + i * run.coefficient_step;
    Line rows[kBlockSide];
    for (int x = 0; x < kBlockSide; ++x) {
      Line column;
      int32_t sum = 0;
      for (int y = 0; y < kBlockSide; ++y) {
        column[y] = static_cast<int16_t>(block[PlaceOf(y, x)] * run.quantization[PlaceOf(y, x)]);
        sum += std::abs(column[y]);
      }
      if (sum > kMostColumnSum) return false;
      column = Transform(column, run.side, CosinesFor(run.side).column_shift);
      for (int y = 0; y < kBlockSide; ++y) rows[y][x] = column[y];
    }
    for (int y = 0; y < run.side; ++y) {
      const Line row = Transform(rows[y], run.side, CosinesFor(run.side).row_shift);
      uint8_t* const to = run.samples + i * run.sample_step + y * run.row_stride;
      for (int x = 0; x < run.side; ++x) to[x] = Clamped(row[x] + 128);
    }
  }
  return true;
}

// A subsampled pixel takes three quarters of its own sample and a quarter of the next nearest,
// along each axis. Neighbouring pixels round differently, so that the errors cancel.
int32_t ChromaAt(Sampling sampling, const SampleRows& rows, int c, int64_t x) {
  if (sampling == Sampling::kGrey) return 128;
  if (sampling == Sampling::k444) return rows.near[c][x];
  const int is_odd = static_cast<int>(x % 2);
  const auto across = [&](const uint8_t* row) {
    return 3 * row[x / 2] + row[x / 2 + (is_odd ? 1 : -1)];
  };
  if (sampling == Sampling::k422) return (across(rows.near[c]) + 1 + is_odd) >> 2;
  return (3 * across(rows.near[c]) + across(rows.far[c]) + 8 - is_odd) >> 4;
}

// The factors are JFIF's, times 2^16.
void ToRgb(Sampling sampling, const SampleRows& rows, int64_t width, uint8_t* rgb) {
  for (int64_t x = 0; x < width; ++x) {
    const int32_t cb = ChromaAt(sampling, rows, 0, x) - 128,
                  cr = ChromaAt(sampling, rows, 1, x) - 128;
    for (const int32_t colour : {91881 * cr, -22554 * cb - 46802 * cr, 116130 * cb})
      *rgb++ = Clamped(rows.luma[x] + Rounded(colour, 16));
  }
}

}  // namespace

const PixelKernels kPixelReference = {&InverseDct, &ToRgb};

}  // namespace fusenorm::internal::jpeg
