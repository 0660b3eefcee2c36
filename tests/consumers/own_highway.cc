// Linked beside app.cc: a program's own use of Highway, with Highway's dispatch and library.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <cstdlib>

HWY_BEFORE_NAMESPACE();
namespace app::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

float Square(float x) {
  const hn::ScalableTag<float> d;
  return hn::GetLane(hn::Mul(hn::Set(d, x), hn::Set(d, x)));
}

}  // namespace app::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace app {

HWY_EXPORT(Square);

const struct CheckAtExit {
  ~CheckAtExit() {
    if (HWY_DYNAMIC_DISPATCH(Square)(3) != 9) std::abort();
  }
} kCheckAtExit;

}  // namespace app
#endif
