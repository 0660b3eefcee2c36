// Runs the library on an Example. Every buffer lies against a guard page, an input's padding
// channels hold NaN, and an output's are checked to be +0.

#ifndef FUSENORM_TESTS_GROUP_NORM_CALLS_H_
#define FUSENORM_TESTS_GROUP_NORM_CALLS_H_

#include <gtest/gtest.h>

#include "tests/group_norm/example.h"

namespace fusenorm::test {

struct Way {
  bool in_place = false;
  bool at_page_start = false;  // or else each buffer ends where its page does
  size_t output_offset = 0;    // with at_page_start, y or dx begins this many bytes later
  Executor* executor = nullptr;
  int64_t parts = 1;
  Executor* parts_executor = nullptr;  // runs the parts at once
  bool dx = true;
  bool dgamma = true;
  bool dbeta = true;
};

struct Output {
  Values y;
  std::vector<Moments> moments;
};

struct Gradients {
  Values dx;
  Values dgamma;
  Values dbeta;
};

Output Forward(const Example& example, const Way& way = {});
std::vector<Moments> MomentsOf(const Example& example, const Way& way = {});
Values Apply(const Example& example, const std::vector<Moments>& moments, const Way& way = {});

// With the moments that MomentsOf gives.
Gradients Backward(const Example& example, const Way& way = {});

testing::AssertionResult SameBits(const Values& a, const Values& b);
testing::AssertionResult SameBits(const std::vector<Moments>& a, const std::vector<Moments>& b);
testing::AssertionResult SameBits(const Gradients& a, const Gradients& b);
testing::AssertionResult Near(const Values& got, const Values& want, double tolerance);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_GROUP_NORM_CALLS_H_
