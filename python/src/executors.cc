#include <atomic>
#include <cstdint>
#include <new>

#include "module.h"

namespace fusenorm::python {
namespace {

// Runs on the threads of an OpenMP runtime that the process has loaded, such as PyTorch's. They
// spin for a while after each of its operators, so a second pool would fight them for the cores.
class OpenMpTeam final : public Executor {
 public:
  // `parallel` is the address of GOMP_parallel, which GCC's, LLVM's and Intel's runtimes all have.
  OpenMpTeam(uintptr_t parallel, int threads)
      : parallel_(reinterpret_cast<Parallel>(parallel)), threads_(threads) {}

  int Concurrency() const override { return threads_; }

  void ParallelFor(int64_t count, Task task) override {
    Job job{task, count};
    if (count <= 1) return Work(&job);
    // Ask for all the threads even if there are fewer tasks. Otherwise libgomp ends the spare ones,
    // and has to start them again for PyTorch's next operator.
    parallel_(&Work, &job, threads_, 0);
  }

 private:
  using Parallel = void (*)(void (*)(void*), void*, unsigned threads, unsigned flags);

  struct Job {
    Task task;
    int64_t count;
    std::atomic<int64_t> next{0};
  };

  static void Work(void* erased) {
    Job& job = *static_cast<Job*>(erased);
    for (int64_t index = job.next++; index < job.count; index = job.next++) job.task(index);
  }

  Parallel parallel_;
  int threads_;
};

}  // namespace

void BindExecutors(nb::module_& module) {
  const nb::class_<Executor> executor(module, "Executor");
  nb::class_<ThreadPool, Executor>(module, "ThreadPool")
      .def("__init__", [](ThreadPool* pool, int threads, bool is_away_from_caller) {
        using Placement = ThreadPool::Placement;
        new (pool) ThreadPool(
            threads, is_away_from_caller ? Placement::kAwayFromCaller : Placement::kBySystem);
      });
  nb::class_<OpenMpTeam, Executor>(module, "OpenMpTeam").def(nb::init<uintptr_t, int>());
}

}  // namespace fusenorm::python
