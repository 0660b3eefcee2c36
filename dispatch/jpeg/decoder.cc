#include "dispatch/jpeg/decoder.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "dispatch/runtime/targets.h"
#include "kernels/jpeg/block_reader.h"
#include "kernels/jpeg/pixels.h"

namespace fusenorm::internal::jpeg {
namespace {

// The MCUs that are taken at once. Their coefficients stay in the first-level cache.
constexpr int64_t kStripMcus = 12;
static_assert(kStripMcus % kBlocksAtOnce == 0);

// One component's samples in the wanted columns of MCUs. It holds two rows of MCUs, in turn.
struct SamplePlane {
  uint8_t* Row(int64_t y) const { return samples + (y & (2 * mcu.height - 1)) * stride; }
  int64_t bytes() const { return kRowMargin + 2 * mcu.height * stride; }

  int block_side;  // what the inverse DCT makes of a block
  Size mcu;        // in samples
  int64_t stride;
  uint8_t* samples;
  alignas(16) int16_t quantization[kBlockValues];
};

// Along one axis, the MCUs that these pixels need. Subsampled chroma is made from a neighbour too.
Interval McusFor(int64_t first, int64_t count, int64_t image_side, int64_t mcu_side,
                 bool is_subsampled) {
  const int64_t reach = is_subsampled ? 1 : 0;
  return {std::max<int64_t>(first - reach, 0) / mcu_side,
          DivideUp(std::min(first + count + reach, image_side), mcu_side)};
}

// Goes down the image a row of MCUs at a time, and makes each row of pixels as soon as it can.
class Decoder {
 public:
  // Lays the scratch out, and touches none of it.
  Decoder(const Frame& frame, ConstBuffer data, const Rect& wanted, int shrink, PixelFormat format,
          Arena& arena)
      : frame_(frame), data_(data), format_(format), part_(wanted) {
    whole_ = {DivideUp(frame.size.height, shrink), DivideUp(frame.size.width, shrink)};
    // As libjpeg shrinks, it makes the chroma of 4:2:0 from larger blocks, so that it needs no
    // upsampling. That of 4:2:2 it merely repeats if the blocks are single samples.
    const int side = kBlockSide / shrink;
    const bool enlarges = frame.sampling == Sampling::k420 && shrink > 1;
    const bool repeats = frame.sampling == Sampling::k422 && side == 1;
    upsampling_ = enlarges || repeats ? Sampling::k444 : frame.sampling;
    halves_rows_ = upsampling_ == Sampling::k420;
    halves_columns_ = halves_rows_ || upsampling_ == Sampling::k422;

    const Size mcu = {frame.mcu_size().height / shrink, frame.mcu_size().width / shrink};
    rows_ = McusFor(wanted.top, wanted.height, whole_.height, mcu.height, halves_rows_);
    columns_ = McusFor(wanted.left, wanted.width, whole_.width, mcu.width, halves_columns_);
    if (halves_columns_) part_.left -= wanted.left % 2;
    part_.width += wanted.left - part_.left;

    reader_ = arena.Take<BlockReader>(1);
    blocks_ = arena.Take<int16_t>((kStripMcus * frame.mcu_blocks() + 1) * kBlockValues);
    for (int c = 0; c < frame.component_count(); ++c) {
      SamplePlane& plane = planes_[c];
      plane.block_side = c > 0 && enlarges ? 2 * side : side;
      plane.mcu = c == 0 ? mcu : Size{mcu.height >> halves_rows_, mcu.width >> halves_columns_};
      // The margin also holds the neighbour of the next row's first sample.
      plane.stride = RoundUp(columns_.size(), kBlocksAtOnce) * plane.mcu.width + kRowMargin;
      plane.samples = arena.Take<uint8_t>(plane.bytes());
    }
    unstuffed_ = arena.Take<uint8_t>(BlockReader::WorkBytes(frame, data));
    row_bytes_ = part_.width * (format == PixelFormat::kGray ? 1 : 3);
    pixels_ = arena.Take<uint8_t>(part_.height * row_bytes_ + int64_t{3} * kRowMargin);
  }

  std::optional<PartView> Run(Target target) {
    // libjpeg does not interpolate chroma that is only one or two samples wide.
    if (halves_columns_ && whole_.width <= 4) return {};
    kernels_ = kPixelKernels[target];
    for (int c = 0; c < frame_.component_count(); ++c) {
      // The kernels read the margins too, though no wanted pixel depends on them.
      std::fill_n(planes_[c].samples, planes_[c].bytes(), 0);
      planes_[c].samples += kRowMargin;
      for (int i = 0; i < kBlockValues; ++i) {
        planes_[c].quantization[PlaceOf(i / kBlockSide, i % kBlockSide)] =
            static_cast<int16_t>(frame_.components[c].quantization[i]);
      }
    }
    reader_ = new (reader_) BlockReader;
    const int64_t across = frame_.mcus_across();
    const Interval mcus = {rows_.begin * across + columns_.begin,
                           (rows_.end - 1) * across + columns_.end};
    if (!reader_->Start(*kEntropyKernels[target], frame_, data_, mcus, unstuffed_)) return {};

    const int64_t bottom = part_.top + part_.height;
    for (int64_t row = rows_.begin, y = part_.top; row < rows_.end; ++row) {
      for (int64_t done = 0; done < columns_.size(); done += kStripMcus) {
        if (!MakeSamples(row, row * across + columns_.begin, done)) return {};
      }
      if (halves_columns_) RepeatChromaEdges(row);
      // At 4:2:0, the last row of pixels needs chroma from the next row of MCUs.
      const int64_t ready = (row + 1) * planes_[0].mcu.height - (halves_rows_ ? 1 : 0);
      for (; y < bottom && (y < ready || row + 1 == rows_.end); ++y) MakePixels(y);
    }
    return PartView{{pixels_, part_.height, part_.width, format_}, part_.top, part_.left, whole_};
  }

