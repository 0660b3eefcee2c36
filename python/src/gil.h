// Letting go of the GIL, and taking it back safely.

#ifndef FUSENORM_PYTHON_SRC_GIL_H_
#define FUSENORM_PYTHON_SRC_GIL_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <exception>
#include <thread>

#include "arguments.h"

namespace fusenorm::python {

// Makes a call to Python's C API that may wait for the GIL, as any that runs Python code may.
//
// Once the interpreter is exiting, Python ends a daemon thread that waits for the GIL by unwinding
// its stack. That would free objects without the GIL, and abort the process at the first noexcept
// function. So the unwinding stops here, and the thread sleeps until the process ends.
template <typename Call>
auto EnterPython(const Call& call) {
  struct Guard {
    bool has_returned = false;
    ~Guard() {
      while (!has_returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  const auto result = call();
  guard.has_returned = true;
  return result;
}

// Use this rather than nanobind's call operator, which lacks the guard. Arguments are handles.
template <typename... Handles>
nb::object CallPython(nb::handle function, const Handles&... arguments) {
  PyObject* result = EnterPython(
      [&] { return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// `call` returns a Status, which is raised if it is an error.
template <typename Call>
void RunWithoutGil(const Call& call) {
  PyThreadState* thread = PyEval_SaveThread();
  Status status;
  try {
    status = call();
  } catch (const std::exception&) {  // only allocations throw
    status = {StatusCode::kOutOfMemory, "cannot allocate memory for the call"};
  }
  EnterPython([&] {
    PyEval_RestoreThread(thread);
    return true;
  });
  Check(status);
}

// Runs the handlers of any signals that have come, as Ctrl-C's, and passes on what they raise.
inline void RaiseIfInterrupted() {
  if (EnterPython(PyErr_CheckSignals) != 0) throw nb::python_error();
}

// Taking the GIL from a busy thread costs 5 ms, so signals are not looked for after every piece.
inline constexpr std::chrono::milliseconds kBetweenSignalChecks(100);

// As RunWithoutGil, for long work that Ctrl-C must be able to stop. Each thread calls
// `run(item, spare)` for the next item when it is free. `spare` is the executor if a lone item may
// have all its threads, and otherwise null.
template <typename Run>
void RunEach(size_t count, Executor* executor, const Run& run) {
  using Clock = std::chrono::steady_clock;
  const int workers = executor != nullptr && count > 1 ? executor->Concurrency() : 1;
  for (std::atomic<size_t> next{0}; next < count;) {
    if (next > 0) RaiseIfInterrupted();
    const Clock::time_point next_look = Clock::now() + kBetweenSignalChecks;
    const auto work = [&](int64_t /*worker*/) {
      for (size_t i; (i = next++) < count;) {
        run(i, workers == 1 ? executor : nullptr);
        if (Clock::now() >= next_look) break;
      }
    };
    RunWithoutGil([&] {
      workers > 1 ? executor->ParallelFor(workers, work) : work(0);
      return Status();
    });
  }
}

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_GIL_H_
