// Runs a call with its image and its output against pages that fault.

#ifndef FUSENORM_TESTS_IMAGE_GUARDED_CALL_H_
#define FUSENORM_TESTS_IMAGE_GUARDED_CALL_H_

#include "tests/image/harness.h"
#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {

// Which end of a buffer touches the guard page.
enum class Edge { kFirstByte, kLastByte };
inline constexpr Edge kEdges[] = {Edge::kFirstByte, Edge::kLastByte};

class GuardedCall {
 public:
  static constexpr int64_t kMostFencedRows = 16;

  // For an image and an output of up to this many bytes each.
  explicit GuardedCall(size_t most_bytes);

  // A copy of the picture with `gap` bytes between its rows. It lasts until the next one.
  ImageView Place(const Picture& picture, Edge edge, int64_t gap = 0, bool bottom_up = false);
  // A copy with a guard page at that edge of every row. The rows are no longer than a page.
  ImageView Fence(const Picture& picture, Edge edge, bool bottom_up = false);
  // Either, at random.
  ImageView PlaceAnyhow(const Picture& picture, Edge edge, Dice& dice);

  // Whether `call` writes `expected` and nothing near it, to a buffer `inset` bytes from the edge.
  testing::AssertionResult Gives(const Bytes& expected, Edge edge, size_t inset,
                                 const std::function<Status(Buffer)>& call);

 private:
  int64_t page_;
  GuardedBuffer input_;
  GuardedBuffer fenced_;
  GuardedBuffer output_;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_IMAGE_GUARDED_CALL_H_
