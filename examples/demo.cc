// Runs a modern ImageNet training recipe on a photo, times it, and draws a batch of its samples.

#include <fusenorm/fusenorm.h>
#include <stb_image_write.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "demo_photo.h"

namespace fn = fusenorm;

namespace {

constexpr int kSide = 224;
constexpr int kSheetRows = 2;
constexpr int kSheetColumns = 4;
constexpr int kBatch = kSheetRows * kSheetColumns;

[[noreturn]] void Fail(const std::string& message) {
  std::fprintf(stderr, "demo: %s\n", message.c_str());
  std::exit(1);
}

void Check(const fn::Status& status) {
  if (!status.ok()) Fail(status.message());
}

// For one sample, from the quickest of the batches that fit in a fifth of a second.
template <typename RunBatch>
double Microseconds(const RunBatch& run_batch) {
  using Clock = std::chrono::steady_clock;
  auto best = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::milliseconds(200); Clock::now() < end;) {
    const auto start = Clock::now();
    run_batch();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double, std::micro>(best).count() / kBatch;
}

// Undoes the normalization, so an erased box, which holds zeros, shows as the mean colour.
void WriteSheet(const char* path, const float* nchw, const fn::Normalization& constants) {
  constexpr int kGap = 4;
  constexpr int kWidth = kSheetColumns * (kSide + kGap) - kGap;
  constexpr int kHeight = kSheetRows * (kSide + kGap) - kGap;
  std::vector<uint8_t> sheet(kHeight * kWidth * 3, 255);
  for (int sample = 0; sample < kBatch; ++sample) {
    const int top = sample / kSheetColumns * (kSide + kGap);
    const int left = sample % kSheetColumns * (kSide + kGap);
    for (int c = 0; c < 3; ++c) {
      for (int y = top; y < top + kSide; ++y) {
        for (int x = left; x < left + kSide; ++x) {
          const float unit = *nchw++ * constants.stddev[c] + constants.mean[c];
          sheet[(y * kWidth + x) * 3 + c] = static_cast<uint8_t>(std::lround(unit * 255));
        }
      }
    }
  }
  if (stbi_write_png(path, kWidth, kHeight, 3, sheet.data(), 0) == 0) {
    Fail(std::string("cannot write ") + path);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 3 || (argc > 1 && argv[1][0] == '-')) {
    std::puts("usage: demo [JPEG or PNG to read] [PNG to write; sheet.png by default]");
    return argc == 2 && std::string(argv[1]) == "--help" ? 0 : 2;
  }
  const char* photo_path = argc > 1 ? argv[1] : DEFAULT_PHOTO;
  const char* sheet_path = argc > 2 ? argv[2] : "sheet.png";

  fn::NormalizeOptions options;
  options.normalization = fn::Normalization::ImageNet();
  fn::RandAugment augment;
  augment.filter = fn::Filter::kBilinear;
  const fn::Result<fn::Pipeline> train =
      fn::Pipeline::Create({fn::RandomResizedCrop{kSide}, fn::RandomHorizontalFlip{},
                            fn::ColorJitter{0.4, 0.4, 0.4, 0.1}, augment, fn::RandomErasing{0.25}},
                           options);
  Check(train.status());

  Photo photo(*train);
  if (const fn::Status status = photo.Read(photo_path); !status.ok()) {
    Fail(std::string("cannot read ") + photo_path + " as a JPEG or PNG: " + status.message());
  }
  const auto height = static_cast<int>(photo.size().height),
             width = static_cast<int>(photo.size().width);

  // A key decides all of a sample's random draws, so one photo gives a batch of different samples.
  std::vector<fn::SampleKey> keys(kBatch);
  for (uint64_t i = 0; i < kBatch; ++i) keys[i] = {/*seed=*/1, /*epoch=*/0, /*index=*/i};
  const size_t bytes = kBatch * train->OutputBytes(height, width);
  std::vector<float> tensor(bytes / sizeof(float));
  const auto run_batch = [&] { Check(photo.Run(keys, {tensor.data(), bytes})); };

  const char* target = fn::ActiveTarget();
  const double microseconds = Microseconds(run_batch);
  const std::vector<float> samples = tensor;
  Check(fn::SetTarget("scalar"));
  const double scalar_microseconds = Microseconds(run_batch);
  if (tensor != samples) Fail(std::string(target) + " and scalar disagree");

  WriteSheet(sheet_path, samples.data(), options.normalization);
  std::printf("photo    %s, %d x %d\n", photo_path, width, height);
  std::printf(
      "recipe   RandomResizedCrop(%d), flip, ColorJitter, RandAugment, erasing, Normalize\n",
      kSide);
  std::printf("target   %s: %.1f us a sample on one thread, %s\n", target, microseconds,
              photo.is_decoded() ? "from decoded pixels" : "decoding included");
  std::printf("speed-up %.1fx over scalar (%.1f us), with the same values\n",
              scalar_microseconds / microseconds, scalar_microseconds);
  std::printf("sheet    %s, %d samples\n", sheet_path, kBatch);
}
