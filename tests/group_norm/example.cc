#include "tests/group_norm/example.h"

#include "kernels/elements.h"

namespace fusenorm::test {

GroupNormSpec SpecOf(const Shape& shape, DType dtype, Layout layout, Activation activation) {
  GroupNormSpec spec;
  spec.batch = shape.batch;
  spec.channels = shape.channels;
  spec.spatial = shape.spatial;
  spec.groups = shape.groups;
  spec.dtype = dtype;
  spec.layout = layout;
  spec.activation = activation;
  return spec;
}

std::vector<GroupNormSpec> EachTypeAndLayout(const Shape& shape) {
  std::vector<GroupNormSpec> specs;
  for (const DType dtype : kDTypes) {
    for (const Layout layout : kLayouts) specs.push_back(SpecOf(shape, dtype, layout));
  }
  return specs;
}

std::vector<GroupNormSpec> EachKernel(const Shape& shape) {
  std::vector<GroupNormSpec> specs;
  for (const GroupNormSpec& spec : EachTypeAndLayout(shape)) {
    for (const Activation activation : kActivations) {
      specs.push_back(SpecOf(shape, spec.dtype, spec.layout, activation));
    }
  }
  return specs;
}

double RoundTo(DType dtype, double value) {
  if (dtype == DType::kF32) return static_cast<float>(value);
  return dtype == DType::kF16 ? ToFloat(internal::RoundToF16(value))
                              : ToFloat(internal::RoundToBF16(value));
}

Example& Example::Round() {
  for (Values* tensor : {&x, &dy}) {
    for (double& value : *tensor) value = RoundTo(spec.dtype, value);
  }
  for (Values* weights : {&gamma, &beta}) {
    for (double& value : *weights) value = RoundTo(weight_dtype(), value);
  }
  return *this;
}

std::ostream& operator<<(std::ostream& out, const Example& example) {
  constexpr const char* kTypeNames[] = {"f32", "f16", "bf16"};
  constexpr const char* kLayoutNames[] = {"NCHW", "NHWC", "NC4HW4"};
  constexpr const char* kActivationNames[] = {"no activation", "SiLU", "ReLU"};
  const GroupNormSpec& spec = example.spec;
  return out << '(' << spec.batch << ", " << spec.channels << ", " << spec.spatial << ") in "
             << spec.groups << " groups, " << kTypeNames[static_cast<int>(spec.dtype)] << " with "
             << kTypeNames[static_cast<int>(example.weight_dtype())] << " weights, "
             << kLayoutNames[static_cast<int>(spec.layout)] << ", "
             << kActivationNames[static_cast<int>(spec.activation)] << ", epsilon " << spec.epsilon;
}

Values Random::Draw(int64_t count, double mean, double spread) {
  Values values(count);
  for (double& value : values) {
    // The sum of three uniform values in [-1, 1] has a variance of 1.
    const uint64_t bits = engine_();
    const uint64_t sum = (bits & 0x1FFFFF) + (bits >> 21 & 0x1FFFFF) + (bits >> 43);
    value = mean + spread * (static_cast<double>(sum) / 0xFFFFF - 3);
  }
  return values;
}

Example Random::ExampleOf(const GroupNormSpec& spec, double mean, double spread) {
  const int64_t count = spec.batch * spec.channels * spec.spatial;
  Example example{spec, Draw(count, mean, spread), Draw(spec.channels), Draw(spec.channels),
                  Draw(count)};
  example.Round();
  return example;
}

}  // namespace fusenorm::test
