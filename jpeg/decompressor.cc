#include "jpeg/decompressor.h"

#include <jerror.h>

#include <algorithm>
#include <utility>

#include "dispatch/runtime/errors.h"
#include "jpeg/orientation.h"

namespace fusenorm::internal::jpeg {

Decompressor::~Decompressor() { jpeg_destroy_decompress(&state_); }

Status Decompressor::ReadHeader(ConstBuffer file, OrientationFinder* finder) {
  state_.err = jpeg_std_error(&errors_);
  state_.client_data = this;
  errors_.error_exit = OnError;
  errors_.emit_message = OnMessage;
  finder_ = finder;

  source_.next_input_byte = static_cast<const JOCTET*>(file.data);
  source_.bytes_in_buffer = file.bytes;
  source_.init_source = source_.term_source = [](j_decompress_ptr) {};
  source_.fill_input_buffer = OnRunningOut;
  source_.skip_input_data = Skip;
  source_.resync_to_restart = jpeg_resync_to_restart;
  const Status status = Try([&] {
    if (state_.mem == nullptr) {
      jpeg_create_decompress(&state_);
      allocate_from_heap_ = std::exchange(state_.mem->alloc_small, Allocate);
    }
    // libjpeg would let a file use the tables of the one before.
    jpeg_abort_decompress(&state_);
    std::fill_n(state_.quant_tbl_ptrs, NUM_QUANT_TBLS, nullptr);
    std::fill_n(state_.dc_huff_tbl_ptrs, NUM_HUFF_TBLS, nullptr);
    std::fill_n(state_.ac_huff_tbl_ptrs, NUM_HUFF_TBLS, nullptr);
    state_.data_precision = 0;
    used_bytes_ = 0;
    state_.src = &source_;
    if (finder != nullptr) jpeg_set_marker_processor(&state_, JPEG_APP0 + 1, OnApp1);
    jpeg_read_header(&state_, TRUE);
  });
  if (status.ok() || ran_out_ || errors_.msg_code != JERR_SOF_UNSUPPORTED) return status;
  return Unsupported("this kind of JPEG cannot be decoded: it is lossless or hierarchical");
}

Status Decompressor::CutOff() {
  return {StatusCode::kInvalidArgument, "the JPEG is cut off: the file ends before the image does"};
}

void Decompressor::OnError(j_common_ptr state) {
  auto& self = *static_cast<Decompressor*>(state->client_data);
  char message[JMSG_LENGTH_MAX];
  state->err->format_message(state, message);
  self.error_ = state->err->msg_code == JERR_OUT_OF_MEMORY
                    ? OutOfMemory("cannot allocate the JPEG decoder's memory")
                    : Invalid("the JPEG is damaged: %s", message);
  std::longjmp(self.on_error_, 1);
}

// Warnings are about faults that libjpeg can read past, and Pillow ignores them too. But only in a
// message does libjpeg tell which marker began the frame.
void Decompressor::OnMessage(j_common_ptr state, int /*level*/) {
  if (state->err->msg_code != JTRC_SOF) return;
  constexpr int kLossless = 0xC3, kArithmeticLossless = 0xCB;
  const int marker = state->err->msg_parm.i[0];
  static_cast<Decompressor*>(state->client_data)->is_lossless_ =
      marker == kLossless || marker == kArithmeticLossless;
}

// A segment begins with its length, which counts its own two bytes.
boolean Decompressor::OnApp1(j_decompress_ptr state) {
  const JOCTET* const start = state->src->next_input_byte;
  Skip(state, 2);
  const int bytes = std::max((start[0] << 8 | start[1]) - 2, 0);
  Skip(state, bytes);
  static_cast<Decompressor*>(state->client_data)
      ->finder_->Add({reinterpret_cast<const char*>(start + 2), static_cast<size_t>(bytes)});
  return TRUE;
}

boolean Decompressor::OnRunningOut(j_decompress_ptr state) {
  auto& self = *static_cast<Decompressor*>(state->client_data);
  self.ran_out_ = true;
  self.error_ = CutOff();
  std::longjmp(self.on_error_, 1);
}

// Nothing is kept past its file, whichever pool libjpeg asks for.
void* Decompressor::Allocate(j_common_ptr state, int /*pool*/, size_t bytes) {
  auto& self = *static_cast<Decompressor*>(state->client_data);
  if (bytes >= sizeof self.memory_ - self.used_bytes_)
    return self.allocate_from_heap_(state, JPOOL_IMAGE, bytes);
  void* const object = self.memory_ + self.used_bytes_;
  self.used_bytes_ += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return object;
}

void Decompressor::Skip(j_decompress_ptr state, long bytes) {
  if (bytes <= 0) return;
  const auto count = static_cast<size_t>(bytes);
  if (count > state->src->bytes_in_buffer) OnRunningOut(state);
  state->src->next_input_byte += count;
  state->src->bytes_in_buffer -= count;
}

}  // namespace fusenorm::internal::jpeg
