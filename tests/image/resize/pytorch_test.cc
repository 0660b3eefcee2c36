// Every bit of PyTorch's resize of uint8, by stored digests of its own outputs.

#include "tests/image/digest.h"
#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

// In the order of MODES in pytorch_digests.py.
std::vector<Style> Styles() {
  std::vector<Style> styles = {
      {Filter::kBilinear},       {Filter::kBicubic}, {Filter::kLanczos}, {Filter::kBilinear, false},
      {Filter::kBicubic, false}, {Filter::kNearest}, {Filter::kNearest}};
  for (Style& style : styles) style.resampling = Resampling::kPyTorch;
  styles.back().resampling = Resampling::kPyTorchLegacyNearest;
  return styles;
}

struct Stored {
  PixelFormat format;
  Size from;
  Size to;
  const char* digest;  // of the outputs in all styles
};

constexpr Stored kStored[] = {
#include "tests/image/resize/pytorch.inc"
};

void ExpectDigests(const std::function<Bytes(const Picture&, Size, const Style&)>& resize) {
  for (size_t seed = 0; seed < std::size(kStored); ++seed) {
    const auto& [format, from, to, expected] = kStored[seed];
    if (ShortRun() && from.height * from.width + to.height * to.width > 4000) continue;
    const Picture picture = Dice(seed).AnyPicture(from, format);
    Bytes outputs;
    for (const Style& style : Styles()) Append(outputs, resize(picture, to, style));
    Digest digest;
    digest.Add(outputs);
    EXPECT_EQ(digest.Hex(), expected) << Text(from) << " to " << Text(to);
  }
}

TEST(ResizeDefinition, GivesPyTorchsOutputs) {
  ExpectDigests([](const Picture& picture, Size to, const Style& style) {
    return Resized(picture, to, style).bytes;
  });
}

FUSENORM_TARGET_SUITE(PyTorch);

TEST_P(PyTorch, GivesItsOutputs) {
  ExpectDigests([](const Picture& picture, Size to, const Style& style) {
    return Apply(PipelineFor(style, PixelOptions()), picture,
                 WholeDraw({picture.height, picture.width}, to));
  });
}

// The weights' precision follows from the whole axis, whichever part of it a tile shows.
TEST_P(PyTorch, TilesOfOneResizeJoinUp) {
  Dice dice(1);
  const Picture picture = dice.AnyPicture({70, 110}, PixelFormat::kRGB);
  for (const Style& style : Styles()) {
    Draw draw = WholeDraw({70, 110}, {dice.Between(30, 90), dice.Between(45, 130)});
    const Picture whole = Resized(picture, draw.resized, style);
    draw.window = {10, 15, 10, 15};
    const Picture tile(ImageView{whole.At(10, 15), 10, 15, whole.format, 3 * whole.width});
    EXPECT_TRUE(SameBytes(Apply(PipelineFor(style, PixelOptions()), picture, draw), tile.bytes))
        << Text(draw) << Text(style);
  }
}

TEST(HuggingFacesCrop, PadsAsTheBackEndWhoseResizeIsChosen) {
  CenterCrop crop{1, 3};
  crop.rounding = Rounding::kHuggingFace;
  NormalizeOptions options = PixelOptions();
  EXPECT_EQ(Apply(PipelineOf({crop}, options), GreyRow({1, 2})), (Bytes{0, 1, 2}));
  options.resampling = Resampling::kPyTorch;
  EXPECT_EQ(Apply(PipelineOf({crop}, options), GreyRow({1, 2})), (Bytes{1, 2, 0}));
}

TEST(ResamplingErrors, NameTheirCause) {
  NormalizeOptions options;
  options.resampling = Resampling::kPyTorch;
  options.pillow = 12;
  EXPECT_TRUE(IsInvalid(Pipeline::Create({}, options).status(), {"pillow is 12", "kPyTorch"}));
  options.resampling = static_cast<Resampling>(3);
  EXPECT_TRUE(IsInvalid(Pipeline::Create({}, options).status(), {"resampling is 3"}));
}

}  // namespace
}  // namespace fusenorm::test
