// An Executor without threads, whose runs are repeatable.

#ifndef FUSENORM_TESTS_SUPPORT_BACKWARD_EXECUTOR_H_
#define FUSENORM_TESTS_SUPPORT_BACKWARD_EXECUTOR_H_

#include <fusenorm/executor.h>

#include <cstdint>

namespace fusenorm::test {

// Claims any concurrency, and runs the tasks on the calling thread, last first. The library then
// runs its units in falling order, apart from the last worker's own in GroupNorm, and gives each
// worker some.
class BackwardExecutor final : public Executor {
 public:
  explicit BackwardExecutor(int concurrency) : concurrency_(concurrency) {}

  int Concurrency() const override { return concurrency_; }
  void ParallelFor(int64_t count, Task task) override {
    tasks_ += count;
    while (count > 0) task(--count);
  }

  // How many it has been given so far.
  int64_t tasks() const { return tasks_; }

 private:
  int concurrency_;
  int64_t tasks_ = 0;
};

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_SUPPORT_BACKWARD_EXECUTOR_H_