 private:
  // For the strip that begins `done` MCUs after the row's first wanted one.
  bool MakeSamples(int64_t row, int64_t first, int64_t done) {
    const int64_t mcu_values = int64_t{frame_.mcu_blocks()} * kBlockValues;
    const int64_t count = std::min(kStripMcus, columns_.size() - done);
    std::fill_n(blocks_, RoundUp(count, kBlocksAtOnce) * mcu_values, 0);
    if (!reader_->Read({first + done, first + done + count}, blocks_)) return false;
    int64_t luma_block = 0;
    for (int c = 0; c < frame_.component_count(); ++c) {
      const SamplePlane& plane = planes_[c];
      for (int64_t y = 0; y < plane.mcu.height; y += plane.block_side) {
        for (int64_t x = 0; x < plane.mcu.width; x += plane.block_side) {
          // Chroma that is repeated is the same block twice.
          const int64_t block = c == 0 ? luma_block++ : luma_block + c - 1;
          uint8_t* const to = plane.Row(row * plane.mcu.height + y) + done * plane.mcu.width + x;
          if (!kernels_->inverse_dct({blocks_ + block * kBlockValues, mcu_values,
                                      plane.quantization, count, plane.block_side, to,
                                      plane.mcu.width, plane.stride}))
            return false;
        }
      }
    }
    return true;
  }

  // At the image's edge, a sample is its own neighbour. At any other edge, none is used.
  void RepeatChromaEdges(int64_t row) {
    const Size mcu = planes_[1].mcu;
    const int64_t width =
        std::min(columns_.end * mcu.width, DivideUp(whole_.width, 2)) - columns_.begin * mcu.width;
    for (int c = 1; c < 3; ++c) {
      for (int64_t y = 0; y < mcu.height; ++y) {
        uint8_t* const samples = planes_[c].Row(row * mcu.height + y);
        samples[-1] = samples[0];
        samples[width] = samples[width - 1];
      }
    }
  }

  void MakePixels(int64_t y) {
    const int64_t x = part_.left - columns_.begin * planes_[0].mcu.width;
    const int64_t near = y >> halves_rows_, left = x >> halves_columns_;
    const int64_t far =
        std::clamp<int64_t>(near + (y % 2 == 0 ? -1 : 1), 0, (whole_.height - 1) / 2);
    SampleRows rows = {planes_[0].Row(y) + x, {}, {}};
    for (int c = 1; c < frame_.component_count(); ++c) {
      rows.near[c - 1] = planes_[c].Row(near) + left;
      rows.far[c - 1] = planes_[c].Row(far) + left;
    }
    uint8_t* const to = pixels_ + (y - part_.top) * row_bytes_;
    if (format_ == PixelFormat::kGray) {
      std::memcpy(to, rows.luma, static_cast<size_t>(row_bytes_));
    } else {
      kernels_->to_rgb(upsampling_, rows, part_.width, to);
    }
  }

  const Frame& frame_;
  const ConstBuffer data_;
  const PixelFormat format_;
  Size whole_;           // the shrunk image's
  Rect part_;            // the wanted pixels, from the start of a chroma sample
  Sampling upsampling_;  // of the planes
  bool halves_rows_, halves_columns_;
  Interval rows_, columns_;  // of MCUs
  const PixelKernels* kernels_ = nullptr;

  BlockReader* reader_;
  int16_t* blocks_;
  SamplePlane planes_[3];
  uint8_t* unstuffed_;
  int64_t row_bytes_;
  uint8_t* pixels_;
};

}  // namespace

std::optional<PartView> DecodeBaseline(const Frame& frame, ConstBuffer data, const Rect& wanted,
                                       int shrink, PixelFormat format, Scratch& scratch) {
  const Result<Target> target = TargetForCall();
  Arena measured;
  const Decoder layout(frame, data, wanted, shrink, format, measured);
  if (!target.ok() || !scratch.Reserve(measured.bytes(), 1).ok()) return {};
  Arena arena = scratch.ForWorker(0);
  return Decoder(frame, data, wanted, shrink, format, arena).Run(*target);
}

}  // namespace fusenorm::internal::jpeg
