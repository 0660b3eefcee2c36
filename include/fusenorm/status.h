// How calls report failure. A call that fails has written nothing.

#ifndef FUSENORM_STATUS_H_
#define FUSENORM_STATUS_H_

#include <optional>
#include <utility>

namespace fusenorm {

enum class StatusCode { kOk, kInvalidArgument, kUnsupported, kOutOfMemory };

// Success, or an error with a message. It holds its own text, so reporting never allocates.
class [[nodiscard]] Status {
 public:
  Status() noexcept { message_[0] = '\0'; }
  // Copies `message`, cut to 255 characters.
  Status(StatusCode code, const char* message) noexcept : code_(code) { SetMessage(message); }
  Status(const Status& other) noexcept : Status(other.code_, other.message_) {}
  Status& operator=(const Status& other) noexcept {
    if (this != &other) {
      code_ = other.code_;
      SetMessage(other.message_);
    }
    return *this;
  }
  ~Status() = default;

  bool ok() const noexcept { return code_ == StatusCode::kOk; }
  StatusCode code() const noexcept { return code_; }
  // Empty on success. Valid for as long as this Status is.
  const char* message() const noexcept { return message_; }

 private:
  static constexpr int kMaxLength = 255;

  void SetMessage(const char* text) noexcept {
    int length = 0;
    for (; text != nullptr && length < kMaxLength && text[length] != '\0'; ++length) {
      message_[length] = text[length];
    }
    message_[length] = '\0';
  }

  StatusCode code_ = StatusCode::kOk;
  char message_[kMaxLength + 1];
};

// A value, or the error that stands in its place. Use `*` and `->` only when `ok()`.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) noexcept : value_(std::move(value)) {}
  Result(const Status& error) noexcept : status_(error) {}

  bool ok() const noexcept { return value_.has_value(); }
  const Status& status() const noexcept { return status_; }

  T& operator*() & noexcept { return *value_; }
  const T& operator*() const& noexcept { return *value_; }
  T operator*() && noexcept { return std::move(*value_); }
  T* operator->() noexcept { return &*value_; }
  const T* operator->() const noexcept { return &*value_; }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace fusenorm

#endif  // FUSENORM_STATUS_H_
