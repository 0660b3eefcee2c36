// The colour kernels: Pillow's own results, and every target beside the reference.

#include "kernels/image/colour/colour.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "dispatch/runtime/targets.h"
#include "kernels/numbers.h"
#include "tests/image/digest.h"
#include "tests/image/harness.h"
#include "tests/support/guarded_buffer.h"

namespace fusenorm::test {
namespace {

using internal::image::ColourKernels;
using internal::image::kColourReference;
using Kind = EffectKind;
using List = std::vector<Effect>;

constexpr Kind kKinds[] = {Kind::kBrightness, Kind::kContrast, Kind::kSaturation,   Kind::kHue,
                           Kind::kGrayscale,  Kind::kInvert,   Kind::kAutocontrast, Kind::kEqualize,
                           Kind::kPosterize,  Kind::kSolarize, Kind::kSolarizeAdd};

const ColourKernels& ActiveKernels() {
  return *internal::image::kColourKernels[Must(internal::TargetForCall())];
}

enum class Side { kFront, kBack };

// Runs kernels on a row of RGBA pixels, which lies as near a guard page as its alignment allows.
// The colour kernels need no margin, so they get none.
class GuardedWindow {
 public:
  explicit GuardedWindow(int64_t most_pixels, Side side = Side::kBack)
      : buffer_(4 * most_pixels), side_(side) {}

  Bytes After(const ColourKernels& kernels, const List& effects, const Bytes& pixels) const {
    const auto bytes = static_cast<int64_t>(pixels.size());
    const int64_t room = internal::RoundUp(bytes, 64);
    uint8_t* first = side_ == Side::kFront ? buffer_.begin() : buffer_.end() - room;
    std::memcpy(first, pixels.data(), pixels.size());
    std::fill(first + bytes, first + room, kUnwritten);
    kernels.apply(effects, {first, {1, bytes / 4}, true});
    EXPECT_EQ(std::count(first + bytes, first + room, kUnwritten), room - bytes);
    return {first, first + bytes};
  }

  testing::AssertionResult MatchesTheReference(const List& effects, const Bytes& pixels) const {
    return SameBytes(After(ActiveKernels(), effects, pixels),
                     After(kColourReference, effects, pixels));
  }

