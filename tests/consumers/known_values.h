// One call to each kernel, checked against known values. It uses the public API alone, so programs
// outside the checkout can share it. Each function returns what went wrong, or an empty string.

#ifndef FUSENORM_TESTS_CONSUMERS_KNOWN_VALUES_H_
#define FUSENORM_TESTS_CONSUMERS_KNOWN_VALUES_H_

#include <fusenorm/fusenorm.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace fusenorm::test {

template <typename T>
Buffer BufferOf(std::vector<T>& values) {
  return {values.data(), values.size() * sizeof(T)};
}

inline float FloatFromBits(uint32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof(value));
  return value;
}

// Large enough for vector loops and for several threads.
inline std::string CheckNormalizer(Executor* executor) {
  constexpr int64_t kHeight = 256, kWidth = 257;
  constexpr uint8_t kPixel[] = {255, 0, 51};
  constexpr uint32_t kBits[] = {0x400FEE1D, 0xC0024924, 0xBF6A61D9};  // 2.2489, -2.0357, -0.9156
  std::vector<uint8_t> pixels(kHeight * kWidth * 3);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = kPixel[i % 3];

  NormalizeOptions options;
  options.normalization = Normalization::ImageNet();
  const Result<Normalizer> normalizer = Normalizer::Create(options);
  if (!normalizer.ok()) return normalizer.status().message();
  std::vector<uint32_t> output(pixels.size());
  const Status status =
      normalizer->Run({pixels.data(), kHeight, kWidth}, {}, BufferOf(output), executor);
  if (!status.ok()) return status.message();
  for (size_t i = 0; i < output.size(); ++i) {
    if (output[i] != kBits[i / (kHeight * kWidth)]) return "Normalizer gave wrong bits";
  }

  // -ffast-math would remove the library's check.
  options.normalization.stddev[1] = FloatFromBits(0x7FC00000);
  return Normalizer::Create(options).ok() ? "Normalizer took a NaN" : "";
}

inline std::string CheckPipeline(Executor* executor) {
  constexpr uint8_t kRow[] = {0, 0, 255, 255};
  NormalizeOptions options;
  options.dtype = DType::kU8;
  const Result<Pipeline> pipeline = Pipeline::Create({Resize{1, 2}}, options);
  if (!pipeline.ok()) return pipeline.status().message();
  std::vector<uint8_t> output(2);
  const Status status =
      pipeline->Run({kRow, 1, 4, PixelFormat::kGray}, SampleKey{}, BufferOf(output), executor);
  if (!status.ok()) return status.message();
  return output[0] == 36 && output[1] == 219 ? "" : "Pipeline gave wrong pixels";
}

// Wide enough for the vector loop that joins planes.
inline std::string CheckNearestOfPlanes(Executor* executor) {
  constexpr size_t kWidth = 140;
  std::vector<uint8_t> planes(3 * kWidth), output(3 * kWidth / 2);
  for (size_t i = 0; i < planes.size(); ++i) planes[i] = static_cast<uint8_t>(i / 2);
  NormalizeOptions options;
  options.dtype = DType::kU8;
  Resize halve{1, kWidth / 2};
  halve.filter = Filter::kNearest;
  const Result<Pipeline> pipeline = Pipeline::Create({halve}, options);
  if (!pipeline.ok()) return pipeline.status().message();
  const Status status = pipeline->Run(PlanarView::Contiguous(BufferOf(planes), 1, kWidth),
                                      BufferOf(output), executor);
  if (!status.ok()) return status.message();
  for (size_t i = 0; i < output.size(); ++i) {
    if (output[i] != i) return "Pipeline gave wrong pixels from planes";
  }
  return "";
}

