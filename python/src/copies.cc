#include "copies.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace fusenorm::python {
namespace {

// A piece is this many of the last two axes' rows and columns.
constexpr int64_t kPieceRows = 16;
constexpr int64_t kPieceColumns = 256;
constexpr size_t kLeastBytesToShare = 256 << 10;

// At least two axes, of which no two neighbours step through memory as one would.
std::vector<Axis> Merged(const std::vector<Axis>& axes) {
  std::vector<Axis> merged;
  for (const Axis& axis : axes) {
    if (axis.size == 1) continue;
    if (!merged.empty() && merged.back().stride == axis.stride * axis.size) {
      merged.back() = {merged.back().size * axis.size, axis.stride};
    } else {
      merged.push_back(axis);
    }
  }
  while (merged.size() < 2) merged.insert(merged.begin(), {1, 0});
  return merged;
}

// Copies a piece whose columns are contiguous, as in the input of an attention block's GroupNorm,
// and returns how many of them it took. They are first interleaved a few at a time, which compilers
// vectorize. The result is then written a row at a time, since rows that lie a power of two apart
// would push each other out of the cache.
template <typename Item>
int64_t Transpose(const std::byte* from, Axis columns, Item* to, int64_t row_stride) {
  constexpr int64_t kBytes = sizeof(Item), kJoined = 16 / kBytes;
  Item joined[kPieceColumns / kJoined][kPieceRows][kJoined];
  const int64_t count = columns.size / kJoined;
  for (int64_t i = 0; i < count; ++i) {
    const std::byte* first = from + i * kJoined * columns.stride;
    for (int64_t column = 0; column < kJoined; ++column)
      __builtin_prefetch(first + column * columns.stride + kPieceRows * kBytes);  // the next piece
#pragma GCC unroll 1  // unrolled, it would load one item at a time
    for (int64_t row = 0; row < kPieceRows; ++row) {
      for (int64_t column = 0; column < kJoined; ++column) {
        Item item;
        std::memcpy(&item, first + column * columns.stride + row * kBytes, kBytes);
        joined[i][row][column] = item;
      }
    }
  }
  for (int64_t row = 0; row < kPieceRows; ++row) {
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + row * row_stride + i * kJoined, joined[i][row], sizeof joined[i][row]);
  }
  return count * kJoined;
}

template <typename Item>
void CopyPiece(const std::byte* from, Axis rows, Axis columns, Item* to, int64_t row_stride) {
  constexpr int64_t kBytes = sizeof(Item);
  const bool is_transposed = rows.size == kPieceRows && rows.stride == kBytes;
  const int64_t done = is_transposed ? Transpose(from, columns, to, row_stride) : 0;
  for (int64_t row = 0; row < rows.size; ++row, from += rows.stride, to += row_stride) {
    if (columns.stride == kBytes) {
      std::memcpy(to, from, columns.size * kBytes);
      continue;
    }
    for (int64_t i = done; i < columns.size; ++i)
      std::memcpy(to + i, from + i * columns.stride, kBytes);
  }
}

template <typename Item>
void Gather(const std::byte* source, const std::vector<Axis>& axes, void* to, Executor* executor) {
  const Axis rows = axes[axes.size() - 2], columns = axes.back();
  const int64_t across = (columns.size + kPieceColumns - 1) / kPieceColumns;
  const int64_t down = (rows.size + kPieceRows - 1) / kPieceRows;
  int64_t matrices = 1;
  for (size_t i = 0; i < axes.size() - 2; ++i) matrices *= axes[i].size;
  const size_t bytes = matrices * rows.size * columns.size * sizeof(Item);
  const int64_t pieces = matrices * down * across;
  const int64_t shares =
      executor != nullptr && bytes >= kLeastBytesToShare ? executor->Concurrency() : 1;
  const auto copy_share = [&](int64_t share) {
    for (int64_t piece = pieces * share / shares; piece < pieces * (share + 1) / shares; ++piece) {
      const int64_t top = piece % down * kPieceRows, left = piece / down % across * kPieceColumns;
      const int64_t matrix = piece / down / across;
      const std::byte* from = source + top * rows.stride + left * columns.stride;
      int64_t rest = matrix;
      for (size_t i = axes.size() - 2; i-- > 0; rest /= axes[i].size)
        from += rest % axes[i].size * axes[i].stride;
      CopyPiece(from, {std::min(kPieceRows, rows.size - top), rows.stride},
                {std::min(kPieceColumns, columns.size - left), columns.stride},
                static_cast<Item*>(to) + (matrix * rows.size + top) * columns.size + left,
                columns.size);
    }
  };
  shares > 1 ? executor->ParallelFor(shares, copy_share) : copy_share(0);
}

}  // namespace

void CopyDensely(const std::byte* from, const std::vector<Axis>& axes, int64_t item_bytes, void* to,
                 Executor* executor) {
  const auto gather = item_bytes == 2   ? Gather<uint16_t>
                      : item_bytes == 4 ? Gather<uint32_t>
                                        : Gather<uint64_t>;
  gather(from, Merged(axes), to, executor);
}

std::byte* Copies::NewBlock(size_t bytes) {
  std::unique_ptr<std::byte[]> block(new std::byte[bytes]);  // make_unique would zero it
  return blocks_.emplace_back(std::move(block)).get();
}

ConstBuffer Copies::Contiguous(const Array& array) {
  if (array.bytes() == 0) return {};
  if (array.IsAligned() && array.IsContiguous()) return {array.data, array.bytes()};
  std::byte* copy = NewBlock(array.bytes());
  CopyDensely(array.data, array.axes, array.item_bytes, copy, executor_);
  return {copy, array.bytes()};
}

ConstBuffer Copies::Contiguous(const std::optional<Array>& array) {
  return array ? Contiguous(*array) : ConstBuffer{};
}

}  // namespace fusenorm::python
