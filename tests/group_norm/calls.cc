#include "tests/group_norm/calls.h"

#include <cmath>
#include <cstring>
#include <functional>
#include <memory>

#include "kernels/elements.h"
#include "tests/group_norm/indexing.h"
#include "tests/support/guarded_buffer.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

using internal::BitsAs;
using internal::ElementBytes;
using internal::LoadElement;
using internal::StoreElement;

enum Slot { kX, kOut, kDy, kGamma, kBeta, kDgamma, kDbeta, kMoments, kSlots };

// Filled with NaN, in every type.
Buffer Place(Slot slot, size_t bytes, const Way& way) {
  static std::unique_ptr<GuardedBuffer> pages[kSlots];
  std::unique_ptr<GuardedBuffer>& mine = pages[slot];
  const size_t offset = slot == kOut ? way.output_offset : 0;
  if (!mine || static_cast<size_t>(mine->end() - mine->begin()) < offset + bytes) {
    mine = std::make_unique<GuardedBuffer>(offset + bytes);
  }
  uint8_t* data = way.at_page_start ? mine->begin() + offset : mine->end() - bytes;
  std::memset(data, 0xFF, bytes);
  return {data, bytes};
}

Buffer PlaceTensor(Slot slot, const GroupNormSpec& spec, const Way& way) {
  return Place(slot, spec.batch * StoredChannels(spec) * spec.spatial * ElementBytes(spec.dtype),
               way);
}

Buffer WriteTensor(Slot slot, const GroupNormSpec& spec, const Values& values, const Way& way) {
  const Buffer buffer = PlaceTensor(slot, spec, way);
  auto next = values.begin();
  for (int64_t n = 0; n < spec.batch; ++n) {
    for (int64_t c = 0; c < spec.channels; ++c) {
      for (int64_t s = 0; s < spec.spatial; ++s) {
        StoreElement(spec.dtype, buffer.data, IndexOf(spec, n, c, s), *next++);
      }
    }
  }
  return buffer;
}

Values ReadTensor(const GroupNormSpec& spec, Buffer buffer) {
  Values values;
  values.reserve(spec.batch * spec.channels * spec.spatial);
  uint64_t padding_bits = 0;
  for (int64_t n = 0; n < spec.batch; ++n) {
    for (int64_t c = 0; c < StoredChannels(spec); ++c) {
      for (int64_t s = 0; s < spec.spatial; ++s) {
        const double value = LoadElement(spec.dtype, buffer.data, IndexOf(spec, n, c, s));
        if (c < spec.channels) {
          values.push_back(value);
        } else {
          padding_bits |= BitsAs<uint64_t>(value);
        }
      }
    }
  }
  EXPECT_EQ(padding_bits, 0U) << "a padding channel is not +0";
  return values;
}

Buffer WriteWeights(Slot slot, DType dtype, const Values& values, const Way& way) {
  const Buffer buffer = Place(slot, values.size() * ElementBytes(dtype), way);
  for (size_t i = 0; i < values.size(); ++i) StoreElement(dtype, buffer.data, i, values[i]);
  return buffer;
}

Values ReadWeights(DType dtype, Buffer buffer) {
  Values values(buffer.bytes / ElementBytes(dtype));
  for (size_t i = 0; i < values.size(); ++i) values[i] = LoadElement(dtype, buffer.data, i);
  return values;
}

Span<Moments> PlaceMoments(const GroupNormSpec& spec, const Way& way) {
  const auto count = static_cast<size_t>(spec.batch * spec.groups);
  return {static_cast<Moments*>(Place(kMoments, count * sizeof(Moments), way).data), count};
}

GroupNormTensors TensorsOf(const Example& example, const Way& way) {
  GroupNormTensors tensors;
  const Buffer x = WriteTensor(kX, example.spec, example.x, way);
  tensors.x = x;
  tensors.y = way.in_place ? x : PlaceTensor(kOut, example.spec, way);
  tensors.gamma = WriteWeights(kGamma, example.weight_dtype(), example.gamma, way);
  tensors.beta = WriteWeights(kBeta, example.weight_dtype(), example.beta, way);
  return tensors;
}

