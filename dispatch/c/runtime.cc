// The C API's version, targets and thread pools.

#include "dispatch/c/calls.h"

using namespace fusenorm;               // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal;     // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal::c;  // NOLINT(google-build-using-namespace)

const char* fusenorm_version() { return Version(); }

const char* fusenorm_target_name(size_t index) {
  for (const TargetInfo& target : Targets()) {
    if (target.supported && index-- == 0) return target.name;
  }
  return nullptr;
}

const char* fusenorm_active_target() { return ActiveTarget(); }

fusenorm_status fusenorm_set_target(const char* name, fusenorm_error* error) {
  return Report(error, [&] { return SetTarget(name); });
}

fusenorm_status fusenorm_pool_create(int32_t threads, fusenorm_pool** pool, fusenorm_error* error) {
  return Report(error, [&] {
    FUSENORM_RETURN_IF_ERROR(CheckPointer("pool", pool));
    if (threads < 1) return Invalid("threads is %d; expected 1 or more", threads);
    *pool = new fusenorm_pool{ThreadPool(threads)};
    return Status();
  });
}

void fusenorm_pool_destroy(fusenorm_pool* pool) { delete pool; }
