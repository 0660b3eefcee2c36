// How the copies of a Normalizer or a Pipeline share their state. Not for use by programs.
//
// std::shared_ptr would throw when memory runs out, and with GCC it defines a symbol that stops a
// plugin from ever being unloaded.

#ifndef FUSENORM_SHARED_STATE_H_
#define FUSENORM_SHARED_STATE_H_

#include <atomic>
#include <cstdint>
#include <utility>

namespace fusenorm::internal {

class SharedState {
 public:
  struct Base {
    virtual ~Base() = default;
    std::atomic<int64_t> owners{1};
  };

  // Takes a new object over.
  explicit SharedState(Base* state) noexcept : state_(state) {}
  SharedState(const SharedState& other) noexcept : state_(other.state_) { ++state_->owners; }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the copy lets go of the old state
  SharedState& operator=(SharedState other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~SharedState() {
    if (--state_->owners == 0) delete state_;  // NOLINT(clang-analyzer-cplusplus.NewDelete)
  }

  template <typename State>
  const State& As() const noexcept {
    return static_cast<const State&>(*state_);
  }

 private:
  Base* state_;
};

}  // namespace fusenorm::internal

#endif  // FUSENORM_SHARED_STATE_H_
