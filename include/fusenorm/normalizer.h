// ToTensor, flip, Normalize and erase in one pass.

#ifndef FUSENORM_NORMALIZER_H_
#define FUSENORM_NORMALIZER_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "fusenorm/executor.h"
#include "fusenorm/image.h"
#include "fusenorm/shared_state.h"
#include "fusenorm/status.h"
#include "fusenorm/types.h"

namespace fusenorm {

// Immutable: threads may share one, and a copy is cheap. Running it allocates nothing.
class Normalizer {
 public:
  static Result<Normalizer> Create(const NormalizeOptions& options = {}) noexcept;

  // Moving copies, so that no Normalizer is ever empty.
  Normalizer(const Normalizer&) = default;
  Normalizer& operator=(const Normalizer&) = default;
  ~Normalizer() = default;

  // For one image; 0 if the size is invalid.
  size_t OutputBytes(int64_t height, int64_t width) const noexcept;

  // `output` may be longer than needed. The rest of it is left alone.
  Status Run(const ImageView& image, const Augment& augment, Buffer output,
             Executor* executor = nullptr) const noexcept;

  // The images have one size. `augments` has an entry for each, or is empty.
  Status RunBatch(Span<const ImageView> images, Span<const Augment> augments, Buffer output,
                  Executor* executor = nullptr) const noexcept;

 private:
  struct State;
  explicit Normalizer(State* state) noexcept;
  const State& state() const noexcept;

  internal::SharedState state_;
};

}  // namespace fusenorm

#endif  // FUSENORM_NORMALIZER_H_
