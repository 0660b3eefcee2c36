// GroupNorm's results left in float64, and the accuracy standards that are measured against them.

#ifndef FUSENORM_TESTS_GROUP_NORM_STANDARD_H_
#define FUSENORM_TESTS_GROUP_NORM_STANDARD_H_

#include <gtest/gtest.h>

#include "tests/group_norm/calls.h"
#include "tests/group_norm/example.h"

namespace fusenorm::test {

Values GoldenY(const Example& example);
Gradients GoldenGradients(const Example& example);

// Changes each channel's beta so that y is as near 0 as it can be at one element of sample 0.
void CancelWithBeta(Example& example);

testing::AssertionResult MeetsStandard(const Example& example, const Values& y);
testing::AssertionResult MeetsStandard(const Example& example, const Gradients& gradients);

// Runs the call and judges it.
testing::AssertionResult ForwardMeetsStandard(const Example& example, const Way& way = {});
testing::AssertionResult BackwardMeetsStandard(const Example& example, const Way& way = {});

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_GROUP_NORM_STANDARD_H_
