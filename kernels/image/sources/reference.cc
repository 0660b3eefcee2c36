#include <algorithm>
#include <cstring>

#include "kernels/image/sources/sources.h"

namespace fusenorm::internal::image {
namespace {

void Interleave(const Planes& planes, Size size, RowsOut to) {
  for (int64_t y = 0; y < size.height; ++y) {
    for (int64_t x = 0; x < size.width; ++x) {
      for (int c = 0; c < 4; ++c) {
        to.Row(y)[4 * x + c] =
            c < planes.channels ? planes.starts[c][y * planes.row_strides[c] + x] : 0;
      }
    }
  }
}

// The elements go to places that are `to_stride` bytes apart.
template <int kBytes>
void CopyElements(const uint8_t* from, Elements elements, uint8_t* to, int64_t to_stride) {
  for (int64_t i = 0; i < elements.count; ++i) {
    std::memcpy(to + i * to_stride, from + i * elements.stride, kBytes);
    if (kBytes == 3) to[i * to_stride + 3] = 0;
  }
}

auto CopierOf(Elements elements) {
  if (elements.bytes <= 2) return elements.bytes == 1 ? &CopyElements<1> : &CopyElements<2>;
  return elements.bytes == 3 ? &CopyElements<3> : &CopyElements<4>;
}

void Pack(const uint8_t* from, int64_t row_stride, int64_t rows, Elements elements, RowsOut to) {
  for (int64_t y = 0; y < rows; ++y)
    CopierOf(elements)(from + y * row_stride, elements, to.Row(y), elements.packed_bytes());
}

void Transpose(Span<const uint8_t* const> rows, int64_t offset, Elements elements, RowsOut to) {
  for (const uint8_t* row : rows) {
    CopierOf(elements)(row + offset, elements, to.first, to.stride);
    to.first += elements.packed_bytes();
  }
}

// Converts column x of the rows to column `place` of the planes.
void ConvertColumn(const YuvFormula& formula, const YuvRows& rows, int64_t x, PlanesOut to,
                   int64_t place) {
  const int64_t chroma = (x + rows.phase) / rows.sharing * rows.chroma_stride;
  const int32_t u = rows.u[chroma] - 128, v = rows.v[chroma] - 128;
  for (int64_t row = 0; row < rows.count; ++row) {
    const int32_t luma = std::max(rows.y[row][x] - formula.black, 0) * formula.luma;
    const auto level = [luma](int32_t colour) {
      const int32_t rounded = (luma + colour + (1 << (YuvFormula::kShift - 1)));
      return static_cast<uint8_t>(std::min(std::max(rounded, 0) >> YuvFormula::kShift, 255));
    };
    uint8_t* const pixel = to.first + row * to.row_stride + place;
    pixel[0] = level(v * formula.red_from_v);
    pixel[to.plane_stride] = level(u * formula.green_from_u + v * formula.green_from_v);
    pixel[2 * to.plane_stride] = level(u * formula.blue_from_u);
  }
}

void YuvToRgb(const YuvFormula& formula, const YuvRows& rows, PlanesOut to) {
  for (int64_t x = 0; x < rows.width; ++x) ConvertColumn(formula, rows, x, to, x);
}

void PickYuvToRgb(const YuvFormula& formula, const YuvRows& rows, YuvPicks& picks, PlanesOut to) {
  for (int64_t i = 0; i < picks.count; ++i) ConvertColumn(formula, rows, picks.columns[i], to, i);
}

void Composite(const ImageView& from, const uint8_t* background, RowsOut to) {
  for (int64_t y = 0; y < from.height; ++y) {
    for (int64_t x = 0; x < from.width; ++x) {
      const uint8_t* pixel = from.pixels + y * from.row_stride + 4 * x;
      for (int c = 0; c < 3; ++c) {
        const int mixed = pixel[c] * pixel[3] + background[c] * (255 - pixel[3]);
        to.Row(y)[4 * x + c] = static_cast<uint8_t>((mixed + 127) / 255);
      }
      to.Row(y)[4 * x + 3] = 255;
    }
  }
}

// From the shares of red and blue in the luma.
constexpr YuvFormula FormulaFrom(double red, double blue, bool full_range) {
  const auto fixed = [](double value) {
    return static_cast<int32_t>(value * (1 << YuvFormula::kShift) + (value < 0 ? -0.5 : 0.5));
  };
  const double chroma = full_range ? 1 : 255.0 / 224, green = 1 - red - blue;
  const double red_from_v = 2 * (1 - red) * chroma, blue_from_u = 2 * (1 - blue) * chroma;
  return {full_range ? 0 : 16,
          fixed(full_range ? 1 : 255.0 / 219),
          fixed(red_from_v),
          fixed(-blue_from_u * blue / green),
          fixed(-red_from_v * red / green),
          fixed(blue_from_u)};
}

}  // namespace

YuvFormula YuvFormula::Of(YuvMatrix matrix, bool full_range) {
  // OpenCV's factors are BT.601's cut to three decimals: 1.164, 1.596, -0.391, -0.813 and 2.018.
  constexpr YuvFormula kOpenCv = {16, 1220542, 1673527, -409993, -852492, 2116026};
  constexpr YuvFormula kFormulas[2][2] = {
      {kOpenCv, FormulaFrom(0.299, 0.114, true)},
      {FormulaFrom(0.2126, 0.0722, false), FormulaFrom(0.2126, 0.0722, true)}};
  return kFormulas[matrix == YuvMatrix::kBt709][full_range];
}

const SourceKernels kSourceReference = {&Interleave, &Pack,         &Transpose,
                                        &YuvToRgb,   &PickYuvToRgb, &Composite};

}  // namespace fusenorm::internal::image
