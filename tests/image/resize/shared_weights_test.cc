// A batch's images reuse the weights of the one before, and must do so only where they are the
// same.

#include "tests/image/harness.h"
#include "tests/support/backward_executor.h"

namespace fusenorm::test {
namespace {

// It changes one thing, or nothing. The output's size stays.
void Vary(Draw& draw, Dice& dice) {
  const int64_t change = dice.Between(0, 11);
  if (change == 0) draw.crop.width = dice.Between(38, 40);
  if (change == 1) draw.crop.height = dice.Between(58, 60);
  if (change == 2) draw.resized.width = dice.Between(30, 32);
  if (change == 3) draw.resized.height = dice.Between(20, 22);
  if (change == 4) draw.window.left = dice.Between(0, 2);
  if (change == 5) draw.window.top = dice.Between(0, 2);
  if (change == 6) draw.filter = dice.OneOf(kFilters);
}

FUSENORM_TARGET_SUITE(SharedWeights);

TEST_P(SharedWeights, ABatchOfNearlyEqualDrawsEqualsItsImagesAlone) {
  Dice dice(1);
  const Picture picture = dice.AnyPicture({60, 40}, PixelFormat::kRGBA);
  const uint8_t* pixels = picture.bytes.data();
  const Source views[] = {ImageView{pixels, 60, 40}, ImageView(picture),
                          ImageView{pixels, 60, 40, PixelFormat::kGray},
                          PlanarView::Contiguous({pixels, picture.bytes.size()}, 60, 40)};
  RandomResizedCrop crop{9};
  crop.random_filter = true;
  for (const int pillow : {12, 13}) {  // the second resizes these vertically first
    NormalizeOptions options;
    options.pillow = pillow;
    const Pipeline pipeline = PipelineOf({crop}, options);
    Draw varied = WholeDraw({60, 40}, {20, 30}), unresized = WholeDraw({60, 40}, {60, 40});
    unresized.window = {0, -3, 20, 30};  // its padding overwrites the weights
    std::vector<Source> images;
    std::vector<Draw> draws;
    Bytes expected;
    for (int i = 0; i < (ShortRun() ? 20 : 200); ++i) {
      Vary(varied, dice);
      draws.push_back(dice.Between(0, 9) == 0 ? unresized : varied);
      images.push_back(i == 0 || dice.Between(0, 5) == 0 ? dice.OneOf(views) : images.back());
      Append(expected, Written(20 * 30 * 12, [&](Buffer to) {
               return pipeline.Run(images.back(), draws.back(), to);
             }));
    }
    for (const int threads : {1, 3}) {
      BackwardExecutor executor(threads);
      EXPECT_TRUE(SameBytes(
          Written(expected.size(),
                  [&](Buffer to) { return pipeline.RunBatch(images, draws, to, &executor); }),
          expected));
    }
  }
}

}  // namespace
}  // namespace fusenorm::test
