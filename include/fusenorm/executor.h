// Threads. The library uses none but those of the Executor that a call is given.

#ifndef FUSENORM_EXECUTOR_H_
#define FUSENORM_EXECUTOR_H_

#include <cstdint>
#include <type_traits>

namespace fusenorm {

// The interface to a thread pool, such as OpenMP's or TBB's.
class Executor {
 public:
  // A reference to a function object that takes an index and does not throw.
  class Task {
   public:
    template <typename Function, typename = std::enable_if_t<!std::is_same_v<Function, Task>>>
    Task(const Function& function) noexcept
        : function_(&function), call_([](const void* erased, int64_t index) {
            (*static_cast<const Function*>(erased))(index);
          }) {}

    void operator()(int64_t index) const { call_(function_, index); }

   private:
    const void* function_;
    void (*call_)(const void*, int64_t);
  };

  virtual ~Executor() = default;

  // How many tasks can run at once.
  virtual int Concurrency() const = 0;

  // Calls task(0) to task(count - 1), once each, in any order and on any threads, and returns when
  // they all have. The library's tasks never wait for one another.
  virtual void ParallelFor(int64_t count, Task task) = 0;
};

// A ready Executor. A call that finds the pool busy, whether nested or from another thread, runs on
// its own thread, as does every call in a forked child.
class ThreadPool final : public Executor {
 public:
  // Which CPU a worker runs on.
  enum class Placement {
    kBySystem,
    // A worker that wakes on the caller's CPU moves itself to another, which helps short calls in
    // some virtual machines. It calls sched_setaffinity, which a seccomp filter may punish, and
    // which can undo a change of affinity that another thread makes at the same moment.
    kAwayFromCaller,
  };

  // The caller of ParallelFor is one of the `threads`. Concurrency() says how many really started.
  explicit ThreadPool(int threads) noexcept;
  ThreadPool(int threads, Placement placement) noexcept;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() override;

  int Concurrency() const noexcept override;
  void ParallelFor(int64_t count, Task task) noexcept override;

 private:
  class Workers;
  Workers* workers_ = nullptr;
};

}  // namespace fusenorm

#endif  // FUSENORM_EXECUTOR_H_
