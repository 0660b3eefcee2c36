// The rows for GroupNorm. Sizes are batch x channels x spatial, and the number of groups.

#include <algorithm>
#include <cstring>
#include <memory>
#include <random>

#include "bench/matrix.h"

namespace fusenorm::bench {
namespace {

// What a network has, and random values lack.
enum class Data {
  kRandom,
  kDead,        // every second group is flat
  kCorrelated,  // half of dy is x itself
};

struct Shape {
  int64_t batch;
  int64_t channels;
  int64_t spatial;
  int64_t groups;
  Place place = Place::kCache;
  Data data = Data::kRandom;

  std::string Name() const {
    constexpr const char* kSuffixes[] = {"", "-dead", "-correlated"};
    return std::to_string(batch) + 'x' + std::to_string(channels) + 'x' + std::to_string(spatial) +
           "-g" + std::to_string(groups) + kSuffixes[static_cast<int>(data)];
  }
};

// The bits of `value` in `dtype`, rounded toward zero. It must be 0 or in float16's normal range.
uint32_t BitsOf(DType dtype, float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  if (dtype == DType::kF32 || value == 0) return bits;
  if (dtype == DType::kBF16) return bits >> 16;
  constexpr uint32_t kBiasDifference = (127 - 15) << 23;
  return (bits >> 16 & 0x8000) | ((bits & 0x7FFFFFFF) - kBiasDifference) >> 13;
}

// Evenly spread over -2 to 2. A prime number of values is repeated, so no two groups are alike.
Buffer RandomValues(Arena& arena, DType dtype, int64_t count, uint32_t seed) {
  const int64_t element_bytes = dtype == DType::kF32 ? 4 : 2;
  const int64_t period = std::min<int64_t>(count, 65521);
  const Buffer buffer = arena.Take(count * element_bytes);
  auto* bytes = static_cast<uint8_t*>(buffer.data);
  std::mt19937 random(seed);
  for (int64_t i = 0; i < period; ++i) {
    const uint32_t bits = BitsOf(dtype, static_cast<float>(random() >> 16) * 0x1p-14f - 2);
    if (element_bytes == 4) {
      std::memcpy(bytes + i * 4, &bits, 4);
    } else {
      static_cast<uint16_t*>(buffer.data)[i] = static_cast<uint16_t>(bits);
    }
  }
  for (int64_t done = period; done < count; done += period) {
    std::memcpy(bytes + done * element_bytes, bytes,
                std::min(period, count - done) * element_bytes);
  }
  return buffer;
}

// These two take float32, and not kNC4HW4.
void FlattenEverySecondGroup(const GroupNormSpec& spec, Buffer x) {
  const int64_t channel_stride = spec.layout == Layout::kNCHW ? spec.spatial : 1;
  const int64_t group_stride = channel_stride * (spec.channels / spec.groups);
  for (int64_t i = 0; i < spec.batch * spec.channels * spec.spatial; ++i) {
    if (i / group_stride % 2 == 0) static_cast<float*>(x.data)[i] = 0.25f;
  }
}

void Add(ConstBuffer values, Buffer to) {
  for (size_t i = 0; i < to.bytes / sizeof(float); ++i)
    static_cast<float*>(to.data)[i] += static_cast<const float*>(values.data)[i];
}

// The floor of a backward row is a copy too, though that call reads twice as much.
Row GroupNormRow(bool backward, Activation activation, const Shape& shape, DType dtype,
                 Layout layout) {
  const auto prepare = [=](Arena& arena) -> Result<Work> {
    GroupNormSpec spec;
    spec.batch = shape.batch;
    spec.channels = shape.channels;
    spec.spatial = shape.spatial;
    spec.groups = shape.groups;
    spec.dtype = dtype;
    spec.layout = layout;
    spec.activation = activation;

    const int64_t count = shape.batch * shape.channels * shape.spatial;
    const auto moments = std::make_shared<std::vector<Moments>>(shape.batch * shape.groups);
    GroupNormTensors t;
    const Buffer x = RandomValues(arena, dtype, count, 1);
    if (shape.data == Data::kDead) FlattenEverySecondGroup(spec, x);
    t.x = x;
    t.y = arena.Take(t.x.bytes);
    t.gamma = RandomValues(arena, dtype, shape.channels, 2);
    t.beta = RandomValues(arena, dtype, shape.channels, 3);
    t.moments = *moments;

    Work work;
    work.output = t.y;
    work.copied = t.x.data;
    work.run = [spec, t, moments](Executor* executor) { return GroupNorm(spec, t, executor); };
    if (!backward) return work;

    if (const Status status = GroupMoments(spec, t.x, t.moments); !status.ok()) return status;
    const Buffer dy = RandomValues(arena, dtype, count, 4);
    if (shape.data == Data::kCorrelated) Add(x, dy);
    const GroupNormGradients g{t.x,
                               t.gamma,
                               t.beta,
                               t.moments,
                               dy,
                               t.y,
                               arena.Take(t.gamma.bytes),
                               arena.Take(t.beta.bytes)};
    work.run = [spec, g, moments](Executor* executor) {
      return GroupNormBackward(spec, g, executor);
    };
    return work;
  };
  const std::string kernel =
      std::string(activation == Activation::kSilu ? "group-norm-silu" : "group-norm") +
      (backward ? "-backward" : "");
  return {kernel, dtype, layout, shape.Name(), shape.place, prepare};
}

std::vector<Row> GroupNormRows() {
  constexpr Shape kUNet{1, 320, 1024, 32};
  constexpr Shape kVae{1, 128, 131072, 32, Place::kMemory};
  constexpr Shape kOthers[] = {
      {8, 512, 49, 32}, {2, 96, 1517, 32}, {1, 64, 4096, 1}, {2, 64, 1024, 64}};
  std::vector<Row> rows;
  for (const bool backward : {false, true}) {
    const auto add = [&](Activation activation, const Shape& shape, DType dtype, Layout layout) {
      rows.push_back(GroupNormRow(backward, activation, shape, dtype, layout));
    };
    for (const DType dtype : kFloatTypes) {
      for (const Layout layout : kLayouts) add(Activation::kNone, kUNet, dtype, layout);
    }
    for (const Shape& shape : kOthers) {
      for (const Layout layout : {Layout::kNCHW, Layout::kNHWC})
        add(Activation::kNone, shape, DType::kF32, layout);
      if (backward) break;
    }
    add(Activation::kNone, {256, 1024, 1, 32}, DType::kF32, Layout::kNCHW);
    add(Activation::kNone, {65536, 4, 1, 1}, DType::kF32, Layout::kNCHW);
    for (const Layout layout : {Layout::kNCHW, Layout::kNHWC}) {
      Shape shape = kUNet;
      shape.data = Data::kDead;
      add(Activation::kNone, shape, DType::kF32, layout);
      if (!backward) continue;
      shape.data = Data::kCorrelated;
      add(Activation::kNone, shape, DType::kF32, layout);
      add(Activation::kSilu, shape, DType::kF32, layout);
    }
    for (const Layout layout : kLayouts) add(Activation::kNone, kVae, DType::kF32, layout);
    for (const DType dtype : kFloatTypes) {
      for (const Layout layout : kLayouts) {
        if (!backward || layout == Layout::kNCHW || dtype == DType::kF32)
          add(Activation::kSilu, kUNet, dtype, layout);
      }
    }
  }
  return rows;
}

[[maybe_unused]] const bool kAdded = AddFamily(30, GroupNormRows);

}  // namespace
}  // namespace fusenorm::bench