// The frame is red on the left and white on the right, so turned clockwise it is red at the top.
inline std::string CheckTurnedFrameToInt8(Executor* executor) {
  constexpr size_t kHeight = 70, kWidth = 140;
  std::vector<uint8_t> frame(kHeight * kWidth * 3 / 2), output(kHeight * kWidth * 3);
  for (size_t i = 0; i < frame.size(); ++i) {
    const bool is_red = i % kWidth < kWidth / 2;
    const int luma = is_red ? 81 : 235, chroma = !is_red ? 128 : i % 2 == 0 ? 90 : 240;
    frame[i] = static_cast<uint8_t>(i < kHeight * kWidth ? luma : chroma);
  }
  NormalizeOptions options;
  options.dtype = DType::kI8;
  options.layout = Layout::kNHWC;
  options.quantization = Quantization{1.0f / 255, -128};
  const Result<Pipeline> pipeline = Pipeline::Create({}, options);
  if (!pipeline.ok()) return pipeline.status().message();
  const Source turned(YuvView::Nv12(BufferOf(frame), kHeight, kWidth),
                      Orientation::kRotateClockwise);
  const Status status = pipeline->Run(turned, BufferOf(output), executor);
  if (!status.ok()) return status.message();
  constexpr int kRed[] = {126, -128, -128};
  for (size_t i = 0; i < output.size(); ++i) {
    const int expected = i < output.size() / 2 ? kRed[i % 3] : 127;
    if (static_cast<int8_t>(output[i]) != expected) return "Pipeline gave a wrong int8 frame";
  }
  return "";
}

// The expected pixels are Pillow's.
inline std::string CheckColourEffects(Executor* executor) {
  constexpr uint8_t kRow[] = {200, 100, 50, 30, 90, 160};
  NormalizeOptions options;
  options.dtype = DType::kU8;
  options.layout = Layout::kNHWC;
  const Result<Pipeline> pipeline = Pipeline::Create({ColorJitter{}}, options);
  if (!pipeline.ok()) return pipeline.status().message();
  const Result<Draw> sampled = pipeline->Sample(1, 2, SampleKey{});
  if (!sampled.ok()) return sampled.status().message();
  Draw draw = *sampled;
  if (!draw.effects.Add({EffectKind::kHue, {0.25}}) ||
      !draw.effects.Add({EffectKind::kContrast, {1.5}})) {
    return "Draw had no room for two effects";
  }
  std::vector<uint8_t> output(sizeof(kRow));
  const Status status = pipeline->Run({kRow, 1, 2}, draw, BufferOf(output), executor);
  if (!status.ok()) return status.message();
  const std::vector<uint8_t> expected = {59, 242, 17, 182, 0, 179};
  return output == expected ? "" : "Pipeline gave wrong colours";
}

// The data is subnormal, which a program linked with -ffast-math flushes to zero.
inline std::string CheckGroupNorm(Executor* executor) {
  GroupNormSpec spec;
  spec.batch = 4;
  spec.channels = spec.groups = 8;
  spec.spatial = 2052;
  spec.epsilon = 0;
  constexpr float kExpected[] = {-1.3416408f, -0.4472136f, 0.4472136f, 1.3416408f};
  std::vector<uint32_t> x(static_cast<size_t>(spec.batch * spec.channels * spec.spatial));
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<uint32_t>(1 + i % 4) << 20;
  std::vector<float> y(x.size());
  GroupNormTensors tensors;
  tensors.x = BufferOf(x);
  tensors.y = BufferOf(y);
  const Status status = GroupNorm(spec, tensors, executor);
  if (!status.ok()) return status.message();
  for (size_t i = 0; i < y.size(); ++i) {
    // Comparing bits also works where the compiler assumes that there is no NaN.
    int32_t actual = 0, expected = 0;
    std::memcpy(&actual, &y[i], sizeof(actual));
    std::memcpy(&expected, &kExpected[i % 4], sizeof(expected));
    if (std::abs(int64_t{actual} - expected) > 8) return "GroupNorm gave wrong values";
  }
  return "";
}

inline std::string CheckKernels(Executor* executor = nullptr) {
  return CheckNormalizer(executor) + CheckPipeline(executor) + CheckNearestOfPlanes(executor) +
         CheckTurnedFrameToInt8(executor) + CheckColourEffects(executor) + CheckGroupNorm(executor);
}

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_CONSUMERS_KNOWN_VALUES_H_
