// What the image tests share: inputs, calls that give a tensor, and comparisons.

#ifndef FUSENORM_TESTS_IMAGE_HARNESS_H_
#define FUSENORM_TESTS_IMAGE_HARNESS_H_

#include <fusenorm/fusenorm.h>
#include <gtest/gtest.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/image/definition.h"
#include "tests/support/target_test.h"

namespace fusenorm::test {

inline constexpr DType kImageTypes[] = {DType::kF32, DType::kF16, DType::kBF16};
inline constexpr Layout kImageLayouts[] = {Layout::kNCHW, Layout::kNHWC, Layout::kNC4HW4};
inline constexpr PixelFormat kFormats[] = {PixelFormat::kGray, PixelFormat::kRGB, PixelFormat::kBGR,
                                           PixelFormat::kRGBA, PixelFormat::kBGRA};
inline constexpr Filter kFilters[] = {Filter::kBilinear, Filter::kBicubic, Filter::kNearest,
                                      Filter::kLanczos};
inline constexpr Orientation kOrientations[] = {
    Orientation::kNone,       Orientation::kFlip,
    Orientation::kRotate180,  Orientation::kFlipVertical,
    Orientation::kTranspose,  Orientation::kRotateClockwise,
    Orientation::kTransverse, Orientation::kRotateCounterclockwise};
inline constexpr std::optional<int> kPillows[] = {std::nullopt, 12, 13};
inline constexpr Resampling kResamplings[] = {Resampling::kPillow, Resampling::kPyTorch,
                                              Resampling::kPyTorchLegacyNearest};
inline constexpr PaddingMode kPaddingModes[] = {PaddingMode::kConstant, PaddingMode::kEdge,
                                                PaddingMode::kReflect, PaddingMode::kSymmetric};

// What an output buffer holds before a call.
inline constexpr uint8_t kUnwritten = 0xA5;

// One way from pixels to a tensor.
struct Variant {
  PixelFormat format;
  int channels;  // of the output
  DType dtype;
  Layout layout;
};

// Every pair of a format and a channel count, in every layout, in every float type and in int8.
std::vector<Variant> NormalizerVariants();
// Those, and the uint8 ones.
std::vector<Variant> PipelineVariants();

// The library has a kernel for constants that a cheap formula is exact for, as it is for
// ImageNet's, and another for the rest. The awkward ones defeat the cheap formulas.
enum class Constants { kImageNet, kAwkward, kRandom };

// Gives the same sequence on every platform, so the stored digests may depend on it.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  uint64_t Next();
  int64_t Between(int64_t least, int64_t most);
  bool Coin() { return Between(0, 1) == 1; }
  float Real(float least, float most);
  template <typename List>
  auto OneOf(const List& list) {
    return list[Between(0, static_cast<int64_t>(std::size(list)) - 1)];
  }

  Picture AnyPicture(Size size, PixelFormat format);
  // Not empty, and inside `size`. It often touches an edge.
  Rect AnyBox(Size size);
  Augment AnyAugment(Size size);
  // For an output of this many channels.
  Style AnyStyle(int channels);
  Size AnySize(Size most);
  // The window lies inside, across an edge of, around or wholly outside the image. It and the
  // resized image are no larger than `most`.
  Draw AnyDraw(Size source, Size most, bool resizes);
  // Random erase values, channel order and stores.
  NormalizeOptions AnyOptions(const Variant& variant, Constants constants);
  NormalizeOptions AnyOptions(const Variant& variant);

 private:
  uint64_t state_;
};

NormalizeOptions OptionsOf(Normalization normalization, DType dtype = DType::kF32,
                           Layout layout = Layout::kNCHW);
// The pixels themselves, in the order in which an image of this format has them.
NormalizeOptions PixelOptions(PixelFormat format = PixelFormat::kRGB);
Picture GreyRow(const Bytes& pixels);
// The draw that shows all of a source at a new size.
Draw WholeDraw(Size source, Size resized);

template <typename Resizing>
Resizing WithFilter(Resizing step, const Style& style) {
  step.filter = style.filter;
  step.antialias = style.antialias;
  return step;
}
RandomCrop PaddedCrop(Size size, Padding padding, const Style& style);

// These throw the error's message, which fails the test.
void Must(const Status& status);
template <typename T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}
Pipeline PipelineOf(const std::vector<Step>& steps, const NormalizeOptions& options = {});
// One that carries any draw out in this style, and erases.
Pipeline PipelineFor(const Style& style, NormalizeOptions options);

// What `call` writes to a buffer of `bytes`. It must leave the bytes on both sides alone.
Bytes Written(size_t bytes, const std::function<Status(Buffer)>& call);
Bytes Apply(const Normalizer& normalizer, const ImageView& image, const Augment& augment = {},
            Executor* executor = nullptr);
Bytes Apply(const NormalizeOptions& options, const ImageView& image, const Augment& augment = {});
Bytes Apply(const Pipeline& pipeline, const ImageView& image, const SampleKey& key = {},
            Executor* executor = nullptr);
Bytes Apply(const Pipeline& pipeline, const ImageView& image, const Draw& draw,
            Executor* executor = nullptr);

void Append(Bytes& to, const Bytes& more);
std::vector<double> ValuesOf(const Bytes& tensor, DType dtype = DType::kF32);

testing::AssertionResult SameBytes(const uint8_t* actual, const Bytes& expected);
testing::AssertionResult SameBytes(const Bytes& actual, const Bytes& expected);
// To the six decimals in which the expected values are written.
testing::AssertionResult HasValues(const Bytes& float32s, const std::vector<double>& expected);

// For failure messages, and to compare.
std::string Text(Size size);
std::string Text(const Rect& rect);
std::string Text(const ImageView& image);
std::string Text(const Augment& augment);
std::string Text(const NormalizeOptions& options);
std::string Text(const Draw& draw);
std::string Text(const Style& style);

}  // namespace fusenorm::test

#endif  // FUSENORM_TESTS_IMAGE_HARNESS_H_
