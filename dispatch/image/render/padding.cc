#include "dispatch/image/render/padding.h"

#include <algorithm>

namespace fusenorm::internal::image {

Interval Piece::Pixels() const {
  const int64_t last = first + (length - 1) * direction;
  return {std::min(first, last), std::max(first, last) + 1};
}

Piece PaddedAxis::PieceAt(int64_t position) const {
  const int64_t left = window.end - position;
  if (position >= 0 && position < length) {
    return {std::min(left, length - position), false, position, 1};
  }
  if (mode == PaddingMode::kConstant || mode == PaddingMode::kEdge || length == 1) {
    const bool before = position < 0;
    return {before ? std::min(left, -position) : left, mode == PaddingMode::kConstant,
            before ? 0 : length - 1, 0};
  }
  // A mirrored axis rises for half a period and falls for the other half.
  const int64_t half = mode == PaddingMode::kReflect ? length - 1 : length;
  const int64_t phase = (position % (2 * half) + 2 * half) % (2 * half);
  if (phase < half) return {std::min(left, half - phase), false, phase, 1};
  return {std::min(left, 2 * half - phase), false, length - 1 - (phase - half), -1};
}

Interval PaddedAxis::Shown() const {
  Interval shown = {length, 0};
  for (int64_t position = window.begin; position < window.end && shown.size() < length;) {
    const Piece piece = PieceAt(position);
    if (!piece.is_fill) {
      shown = {std::min(shown.begin, piece.Pixels().begin),
               std::max(shown.end, piece.Pixels().end)};
    }
    position += piece.length;
  }
  return shown.size() > 0 ? shown : Interval{0, 0};
}

}  // namespace fusenorm::internal::image
