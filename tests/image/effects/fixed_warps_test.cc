// Warps with fixed parameters have the matrices that torchvision 0.28 gives Pillow, to the bit.

#include "tests/image/harness.h"

namespace fusenorm::test {
namespace {

using Matrix = std::array<double, 6>;

Matrix MatrixOf(const Step& step) {
  return Must(PipelineOf({step}).Sample(37, 50, {})).effects[0].values;
}

TEST(FixedWarps, AHalfTurnWithAScale) {
  RandomAffine affine{0};
  affine.degrees = {180, 180};
  affine.scale = {1.1, 1.1};
  EXPECT_EQ(MatrixOf(affine),
            (Matrix{-0.9090908893868948, 1.1133152478216811e-16, 47.72727223467237,
                    -1.1133152478216811e-16, -0.9090908893868948, 35.31818145365756}));
}

TEST(FixedWarps, ShearsAboutACentreInEachVersion) {
  RandomAffine affine{0};
  affine.degrees = {-30, -30};
  affine.shear_x = {45, 45};
  affine.shear_y = {20.1, 20.1};
  affine.center = {10, 7.5};
  EXPECT_EQ(MatrixOf(affine), (Matrix{1.682945703577516, 0.18305138338724852, -8.202342411179524,
                                      0.8169202997930773, 0.6830513833872486, -5.792088373335138}));
  affine.rounds_as_v1 = true;
  EXPECT_EQ(MatrixOf(affine), (Matrix{1.682945703577516, 0.18305138338724852, -8.202342411179526,
                                      0.8169202997930773, 0.6830513833872486, -5.792088373335137}));
}

TEST(FixedWarps, RotationsArePillows) {
  RandomRotation rotation{0};
  rotation.degrees = {-90, -90};
  EXPECT_EQ(MatrixOf(rotation), (Matrix{0, 1, 6.5, -1, 0, 43.5}));
  rotation.degrees = {-30.1, -30.1};
  EXPECT_EQ(MatrixOf(rotation),
            (Matrix{0.865151417230695, 0.501510742919552, -5.906734174779089, -0.501510742919552,
                    0.865151417230695, 15.032467354220941}));
}

}  // namespace
}  // namespace fusenorm::test
