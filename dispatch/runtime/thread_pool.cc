#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <new>
#include <thread>

#include "dispatch/runtime/platform.h"
#include "fusenorm/executor.h"

namespace fusenorm {
namespace {

constexpr int kMaxThreads = 1024;

// A place to wait for a change in atomic state. Waking a sleeping thread takes longer than many
// kernel calls do, so a waiter polls for a moment first.
class Signal {
 public:
  template <typename Condition>
  void WaitUntil(const Condition& holds) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point give_up = Clock::now() + std::chrono::microseconds(100);
    do {
      if (holds()) return;
      std::this_thread::yield();
    } while (Clock::now() < give_up);
    std::unique_lock<std::mutex> lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, holds);
    --sleepers_;
  }

  // Call after the change.
  void Wake() {
    if (sleepers_ == 0) return;
    // Whoever counted itself a sleeper is truly waiting once the lock is free.
    { const std::lock_guard<std::mutex> lock(mutex_); }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> sleepers_{0};
};

}  // namespace

class ThreadPool::Workers {
 public:
  Workers(int wanted, Placement placement)
      : moves_away_(placement == Placement::kAwayFromCaller),
        threads_(new (std::nothrow) internal::Thread[wanted]) {
    while (threads_ && started_ < wanted && threads_[started_].Start(&Serve, this)) ++started_;
  }

  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    stopping_ = true;
    posted_.Wake();
    for (int i = 0; i < started_; ++i) threads_[i].Join();
  }

  int started() const { return started_; }
  bool InOwnProcess() const { return internal::ProcessId() == process_; }

  // False, with nothing run, if another job holds the workers.
  bool TryRun(int64_t count, const Task& task) {
    if (busy_.exchange(true)) return false;
    task_ = &task;
    count_ = count;
    next_ = 0;
    if (moves_away_) callers_cpu_ = internal::CurrentCpu();
    gate_ = kOpen;
    ++jobs_;
    posted_.Wake();
    RunTasks();
    // Closing the gate spares the caller a wait for workers that wake too late to help.
    gate_ -= kOpen;
    if (gate_ != 0) left_.WaitUntil([this] { return gate_ == 0; });
    busy_ = false;
    return true;
  }

  // In a forked child the threads are gone and the locks may be held, so the destructor cannot run.
  void DiscardAfterFork() {
    threads_.reset();
    ::operator delete(this);
  }

 private:
  // gate_ is kOpen while a job admits workers, plus kInside for each one that is working on it.
  static constexpr int kOpen = 1;
  static constexpr int kInside = 2;

  static void* Serve(void* workers) {
    Workers& self = *static_cast<Workers*>(workers);
    for (uint64_t seen = 0;;) {
      self.posted_.WaitUntil([&] { return self.jobs_ != seen || self.stopping_; });
      if (self.stopping_) return nullptr;
      seen = self.jobs_;
      // In a virtual machine, Linux often wakes a thread on its waker's CPU and leaves it there.
      if (self.moves_away_) internal::LeaveCpu(self.callers_cpu_);
      if (!self.Enter()) continue;
      self.RunTasks();
      if (self.gate_.fetch_sub(kInside) == kInside) self.left_.Wake();
    }
  }

  bool Enter() {
    for (int gate = gate_; (gate & kOpen) != 0;) {
      if (gate_.compare_exchange_weak(gate, gate + kInside)) return true;
    }
    return false;
  }

  void RunTasks() {
    for (int64_t index; (index = next_++) < count_;) (*task_)(index);
  }

  const int64_t process_ = internal::ProcessId();
  const bool moves_away_;
  std::unique_ptr<internal::Thread[]> threads_;
  int started_ = 0;

  const Task* task_ = nullptr;
  int64_t count_ = 0;
  std::atomic<int64_t> next_{0};
  std::atomic<int> gate_{0};
  std::atomic<int> callers_cpu_{-1};
  std::atomic<uint64_t> jobs_{0};
  std::atomic<bool> busy_{false};
  std::atomic<bool> stopping_{false};
  Signal posted_;
  Signal left_;
};

ThreadPool::ThreadPool(int threads) noexcept : ThreadPool(threads, Placement::kBySystem) {}

ThreadPool::ThreadPool(int threads, Placement placement) noexcept {
  if (threads <= 1) return;
  workers_ = new (std::nothrow) Workers(std::min(threads, kMaxThreads) - 1, placement);
}

ThreadPool::~ThreadPool() {
  if (workers_ != nullptr && !workers_->InOwnProcess()) {
    workers_->DiscardAfterFork();
  } else {
    delete workers_;
  }
}

int ThreadPool::Concurrency() const noexcept {
  return workers_ != nullptr && workers_->InOwnProcess() ? 1 + workers_->started() : 1;
}

void ThreadPool::ParallelFor(int64_t count, Task task) noexcept {
  if (count > 1 && Concurrency() > 1 && workers_->TryRun(count, task)) return;
  for (int64_t index = 0; index < count; ++index) task(index);
}

}  // namespace fusenorm
