// Tensors large enough for streaming stores, and for 32-bit indices to overflow.

#include <algorithm>
#include <cstring>

#include "kernels/elements.h"
#include "tests/group_norm/calls.h"
#include "tests/support/guarded_buffer.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {
namespace {

using internal::ElementBytes;
using internal::StoreElement;

FUSENORM_TARGET_SUITE(GroupNormSize);

// Fills `buffer` with `values`, over and over.
void FillCycling(DType dtype, const Values& values, Buffer buffer) {
  auto* bytes = static_cast<uint8_t*>(buffer.data);
  for (size_t i = 0; i < values.size(); ++i) StoreElement(dtype, bytes, i, values[i]);
  for (size_t done = values.size() * ElementBytes(dtype); done < buffer.bytes; done *= 2) {
    std::memcpy(bytes + done, bytes, std::min(done, buffer.bytes - done));
  }
}

// Forward into `y`, then backward with `dy` into `dx`.
void RunBoth(const GroupNormSpec& spec, ConstBuffer x, ConstBuffer dy, Buffer y, Buffer dx,
             Executor* executor = nullptr) {
  std::vector<Moments> moments(spec.batch * spec.groups);
  std::vector<uint8_t> dgamma(spec.channels * ElementBytes(spec.dtype));
  GroupNormTensors t;
  t.x = x;
  t.y = y;
  t.moments = moments;
  ASSERT_TRUE(IsOk(GroupNorm(spec, t, executor)));
  GroupNormGradients g;
  g.x = x;
  g.moments = moments;
  g.dy = dy;
  g.dx = dx;
  g.dgamma = {dgamma.data(), dgamma.size()};
  ASSERT_TRUE(IsOk(GroupNormBackward(spec, g, executor)));
}

TEST_P(GroupNormSize, StreamedOutputHasTheBitsOfCachedOutput) {
  if (GetParam() == "scalar") GTEST_SKIP() << "the reference does not stream";
  constexpr size_t kBytes = 34 << 20;
  const GuardedBuffer memory[4] = {GuardedBuffer(kBytes), GuardedBuffer(kBytes),
                                   GuardedBuffer(kBytes), GuardedBuffer(kBytes)};
  Random random(1);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 12, 1003, 3})) {
    if (ShortRun() && static_cast<int>(spec.dtype) != static_cast<int>(spec.layout)) continue;
    const size_t sample_bytes = 12 * 1003 * ElementBytes(spec.dtype);
    const size_t bytes = kBytes / sample_bytes * sample_bytes;
    const auto buffer = [&](int index) { return Buffer{memory[index].end() - bytes, bytes}; };
    FillCycling(spec.dtype, random.Draw(12 * 1003), buffer(0));
    FillCycling(spec.dtype, random.Draw(12 * 1003), buffer(1));

    std::vector<uint8_t> want[2] = {std::vector<uint8_t>(sample_bytes),
                                    std::vector<uint8_t>(sample_bytes)};
    RunBoth(spec, buffer(0), buffer(1), {want[0].data(), sample_bytes},
            {want[1].data(), sample_bytes});
    spec.batch = bytes / sample_bytes;
    RunBoth(spec, buffer(0), buffer(1), buffer(2), buffer(3));
    for (const int output : {0, 1}) {
      const auto* got = static_cast<const uint8_t*>(buffer(2 + output).data);
      for (size_t at = 0; at < bytes; at += sample_bytes) {
        ASSERT_EQ(std::memcmp(got + at, want[output].data(), sample_bytes), 0)
            << "output " << output << " at byte " << at << ": " << Example{spec};
      }
    }
  }
}

// Four samples on three threads: each takes a sample, and then they share the fourth. One sample
// alone is too small to be streamed.
TEST_P(GroupNormSize, StreamedOutputHasTheSameBitsOnThreads) {
  if (GetParam() == "scalar") GTEST_SKIP() << "the reference does not stream";
  ThreadPool pool(3);
  Random random(2);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 32, 1})) {
    if (ShortRun() && spec.dtype != DType::kF32) continue;
    spec.spatial = 65536 / ElementBytes(spec.dtype) + 3;
    const size_t sample_bytes = 32 * spec.spatial * ElementBytes(spec.dtype);
    // Each tensor begins 16 bytes before a cache line, so that the stores have to be aligned.
    const GuardedBuffer memory(4 * 4 * sample_bytes + 16);
    const auto tensor = [&](int index) {
      return Buffer{memory.end() - 16 - (index + 1) * 4 * sample_bytes, 4 * sample_bytes};
    };
    FillCycling(spec.dtype, random.Draw(1009), tensor(0));
    FillCycling(spec.dtype, random.Draw(1013), tensor(1));
    spec.batch = 4;
    RunBoth(spec, tensor(0), tensor(1), tensor(2), tensor(3), &pool);

    spec.batch = 1;
    std::vector<uint8_t> y(sample_bytes), dx(sample_bytes);
    for (int n = 0; n < 4; ++n) {
      const auto sample = [&](int index) {
        return Buffer{static_cast<uint8_t*>(tensor(index).data) + n * sample_bytes, sample_bytes};
      };
      RunBoth(spec, sample(0), sample(1), {y.data(), y.size()}, {dx.data(), dx.size()});
      ASSERT_EQ(std::memcmp(sample(2).data, y.data(), y.size()), 0) << n << ": " << Example{spec};
      ASSERT_EQ(std::memcmp(sample(3).data, dx.data(), dx.size()), 0) << n << ": " << Example{spec};
    }
  }
}

