#include "jpeg/decompressor.h"

#include <jerror.h>

#include "jpeg/errors.h"

namespace fusenorm::internal::jpeg {
namespace {

Status StatusOf(int code, const char* message) {
  switch (code) {
    case JERR_OUT_OF_MEMORY:
      return Error(StatusCode::kOutOfMemory, "cannot allocate the JPEG decoder's memory");
    case JERR_BAD_PRECISION:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_FRACT_SAMPLE_NOTIMPL:
    case JERR_NOTIMPL:
    case JERR_NOT_COMPILED:
    case JERR_SOF_UNSUPPORTED:
#ifndef D_ARITH_CODING_SUPPORTED
    case JERR_ARITH_NOTIMPL:
#endif
      return Error(StatusCode::kUnsupported, "this kind of JPEG cannot be decoded: %s", message);
    default:
      return Error(StatusCode::kInvalidArgument, "the JPEG is damaged: %s", message);
  }
}

}  // namespace

Decompressor::~Decompressor() { jpeg_destroy_decompress(&state_); }

Status Decompressor::ReadHeader(ConstBuffer file) {
  state_.err = jpeg_std_error(&errors_);
  state_.client_data = this;
  errors_.error_exit = OnError;
  // Warnings are about faults that libjpeg can read past. Pillow ignores them too.
  errors_.emit_message = [](j_common_ptr, int) {};

  source_.next_input_byte = static_cast<const JOCTET*>(file.data);
  source_.bytes_in_buffer = file.bytes;
  source_.init_source = source_.term_source = [](j_decompress_ptr) {};
  source_.fill_input_buffer = OnRunningOut;
  source_.skip_input_data = Skip;
  source_.resync_to_restart = jpeg_resync_to_restart;
  return Try([&] {
    jpeg_create_decompress(&state_);
    state_.src = &source_;
    jpeg_read_header(&state_, TRUE);
  });
}

Status Decompressor::CutOff() {
  return {StatusCode::kInvalidArgument, "the JPEG is cut off: the file ends before the image does"};
}

void Decompressor::OnError(j_common_ptr state) {
  auto& self = *static_cast<Decompressor*>(state->client_data);
  char message[JMSG_LENGTH_MAX];
  state->err->format_message(state, message);
  self.error_ = StatusOf(state->err->msg_code, message);
  std::longjmp(self.on_error_, 1);
}

boolean Decompressor::OnRunningOut(j_decompress_ptr state) {
  auto& self = *static_cast<Decompressor*>(state->client_data);
  self.ran_out_ = true;
  self.error_ = CutOff();
  std::longjmp(self.on_error_, 1);
}

void Decompressor::Skip(j_decompress_ptr state, long bytes) {
  if (bytes <= 0) return;
  const auto count = static_cast<size_t>(bytes);
  if (count > state->src->bytes_in_buffer) OnRunningOut(state);
  state->src->next_input_byte += count;
  state->src->bytes_in_buffer -= count;
}

}  // namespace fusenorm::internal::jpeg
