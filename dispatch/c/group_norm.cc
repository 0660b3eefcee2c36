// The C API's GroupNorm.

#include "dispatch/c/calls.h"

using namespace fusenorm;               // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal;     // NOLINT(google-build-using-namespace)
using namespace fusenorm::internal::c;  // NOLINT(google-build-using-namespace)

namespace {

GroupNormSpec SpecOf(const fusenorm_group_norm& call) {
  GroupNormSpec spec;
  spec.batch = call.batch;
  spec.channels = call.channels;
  spec.spatial = call.spatial;
  spec.groups = call.groups;
  spec.epsilon = call.epsilon;
  spec.dtype = static_cast<DType>(call.dtype);
  if (call.float32_weights != 0) spec.weight_dtype = DType::kF32;
  spec.layout = static_cast<Layout>(call.layout);
  spec.activation = static_cast<Activation>(call.activation);
  spec.part = {call.part_index, call.part_count};
  return spec;
}

Result<Span<Moments>> CheckedMoments(const fusenorm_group_norm* call) {
  FUSENORM_RETURN_IF_ERROR(CheckStruct("call", call));
  return ElementsOf<Moments>("moments", call->moments);
}

}  // namespace

fusenorm_status fusenorm_group_norm_init(fusenorm_group_norm* call, size_t struct_size,
                                         fusenorm_error* error) {
  return Init("call", call, struct_size, error, [](fusenorm_group_norm& defaults) {
    const GroupNormSpec spec;
    defaults.spatial = spec.spatial;
    defaults.epsilon = spec.epsilon;
    defaults.part_count = spec.part.count;
    return Status();
  });
}

fusenorm_status fusenorm_group_norm_forward(const fusenorm_group_norm* call, fusenorm_pool* pool,
                                            fusenorm_error* error) {
  return Report(error, [&] {
    const Result<Span<Moments>> moments = CheckedMoments(call);
    if (!moments.ok()) return moments.status();
    const GroupNormTensors tensors = {BufferOf(call->x), BufferOf(call->y), BufferOf(call->gamma),
                                      BufferOf(call->beta), *moments};
    return GroupNorm(SpecOf(*call), tensors, ExecutorOf(pool));
  });
}

fusenorm_status fusenorm_group_norm_backward(const fusenorm_group_norm* call, fusenorm_pool* pool,
                                             fusenorm_error* error) {
  return Report(error, [&] {
    const Result<Span<Moments>> moments = CheckedMoments(call);
    if (!moments.ok()) return moments.status();
    const GroupNormGradients gradients = {
        BufferOf(call->x),  BufferOf(call->gamma), BufferOf(call->beta),   *moments,
        BufferOf(call->dy), BufferOf(call->dx),    BufferOf(call->dgamma), BufferOf(call->dbeta)};
    return GroupNormBackward(SpecOf(*call), gradients, ExecutorOf(pool));
  });
}
