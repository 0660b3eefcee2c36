// Runs part of a test in a forked child.

#ifndef FUSENORM_TESTS_DISPATCH_IN_CHILD_H_
#define FUSENORM_TESTS_DISPATCH_IN_CHILD_H_

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace fusenorm::test {

// The child prints its own failures. Death tests would hide them, and their safe form starts the
// program anew, which escapes an emulator.
template <typename Body>
testing::AssertionResult PassesInChild(const Body& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(600);  // A deadlock ends as a failure.
    body();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  if (status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the child ended with wait status " << status;
}

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_DISPATCH_IN_CHILD_H_
