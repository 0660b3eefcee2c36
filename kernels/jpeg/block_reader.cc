#include "kernels/jpeg/block_reader.h"

#include <algorithm>

namespace fusenorm::internal::jpeg {
namespace {

constexpr uint8_t kFirstRestart = 0xD0, kEndOfImage = 0xD9;

// With the end marker, and a restart marker that some encoders put right before that.
int64_t MostMarkers(const Frame& frame, ConstBuffer data) {
  const int64_t restarts =
      frame.restart_interval == 0 ? 0 : frame.mcu_count() / frame.restart_interval;
  return std::min(restarts + 1, static_cast<int64_t>(data.bytes / 2));
}

int64_t IntervalBlocks(const Frame& frame) {
  return frame.restart_interval == 0 ? INT64_MAX : frame.restart_interval * frame.mcu_blocks();
}

}  // namespace

int64_t BlockReader::WorkBytes(const Frame& frame, ConstBuffer data) {
  return static_cast<int64_t>(data.bytes) + MostMarkers(frame, data) * Bits::kMarkerOnes +
         Bits::kPadding;
}

bool BlockReader::Start(const EntropyKernels& kernels, const Frame& frame, ConstBuffer data,
                        Interval wanted, uint8_t* work) {
  kernels_ = &kernels;
  frame_ = &frame;
  const int64_t interval = frame.restart_interval == 0 ? 0 : wanted.begin / frame.restart_interval;
  next_mcu_ = interval * frame.restart_interval;
  end_mcu_ = wanted.end;
  blocks_to_marker_ = IntervalBlocks(frame);
  std::fill_n(dc_values_, 3, 0);
  for (int i = 0; i < frame.mcu_blocks(); ++i)
    components_[i] = static_cast<uint8_t>(frame.ComponentOf(i));
  piece_ = {};
  next_token_ = head_count_ = next_head_ = 0;
  return codebook_.Build(frame, data.bytes) && Unstuff(data, interval, work);
}

// Makes the Bits, from the start of this interval on.
bool BlockReader::Unstuff(ConstBuffer data, int64_t first_interval, uint8_t* work) {
  const auto* from = static_cast<const uint8_t*>(data.data);
  const uint8_t* const end = from + data.bytes;
  uint8_t* to = work;
  for (int64_t interval = 0, most = MostMarkers(*frame_, data); interval < most; ++interval) {
    if (interval <= first_interval) to = work;
    kernels_->unstuff(from, end, to);
    while (from < end && *from == 0xFF) ++from;  // any number may come before a marker's code
    if (from == end) return false;
    const uint8_t code = *from++;
    to = std::fill_n(to, Bits::kMarkerOnes, 0xFF);
    *to++ = 0;
    if (code == kFirstRestart + interval % 8) continue;
    if (code != kEndOfImage || interval < first_interval) return false;
    std::fill_n(to, Bits::kPadding, 0xFF);
    reader_.Start(*kernels_, codebook_, {work, 8 * static_cast<uint64_t>(to - work)});
    return true;
  }
  return false;
}

bool BlockReader::Read(Interval mcus, int16_t* blocks) {
  return Advance(mcus.begin - next_mcu_, nullptr) && Advance(mcus.size(), blocks);
}

void BlockReader::Refill(int64_t mcu) {
  piece_ = reader_.Next(static_cast<double>(end_mcu_ - mcu) /
                        static_cast<double>(frame_->mcu_count() - mcu + 1));
  head_count_ = kernels_->find_heads(piece_.tokens, piece_.count, heads_);
  next_token_ = next_head_ = 0;
}

// A DC symbol holds the difference from the component's last block, so every block's head is read.
// The other tokens are touched only if there are `blocks` to fill.
bool BlockReader::Advance(int64_t mcus, int16_t* blocks) {
  const int mcu_blocks = frame_->mcu_blocks();
  int64_t left = mcus * mcu_blocks;
  for (int block = 0;; Refill(next_mcu_ + mcus - left / mcu_blocks)) {
    const Head *head = heads_ + next_head_, *const end = heads_ + head_count_;
    uint32_t* const values = piece_.tokens.values;
    while (left > 0 && head < end) {
      if (blocks_to_marker_ == 0) {
        if (values[*head++] != kMarkerValue) return false;
        blocks_to_marker_ = IntervalBlocks(*frame_);
        std::fill_n(dc_values_, 3, 0);
      }
      const int64_t count = std::min<int64_t>({left, end - head, blocks_to_marker_});
      left -= count;
      blocks_to_marker_ -= count;
      for (const Head* const stop = head + count; head < stop; ++head) {
        const uint32_t difference = values[*head];
        if (difference == kMarkerValue || difference == kDamageValue) return false;
        uint16_t& dc = dc_values_[components_[block]];
        values[*head] = dc = static_cast<uint16_t>(dc + difference);
        block = block + 1 == mcu_blocks ? 0 : block + 1;
      }
    }
    // The last block is whole only if something other than damage follows it.
    if (head < end && values[*head] == kDamageValue) return false;
    const int64_t last = head < end ? *head : piece_.count;
    if (blocks != nullptr)
      blocks = kernels_->scatter(piece_.tokens.From(next_token_), last - next_token_, blocks);
    next_token_ = last;
    next_head_ = head - heads_;
    if (head < end) break;
  }
  // Idle steps may have written into the block after the last.
  if (blocks != nullptr) blocks[kZigzag.places[kIdle]] = 0;
  next_mcu_ += mcus;
  return true;
}

}  // namespace fusenorm::internal::jpeg
