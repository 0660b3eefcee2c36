// Runs a kernel that reads one window and writes another, with each of its buffers against a page
// that faults. Inside a pipeline they are parts of one scratch array, where a stray byte is hidden.

#ifndef FUSENORM_TESTS_IMAGE_EFFECTS_GUARDED_WINDOWS_H_
#define FUSENORM_TESTS_IMAGE_EFFECTS_GUARDED_WINDOWS_H_

#include <functional>

#include "kernels/image/window.h"
#include "kernels/simd/targets.h"
#include "tests/image/harness.h"
#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {

class GuardedWindows {
 public:
  using Window = internal::image::Window;
  using Kernel =
      std::function<void(internal::Target, const Window& from, const Window& to, uint8_t* work)>;

  // Whether the active target writes what the reference does, from random pixels of this size.
  testing::AssertionResult MatchesReference(const Kernel& kernel, Size size, int64_t work_bytes,
                                            Dice& dice);

 private:
  static constexpr size_t kMostBytes = 1 << 20;

  // The margins, the output and `work` start as `junk`, so a result that depends on them shows.
  Bytes Run(const Kernel& kernel, internal::Target target, const Picture& source, bool has_alpha,
            int64_t work_bytes, bool at_end, uint8_t junk);

  GuardedBuffer from_{kMostBytes};
  GuardedBuffer to_{kMostBytes};
  GuardedBuffer work_{kMostBytes};
};

// For failure messages, with every digit.
std::string ValuesText(const Effect& effect);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_IMAGE_EFFECTS_GUARDED_WINDOWS_H_