// One by one, the last part goes first, so that a part which writes too far damages one that is
// done.
void RunParts(const GroupNormSpec& whole, const Way& way,
              const std::function<Status(const GroupNormSpec&)>& call) {
  const auto run = [&](int64_t index) {
    GroupNormSpec spec = whole;
    spec.part = {index, way.parts};
    EXPECT_TRUE(IsOk(call(spec)));
  };
  if (way.parts_executor != nullptr) return way.parts_executor->ParallelFor(way.parts, run);
  for (int64_t index = way.parts - 1; index >= 0; --index) run(index);
}

}  // namespace

Output Forward(const Example& example, const Way& way) {
  GroupNormTensors tensors = TensorsOf(example, way);
  tensors.moments = PlaceMoments(example.spec, way);
  RunParts(example.spec, way,
           [&](const GroupNormSpec& spec) { return GroupNorm(spec, tensors, way.executor); });
  return {ReadTensor(example.spec, tensors.y), {tensors.moments.begin(), tensors.moments.end()}};
}

std::vector<Moments> MomentsOf(const Example& example, const Way& way) {
  const Buffer x = WriteTensor(kX, example.spec, example.x, way);
  const Span<Moments> moments = PlaceMoments(example.spec, way);
  RunParts(example.spec, way,
           [&](const GroupNormSpec& spec) { return GroupMoments(spec, x, moments, way.executor); });
  return {moments.begin(), moments.end()};
}

Values Apply(const Example& example, const std::vector<Moments>& moments, const Way& way) {
  const GroupNormTensors tensors = TensorsOf(example, way);
  RunParts(example.spec, way, [&](const GroupNormSpec& spec) {
    return GroupNormApply(spec, tensors, moments, way.executor);
  });
  return ReadTensor(example.spec, tensors.y);
}

Gradients Backward(const Example& example, const Way& way) {
  const DType weight_dtype = example.weight_dtype();
  const size_t weight_bytes = example.spec.channels * ElementBytes(weight_dtype);
  const Span<Moments> moments = PlaceMoments(example.spec, way);
  const Buffer dy = WriteTensor(kDy, example.spec, example.dy, way);
  GroupNormGradients g;
  g.x = WriteTensor(kX, example.spec, example.x, way);
  EXPECT_TRUE(IsOk(GroupMoments(example.spec, g.x, moments)));
  g.gamma = WriteWeights(kGamma, weight_dtype, example.gamma, way);
  g.beta = WriteWeights(kBeta, weight_dtype, example.beta, way);
  g.moments = moments;
  g.dy = dy;
  if (way.dx) g.dx = way.in_place ? dy : PlaceTensor(kOut, example.spec, way);
  if (way.dgamma) g.dgamma = Place(kDgamma, weight_bytes, way);
  if (way.dbeta) g.dbeta = Place(kDbeta, weight_bytes, way);
  RunParts(example.spec, way,
           [&](const GroupNormSpec& spec) { return GroupNormBackward(spec, g, way.executor); });
  return {way.dx ? ReadTensor(example.spec, g.dx) : Values{}, ReadWeights(weight_dtype, g.dgamma),
          ReadWeights(weight_dtype, g.dbeta)};
}

testing::AssertionResult SameBits(const Values& a, const Values& b) {
  if (a.size() != b.size()) return testing::AssertionFailure() << "the sizes differ";
  for (size_t i = 0; i < a.size(); ++i) {
    if (BitsAs<uint64_t>(a[i]) != BitsAs<uint64_t>(b[i])) {
      return testing::AssertionFailure() << "value " << i << " is " << a[i] << " and " << b[i];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult SameBits(const std::vector<Moments>& a, const std::vector<Moments>& b) {
  const auto flatten = [](const std::vector<Moments>& moments) {
    Values values;
    for (const Moments& m : moments) values.insert(values.end(), {m.count, m.mean, m.variance});
    return values;
  };
  return SameBits(flatten(a), flatten(b));
}

testing::AssertionResult SameBits(const Gradients& a, const Gradients& b) {
  if (auto same = SameBits(a.dx, b.dx); !same) return same << " in dx";
  if (auto same = SameBits(a.dgamma, b.dgamma); !same) return same << " in dgamma";
  return SameBits(a.dbeta, b.dbeta) << " in dbeta";
}

testing::AssertionResult Near(const Values& got, const Values& want, double tolerance) {
  if (got.size() != want.size()) return testing::AssertionFailure() << "the sizes differ";
  for (size_t i = 0; i < got.size(); ++i) {
    if (!(std::abs(got[i] - want[i]) <= tolerance)) {
      return testing::AssertionFailure()
             << "value " << i << " is " << got[i] << ", not " << want[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace fusenorm::test
