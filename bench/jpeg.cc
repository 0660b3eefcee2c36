// The rows for JPEG files: each stage of the decoder, and under it the same work by libjpeg-turbo.
// The stages have no public calls, so unlike the other families this one includes private headers.

#include <fusenorm/jpeg.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "bench/matrix.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/targets.h"
#include "jpeg/decompressor.h"
#include "jpeg/header.h"
#include "jpeg/libjpeg_decoder.h"
#include "kernels/jpeg/block_reader.h"
#include "kernels/jpeg/pixels.h"

namespace fusenorm::bench {
namespace {

namespace jpeg = internal::jpeg;

// Each includes those before it.
enum class Stage { kSkip, kCoefficients, kSamples, kPixels, kTrain };

constexpr Size kSize = {375, 500};
constexpr Rect kWhole = {0, 0, kSize.height, kSize.width};
constexpr size_t kPixelBytes = 3 * kSize.height * kSize.width;
constexpr int64_t kKeys = 16;

Result<std::vector<uint8_t>> PhotoAsFile(int quality, int subsampling) {
  std::ifstream stream(FUSENORM_PHOTO, std::ios::binary);
  const std::string photo(std::istreambuf_iterator<char>(stream), {});
  NormalizeOptions options;
  options.dtype = DType::kU8;
  options.layout = Layout::kNHWC;
  const Result<Pipeline> resize = Pipeline::Create({Resize{kSize.height, kSize.width}}, options);
  std::vector<uint8_t> pixels(kPixelBytes);
  FUSENORM_RETURN_IF_ERROR(
      JpegPipeline(*resize).Run({photo.data(), photo.size()}, {pixels.data(), pixels.size()}));

  jpeg_compress_struct state;
  jpeg_error_mgr errors;
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  unsigned char* memory = nullptr;
  unsigned long bytes = 0;
  jpeg_mem_dest(&state, &memory, &bytes);
  state.image_height = kSize.height;
  state.image_width = kSize.width;
  state.input_components = 3;
  state.in_color_space = JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, quality, TRUE);
  state.optimize_coding = quality > 90;
  state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = subsampling;
  jpeg_start_compress(&state, TRUE);
  for (JSAMPROW row = pixels.data(); state.next_scanline < state.image_height;
       row += 3 * kSize.width)
    jpeg_write_scanlines(&state, &row, 1);
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  std::vector<uint8_t> file(memory, memory + bytes);
  std::free(memory);
  return file;
}

// One file, and the memory in which to decode it.
struct Job {
  ConstBuffer bytes() const { return {file.data(), file.size()}; }

  // The stages before kPixels, which keep nothing of what they make.
  Status RunKernels(Stage stage) {
    const internal::Target target = *internal::TargetForCall();
    const jpeg::Frame& frame = *header.baseline;  // NOLINT(bugprone-unchecked-optional-access)
    const int64_t mcus = frame.mcu_count();
    bool is_ok = reader.Start(*jpeg::kEntropyKernels[target], frame, header.data, {0, mcus}, work);
    for (int64_t mcu = stage == Stage::kSkip ? mcus - 1 : 0; is_ok && mcu < mcus;
         mcu += kStripMcus) {
      const int64_t count = std::min(kStripMcus, mcus - mcu),
                    block_count = count * frame.mcu_blocks();
      std::fill_n(blocks, block_count * jpeg::kBlockValues, 0);
      is_ok = reader.Read({mcu, mcu + count}, blocks);
      if (stage != Stage::kSamples) continue;
      is_ok &= jpeg::kPixelKernels[target]->inverse_dct(
          {blocks, jpeg::kBlockValues, steps.data(), block_count, jpeg::kBlockSide, samples,
           jpeg::kBlockSide, sizeof samples / jpeg::kBlockSide});
    }
    return is_ok ? Status() : internal::Invalid("the decoder gave up");
  }

  // The same stages.
  Status RunLibjpeg(Stage stage) {
    jpeg::Decompressor libjpeg;
    FUSENORM_RETURN_IF_ERROR(libjpeg.ReadHeader(bytes()));
    jpeg_decompress_struct& state = libjpeg.state();
    JSAMPROW rows[16];
    std::fill_n(rows, 16, &samples[0]);
    JSAMPARRAY planes[] = {rows, rows, rows};
    return libjpeg.Try([&] {
      if (stage == Stage::kCoefficients) return static_cast<void>(jpeg_read_coefficients(&state));
      state.raw_data_out = stage == Stage::kSamples;
      jpeg_start_decompress(&state);
      if (stage == Stage::kSkip)
        return static_cast<void>(jpeg_skip_scanlines(&state, state.output_height - 1));
      while (state.output_scanline < state.output_height) jpeg_read_raw_data(&state, planes, 16);
    });
  }

