// The options that steps have for serving: Hugging Face's roundings, and where a letterbox pads.

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

Draw DrawOf(const Step& step, Size image) {
  return Must(PipelineOf({step}).Sample(image.height, image.width, {}));
}

TEST(HuggingFaceRounding, FloorsACropsOffset) {
  CenterCrop crop{10};
  EXPECT_EQ(Text(DrawOf(crop, {13, 7}).window), "10x10 at 2,-1");
  crop.rounding = Rounding::kHuggingFace;
  EXPECT_EQ(Text(DrawOf(crop, {13, 7}).window), "10x10 at 1,-2");
  EXPECT_EQ(Text(DrawOf(crop, {14, 6}).window), "10x10 at 2,-2");
}

TEST(HuggingFaceRounding, GivesDetrsSizes) {
  Resize resize{800};
  resize.max_size = 1333;
  EXPECT_EQ(Text(DrawOf(resize, {1080, 1920}).resized), "749x1333");
  resize.rounding = Rounding::kHuggingFace;
  EXPECT_EQ(Text(DrawOf(resize, {1080, 1920}).resized), "750x1333");
  EXPECT_EQ(Text(DrawOf(resize, {640, 427}).resized), "1199x800");
  // A short side that is right already keeps the long one, even past the limit.
  EXPECT_EQ(Text(DrawOf(resize, {500, 1334}).resized), "500x1334");
  EXPECT_EQ(Text(DrawOf(resize, {2, 100000}).resized), "1x1333");
}

TEST(LetterboxOptions, PlaceTheImageAndLimitThePadding) {
  Letterbox box{640};
  box.center = false;
  EXPECT_EQ(Text(DrawOf(box, {1080, 1920}).window), "640x640 at 0,0");
  box.stride = 32;
  EXPECT_EQ(Text(DrawOf(box, {1080, 1920}).window), "384x640 at 0,0");
  box.center = true;
  EXPECT_EQ(Text(DrawOf(box, {1920, 1080}).window), "640x384 at 0,-12");
  EXPECT_EQ(Text(DrawOf(box, {320, 640}).window), "320x640 at 0,0");
  EXPECT_FALSE(PipelineOf({box}).FixedSize());
  EXPECT_EQ(Text(PipelineOf({CenterCrop{90, 160}, box}).FixedSize().value_or(Size())), "384x640");
}

TEST(LetterboxOptions, BadOnesAreRefused) {
  Letterbox box{640, 300};
  box.stride = 32;
  EXPECT_TRUE(IsInvalid(Pipeline::Create({box}).status(), {"width 300", "stride, 32"}));
  box.stride = 0;
  EXPECT_TRUE(IsInvalid(Pipeline::Create({box}).status(), {"stride is 0"}));
  box.stride = 20;
  EXPECT_TRUE(IsInvalid(Pipeline::Create({box, CenterCrop{99}}).status(), {"step 1", "stride"}));
  CenterCrop crop{9};
  crop.rounding = static_cast<Rounding>(2);
  Resize resize{9};
  resize.rounding = crop.rounding;
  for (const Step& step : {Step(crop), Step(resize)})
    EXPECT_TRUE(IsInvalid(Pipeline::Create({step}).status(), {"rounding is 2"}));
}

}  // namespace
}  // namespace fusenorm::test
