// Gives the coefficients of a file's MCUs in their order, and passes cheaply over the unwanted
// ones.
//
// Its calls return false at the first irregularity. They never repair one: the whole file is then
// libjpeg's to decode.

#ifndef FUSENORM_KERNELS_JPEG_BLOCK_READER_H_
#define FUSENORM_KERNELS_JPEG_BLOCK_READER_H_

#include <cstdint>

#include "fusenorm/types.h"
#include "kernels/interval.h"
#include "kernels/jpeg/token_reader.h"

namespace fusenorm::internal::jpeg {

// Too large for a stack.
class BlockReader {
 public:
  // `data` runs from the start of the compressed data to the end of the file.
  static int64_t WorkBytes(const Frame& frame, ConstBuffer data);

  // `wanted` spans the MCUs that will be read. It looks through all the data, which must have its
  // restart markers in turn and then the image's end marker. libjpeg can meet no error in such
  // data, so it is safe to leave the MCUs after `wanted` unread, and the intervals before it.
  bool Start(const EntropyKernels& kernels, const Frame& frame, ConstBuffer data, Interval wanted,
             uint8_t* work);

  // `mcus` lies after those of the last call. `blocks` holds zeros, and gets the coefficients in
  // the order of PlaceOf. It has room for one block more.
  bool Read(Interval mcus, int16_t* blocks);

 private:
  bool Unstuff(ConstBuffer data, int64_t first_interval, uint8_t* work);
  bool Advance(int64_t mcus, int16_t* blocks);
  void Refill(int64_t mcu);

  const EntropyKernels* kernels_;
  const Frame* frame_;
  int64_t next_mcu_;
  int64_t end_mcu_;           // of the wanted ones
  int64_t blocks_to_marker_;  // to the end of the interval
  uint16_t dc_values_[3];     // each component's last
  uint8_t components_[kMostMcuBlocks];

  TokenReader::Piece piece_;
  int64_t next_token_;
  int64_t head_count_;
  int64_t next_head_;

  Codebook codebook_;
  TokenReader reader_;
  Head heads_[kCursorTokens + kHeadMargin];
};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_KERNELS_JPEG_BLOCK_READER_H_