// The sizes are those at which a cold output is prefetched, and then streamed.
TEST_P(GroupNormSize, ColdOutputHasTheSameBits) {
  if (GetParam() == "scalar") GTEST_SKIP() << "the reference takes no hints";
  Random random(3);
  for (GroupNormSpec spec : EachTypeAndLayout({1, 32, 1, 8})) {
    if (ShortRun() && spec.dtype != DType::kF32) continue;
    for (const int64_t channel_bytes : {9 << 10, 65 << 10}) {
      spec.spatial = channel_bytes / ElementBytes(spec.dtype) + 3;
      const size_t bytes = 32 * spec.spatial * ElementBytes(spec.dtype);
      const GuardedBuffer memory(6 * bytes);
      const auto tensor = [&](int index) {
        return Buffer{memory.end() - (index + 1) * bytes, bytes};
      };
      FillCycling(spec.dtype, random.Draw(1009), tensor(4));
      FillCycling(spec.dtype, random.Draw(1013), tensor(5));
      spec.output_is_cold = true;
      RunBoth(spec, tensor(4), tensor(5), tensor(0), tensor(1));
      spec.output_is_cold = false;
      RunBoth(spec, tensor(4), tensor(5), tensor(2), tensor(3));
      ASSERT_EQ(std::memcmp(tensor(1).data, tensor(3).data, 2 * bytes), 0) << Example{spec};
    }
  }
}

// The whole call has a slab of over 14 MiB, whose sum also finds how far out x reaches. Two parts
// have half of that each, and find it in a later pass. In every group dy goes with x, so the reach
// decides: dx cancels in the groups with an outlier, which take float64, and not in the others.
TEST_P(GroupNormSize, HugeSlabDecidesOnCancellationAsSmallerOnesDo) {
  if (GetParam() == "scalar") GTEST_SKIP() << "the reference always takes float64";
  constexpr int64_t kChannels = 64, kSpatial = 57351, kGroups = 8;
  Example example = Random(4).ExampleOf(SpecOf({1, kChannels, kSpatial, kGroups}));
  example.spec.layout = Layout::kNHWC;
  example.gamma.assign(kChannels, 0.5);
  example.beta.assign(kChannels, 3);
  for (int64_t group = 0; group < kGroups; group += 2)
    example.x[(group * 9 + 1) * kSpatial - 1 - group * 9000] = group % 4 == 0 ? 300 : -300;
  for (size_t i = 0; i < example.x.size(); ++i) example.dy[i] += example.x[i];
  example.Round();
  Way halves;
  halves.parts = 2;
  for (const Activation activation : {Activation::kNone, Activation::kSilu}) {
    if (ShortRun() && activation != Activation::kNone) continue;
    example.spec.activation = activation;
    EXPECT_TRUE(SameBits(Backward(example), Backward(example, halves))) << example;
  }
}

// x is -1 and 1 in turn along each channel, so y is too. With dy = x + 1, dx is 0.
TEST_P(GroupNormSize, HugeTensorIsRightToItsLastElement) {
  if (!HugeRun()) GTEST_SKIP() << "set FUSENORM_TEST_HUGE=1; it takes 9 GB";
  constexpr int64_t kCount = (int64_t{1} << 31) + 4096;
  const GuardedBuffer x_memory(kCount * 2);
  const GuardedBuffer y_memory(kCount * 2);
  const Buffer x{x_memory.end() - kCount * 2, kCount * 2};
  const Buffer y{y_memory.end() - kCount * 2, kCount * 2};
  const auto* y_bits = static_cast<const uint16_t*>(y.data);
  ThreadPool pool(2);
  for (const Layout layout : kLayouts) {
    // The reference is slow, and treats the layouts alike.
    if (GetParam() == "scalar" && layout != Layout::kNCHW) continue;
    const bool planar = layout == Layout::kNCHW;
    const GroupNormSpec spec = SpecOf({1, 4, kCount / 4, planar ? 2 : 1}, DType::kBF16, layout);
    FillCycling(spec.dtype, planar ? Values{-1, 1} : Values{-1, -1, -1, -1, 1, 1, 1, 1}, x);
    std::vector<Moments> moments(spec.groups);
    GroupNormTensors t;
    t.x = x;
    t.y = y;
    t.moments = moments;
    ASSERT_TRUE(IsOk(GroupNorm(spec, t, &pool)));
    EXPECT_EQ(moments.back().count, kCount / spec.groups);
    EXPECT_EQ(std::memcmp(x.data, y.data, x.bytes), 0);

    FillCycling(spec.dtype, planar ? Values{0, 2} : Values{0, 0, 0, 0, 2, 2, 2, 2}, y);
    GroupNormSpec exact = spec;
    exact.epsilon = 0;
    exact.weight_dtype = DType::kF32;
    std::vector<float> dbeta(4);
    GroupNormGradients g;
    g.x = x;
    g.moments = moments;
    g.dy = g.dx = y;
    g.dbeta = {dbeta.data(), 4 * sizeof(float)};
    ASSERT_TRUE(IsOk(GroupNormBackward(exact, g, &pool)));
    EXPECT_EQ(dbeta, std::vector<float>(4, spec.spatial));
    EXPECT_TRUE(
        std::all_of(y_bits, y_bits + kCount, [](uint16_t bits) { return (bits & 0x7FFF) == 0; }));
  }
}

}  // namespace
}  // namespace fusenorm::test