 private:
  GuardedBuffer buffer_;
  Side side_;
};

std::string Described(const List& effects) {
  std::ostringstream text;
  text.precision(17);
  for (const Effect& effect : effects) {
    text << "kind " << static_cast<int>(effect.kind) << " (" << effect.values[0] << ", "
         << effect.values[1] << "); ";
  }
  return text.str();
}

// `levels` values from `lowest` on.
Bytes RandomPixels(Dice& dice, int64_t count, int64_t lowest = 0, int64_t levels = 256) {
  Bytes pixels = dice.AnyPicture({1, count}, PixelFormat::kRGBA).bytes;
  for (uint8_t& byte : pixels) byte = static_cast<uint8_t>(lowest + byte % levels);
  return pixels;
}

// A ratio of small numbers, or a float close to one, makes products that are nearly whole.
double AnyFactor(Dice& dice) {
  constexpr double kExtremes[] = {0,     1e-42, 1e-7, 1,   99.99, 100,
                                  127.6, 254.5, 255,  7e4, 3e38,  1e300};
  const int64_t choice = dice.Between(0, 9);
  if (choice == 0) return dice.OneOf(kExtremes);
  if (choice == 1) return dice.Real(0, 130);
  if (choice < 6) return dice.Real(0, 2);
  const int64_t divisor = dice.Between(1, dice.Coin() ? 10 : 255);
  const double ratio = static_cast<double>(dice.Between(1, 2 * divisor)) / divisor;
  return ratio + dice.Between(-8, 8) * 0x1p-23;
}

Effect AnyEffect(Dice& dice, Kind kind) {
  const double limit = dice.Between(-4, 516) / 2.0;
  if (kind == Kind::kHue) return {kind, {dice.Real(-0.5, 0.5)}};
  if (kind == Kind::kPosterize) return {kind, {static_cast<double>(dice.Between(0, 8))}};
  if (kind == Kind::kSolarize) return {kind, {limit}};
  if (kind == Kind::kSolarizeAdd) return {kind, {static_cast<double>(dice.Between(0, 255)), limit}};
  return {kind, {AnyFactor(dice)}};
}

// Each green and blue beside one red, or every `stride`th of them.
Bytes ColoursWithRed(int red, int stride) {
  Bytes pixels(4 * (65535 / stride + 1), 255);
  uint8_t* pixel = pixels.data();
  for (int i = 0; i < 65536; i += stride, pixel += 4) {
    pixel[0] = static_cast<uint8_t>(red);
    pixel[1] = static_cast<uint8_t>(i / 256);
    pixel[2] = static_cast<uint8_t>(i % 256);
  }
  return pixels;
}

FUSENORM_TARGET_SUITE(Colour);

// The digests are of what Pillow 12 and 13 make of the same pixels, as an RGB image and, from the
// red channel, as an L image. Each result was put back beside the alpha.
TEST_P(Colour, HasPillowsBits) {
  const struct {
    List effects;
    const char* colour_digest;
    const char* grey_digest;
  } all[] = {
      {{{Kind::kBrightness, {0}}}, "d391ec304a3e5390", "d391ec304a3e5390"},
      {{{Kind::kBrightness, {0.37}}}, "8c4ca0b641f4ad47", "2a6cbbd42b39d3da"},
      {{{Kind::kBrightness, {1.2}}}, "fdff5a09c9dddc4f", "cc80d4762eddf005"},
      {{{Kind::kBrightness, {1.61803}}}, "fcd52895b69d42bb", "c836fe579e724725"},
      {{{Kind::kBrightness, {1e12}}}, "4dbc98125606cb63", "4dbc98125606cb63"},
      {{{Kind::kContrast, {0}}}, "ef90f105b26d4acb", "ef90f105b26d4acb"},
      {{{Kind::kContrast, {0.37}}}, "a759698fb6329f7d", "064411c9cc15bf4b"},
      {{{Kind::kContrast, {1.2}}}, "6d67dc16a414593e", "a8dff02b7d7c4346"},
      {{{Kind::kContrast, {1.61803}}}, "2025b876a2e1ea85", "ce1dd52e924042fb"},
      {{{Kind::kContrast, {1e12}}}, "dc6f40cdb3008784", "4f73f43caefb037b"},
      {{{Kind::kSaturation, {0}}}, "f64d9672beda2249", "249fa073e51b4a71"},
      {{{Kind::kSaturation, {0.37}}}, "0fa9dde25138fab4", "249fa073e51b4a71"},
      {{{Kind::kSaturation, {1.2}}}, "48da5f9d2a58e392", "249fa073e51b4a71"},
      {{{Kind::kSaturation, {1.61803}}}, "c14e865b21cf5887", "249fa073e51b4a71"},
      {{{Kind::kSaturation, {1e12}}}, "a69a31d0b332f4b1", "249fa073e51b4a71"},
      {{{Kind::kContrast, {1e300}}}, "dc8c2fd9625c97b8", "87d4cf4d62506453"},
      {{{Kind::kHue, {-0.5}}}, "ac493c67b45c72eb", "249fa073e51b4a71"},
      {{{Kind::kHue, {-0.083}}}, "25d5000e4ac56d00", "249fa073e51b4a71"},
      {{{Kind::kHue, {0}}}, "0298a0cdd78da8c6", "249fa073e51b4a71"},
      {{{Kind::kHue, {0.5}}}, "497faf4312e82119", "249fa073e51b4a71"},
      {{{Kind::kGrayscale}}, "f64d9672beda2249", "249fa073e51b4a71"},
      {{{Kind::kInvert}}, "9fb40f2e348283d0", "01e484e14126acd8"},
      {{{Kind::kAutocontrast}}, "6f1a61cd530a38e6", "312e132ff35f8201"},
      {{{Kind::kEqualize}}, "3a9bf79c3cc9efeb", "e9aeb68d057fd0cc"},
      {{{Kind::kPosterize, {3}}}, "43fb8a464215617b", "f7ff110555d461be"},
      {{{Kind::kSolarize, {110.5}}}, "553c7b696c83548f", "3370c7007adb4cb1"},
      {{{Kind::kSolarizeAdd, {99, 180}}}, "0b44e937370dedac", "48cc5ec438764749"},
      {{{Kind::kHue, {0.1}}, {Kind::kContrast, {1.3}}}, "4553577257677e0e", "9e132050e2d500c2"},
      {{{Kind::kEqualize}, {Kind::kBrightness, {0.7}}}, "b4dfedbde43e7702", "b7a05430d9718fb0"},
  };
  const GuardedWindow window(2000);
  Dice dice(1);
  const Bytes colour = RandomPixels(dice, 2000, 20, 201);
  Bytes grey = colour;
  for (size_t i = 0; i < grey.size(); i += 4) grey[i + 1] = grey[i + 2] = grey[i];
  for (const auto& stored : all) {
    Digest of_colour, of_grey;
    of_colour.Add(window.After(ActiveKernels(), stored.effects, colour));
    of_grey.Add(window.After(ActiveKernels(), stored.effects, grey));
    EXPECT_EQ(of_colour.Hex(), stored.colour_digest) << Described(stored.effects);
    EXPECT_EQ(of_grey.Hex(), stored.grey_digest) << Described(stored.effects);
  }
}

TEST_P(Colour, EachEffectMatchesTheReferenceBetweenGuardPages) {
  const GuardedWindow windows[] = {GuardedWindow(4097, Side::kFront), GuardedWindow(4097)};
  Dice dice(2);
  // Every length of the last vector, and the ends of the chunks that a pass takes.
  std::vector<int64_t> counts = {511, 2047, 2048, 2049, 4097};
  for (int64_t count = 1; count <= (ShortRun() ? 65 : 193); ++count) counts.push_back(count);
  for (const int64_t count : counts) {
    const Bytes pixels = RandomPixels(dice, count, 3, 240);
    for (const Kind kind : kKinds) {
      const List effects = {AnyEffect(dice, kind)};
      const Bytes expected = windows[0].After(kColourReference, effects, pixels);
      for (const GuardedWindow& window : windows) {
        ASSERT_TRUE(SameBytes(window.After(ActiveKernels(), effects, pixels), expected))
            << count << " pixels, " << Described(effects);
      }
    }
  }
}

TEST_P(Colour, RandomListsMatchTheReference) {
  const GuardedWindow window(5000);
  Dice dice(3);
  for (int trial = 0; trial < (ShortRun() ? 60 : 1500); ++trial) {
    List effects(dice.Between(0, trial % 4 == 0 ? Effects::kMost : 4));
    for (Effect& effect : effects) effect = AnyEffect(dice, dice.OneOf(kKinds));
    const int64_t count = dice.Between(1, trial % 8 == 0 ? 5000 : 700);
    const int64_t levels = dice.Coin() ? 256 : dice.Between(1, 256);
    const Bytes pixels = RandomPixels(dice, count, dice.Between(0, 256 - levels), levels);
    ASSERT_TRUE(window.MatchesTheReference(effects, pixels))
        << "trial " << trial << ", " << Described(effects);
  }
}

TEST_P(Colour, TheLongestListWithoutStatisticsMatchesTheReference) {
  Dice dice(4);
  List effects;
  while (effects.size() < Effects::kMost) {
    effects.push_back({Kind::kHue, {dice.Real(-0.5, 0.5)}});
    effects.push_back({Kind::kBrightness, {dice.Real(0.9, 1.1)}});
  }
  EXPECT_TRUE(GuardedWindow(300).MatchesTheReference(effects, RandomPixels(dice, 300)));
}

TEST_P(Colour, BlendsMatchTheReferenceForAnyFactor) {
  const GuardedWindow window(2048);
  Dice dice(5);
  const Bytes pixels = RandomPixels(dice, 2048);
  for (int trial = 0; trial < (ShortRun() ? 20 : 1000); ++trial) {
    for (const Kind kind : {Kind::kBrightness, Kind::kContrast, Kind::kSaturation}) {
      const List effects = {AnyEffect(dice, kind)};
      ASSERT_TRUE(window.MatchesTheReference(effects, pixels)) << Described(effects);
    }
  }
}

// Many of these factors' products are whole numbers, or would be without float32's rounding.
TEST_P(Colour, RoundFactorsMatchTheReferenceAtEveryDistanceFromTheMean) {
  const GuardedWindow window(1024);
  for (const int background : {0, 100, 255}) {
    Bytes pixels(4 * 1024, static_cast<uint8_t>(background));
    for (int i = 0; i < 4 * 256; ++i) pixels[i] = static_cast<uint8_t>(i / 4);
    for (int hundredths = 0; hundredths <= 300; hundredths += ShortRun() ? 37 : 1) {
      for (const Kind kind : {Kind::kBrightness, Kind::kContrast}) {
        const List effects = {{kind, {hundredths / 100.0}}};
        ASSERT_TRUE(window.MatchesTheReference(effects, pixels)) << Described(effects);
      }
    }
  }
}

TEST_P(Colour, ThresholdsAtTheEndsMatchTheReference) {
  const GuardedWindow window(256);
  Bytes ramp(4 * 256);
  for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<uint8_t>(i / 4);
  for (const double limit : {-1e300, 0.0, 1e-300, 1.0, 254.5, 255.0, 255.5, 256.0, 1e300}) {
    EXPECT_TRUE(window.MatchesTheReference({{Kind::kSolarize, {limit}}}, ramp)) << limit;
    EXPECT_TRUE(window.MatchesTheReference({{Kind::kSolarizeAdd, {77, limit}}}, ramp)) << limit;
  }
}

TEST_P(Colour, EqualizeCountsALargeFlatArea) {
  constexpr int64_t kCount = 300'001;
  Dice dice(6);
  Bytes pixels = RandomPixels(dice, 20'000);
  pixels.insert(pixels.begin(), 4 * kCount - pixels.size(), 100);
  EXPECT_TRUE(GuardedWindow(kCount).MatchesTheReference({{Kind::kEqualize}}, pixels));
}

// One test for all targets, since the reference takes most of the time.
TEST(EveryColour, HasTheReferencesBitsOnEachTarget) {
  const GuardedWindow window(65536);
  for (int red = 0; red < 256; red += ShortRun() ? 51 : 1) {
    const Bytes pixels = ColoursWithRed(red, ShortRun() ? 13 : 1);
    // The first factor is blended in integers with a lead, and the second in floats.
    for (const Effect& effect :
         List{{Kind::kHue, {0.2}}, {Kind::kSaturation, {0.73}}, {Kind::kSaturation, {1.2}}}) {
      const Bytes expected = window.After(kColourReference, {effect}, pixels);
      for (const TargetInfo& info : Targets()) {
        if (!info.supported) continue;
        const ScopedTarget target(info.name);
        if (&ActiveKernels() == &kColourReference) continue;
        ASSERT_TRUE(SameBytes(window.After(ActiveKernels(), {effect}, pixels), expected))
            << info.name << ", red " << red << ", " << Described({effect});
      }
    }
  }
}

TEST(EveryColour, HasPillowsHue) {
  if (ShortRun()) GTEST_SKIP() << "too slow for an emulator";
  const GuardedWindow window(65536);
  Digest digest;
  for (int red = 0; red < 256; ++red) {
    digest.Add(window.After(ActiveKernels(), {{Kind::kHue, {0.2}}}, ColoursWithRed(red, 1)));
  }
  EXPECT_EQ(digest.Hex(), "14c602ba012cff9e");
}

}  // namespace
}  // namespace fusenorm::test