  Status Run(Stage stage, bool by_libjpeg, Buffer output) {
    if (stage < Stage::kPixels) return by_libjpeg ? RunLibjpeg(stage) : RunKernels(stage);
    const Result<Draw> draw = train.Sample(kSize.height, kSize.width, {1, 0, calls++ % kKeys});
    if (stage == Stage::kTrain && !by_libjpeg)
      return JpegPipeline(train).Run(bytes(), *draw, output);
    internal::Scratch scratch;
    if (!by_libjpeg) {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
      const auto part = jpeg::DecodeBaseline(*header.baseline, header.data, kWhole, 1,
                                             PixelFormat::kRGB, scratch);
      return part ? Status() : internal::Invalid("the decoder gave up");
    }
    const Rect wanted = stage == Stage::kTrain ? *train.SourceRect(*draw) : kWhole;
    const Result<PartView> part =
        jpeg::DecodeWithLibjpeg(bytes(), kSize, wanted, 1, PixelFormat::kRGB, scratch);
    return stage == Stage::kTrain && part.ok() ? train.Run(*part, *draw, output) : part.status();
  }

  static constexpr int64_t kStripMcus = 12;
  static constexpr int64_t kStripValues =
      (kStripMcus * jpeg::kMostMcuBlocks + jpeg::kBlocksAtOnce) * jpeg::kBlockValues;

  const Pipeline train = *Pipeline::Create({RandomResizedCrop{224}, RandomHorizontalFlip{}});
  std::vector<uint8_t> file;
  jpeg::Header header;
  uint64_t calls = 0;
  jpeg::BlockReader reader;
  uint8_t* work = nullptr;
  std::vector<int16_t> steps = std::vector<int16_t>(jpeg::kBlockValues, 1);
  alignas(64) int16_t blocks[kStripValues] = {};
  alignas(64) uint8_t samples[kStripValues];
};

Row JpegRow(Stage stage, int quality, int subsampling, bool by_libjpeg) {
  const auto prepare = [=](Arena& arena) -> Result<Work> {
    Result<std::vector<uint8_t>> file = PhotoAsFile(quality, subsampling);
    if (!file.ok()) return file.status();
    const auto job = std::make_shared<Job>();
    job->file = std::move(*file);
    FUSENORM_RETURN_IF_ERROR(jpeg::ReadHeader(job->bytes(), job->header));
    if (!job->header.baseline) return internal::Invalid("the file is not baseline");
    const int64_t work_bytes =
        jpeg::BlockReader::WorkBytes(*job->header.baseline, job->header.data);
    job->work = static_cast<uint8_t*>(arena.Take(static_cast<size_t>(work_bytes)).data);
    Work work;
    work.output = arena.Take(stage == Stage::kTrain ? sizeof(float) * 3 * 224 * 224 : kPixelBytes);
    work.period = stage == Stage::kTrain ? kKeys : 1;
    work.run = [=, output = work.output](Executor* /*executor*/) {
      return job->Run(stage, by_libjpeg, output);
    };
    return work;
  };
  constexpr const char* kNames[] = {"skip", "coefficients", "samples", "pixels", "train"};
  const std::string size = std::string(kNames[static_cast<int>(stage)]) + ":q" +
                           std::to_string(quality) + (subsampling == 2 ? "-420" : "-444") +
                           (by_libjpeg ? "-libjpeg" : "");
  const bool is_tensor = stage == Stage::kTrain;
  return {"jpeg",
          is_tensor ? DType::kF32 : DType::kU8,
          is_tensor ? Layout::kNCHW : Layout::kNHWC,
          size,
          Place::kCache,
          prepare};
}

std::vector<Row> JpegRows() {
  std::vector<Row> rows;
  for (const auto& [quality, subsampling] : {std::pair(75, 2), std::pair(96, 1)}) {
    for (const Stage stage :
         {Stage::kSkip, Stage::kCoefficients, Stage::kSamples, Stage::kPixels, Stage::kTrain}) {
      for (const bool by_libjpeg : {false, true})
        rows.push_back(JpegRow(stage, quality, subsampling, by_libjpeg));
    }
  }
  return rows;
}

[[maybe_unused]] const bool kAdded = AddFamily(28, JpegRows);

}  // namespace
}  // namespace fusenorm::bench
