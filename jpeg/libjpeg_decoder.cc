#include "jpeg/libjpeg_decoder.h"

#include <algorithm>

#include "dispatch/runtime/errors.h"
#include "jpeg/decompressor.h"
#include "jpeg/scans.h"

namespace fusenorm::internal::jpeg {
namespace {

// A scan of a few bytes can make the decoder pass over the whole image, so a small file with
// thousands would take minutes. A scan for each coefficient of four channels makes this many.
constexpr int64_t kMostScans = 256;

// Chroma of half the width is interpolated from its neighbours, which libjpeg does not decode
// beyond the columns that it is asked for. With this many more on each side, the wanted ones are
// right.
constexpr int64_t kMarginColumns = 2;
// libjpeg does not interpolate at all in a strip of only a few chroma samples.
constexpr int64_t kLeastColumns = 8;

// Whether libjpeg will guess coefficients that a progressive file lacks. It does so from the blocks
// around each one, and takes the edge of a cropped strip for the image's.
bool GuessesCoefficients(const jpeg_decompress_struct& state) {
  constexpr int kGuessed = 10;
  for (int c = 0; state.coef_bits != nullptr && c < state.num_components; ++c) {
    const int* missing_bits = state.coef_bits[c];
    if (std::any_of(missing_bits, missing_bits + kGuessed, [](int bits) { return bits != 0; }))
      return true;
  }
  return false;
}

// Whether libjpeg, as it shrinks, may leave a channel partly enlarged for its upsampler to finish.
// In a cropped strip it then takes that channel to be narrower than it is, and shows memory that it
// never wrote. The usual subsamplings have no such channel.
bool EnlargesInTwoSteps(const jpeg_decompress_struct& state) {
  return state.scale_denom > 1 && std::max(state.max_h_samp_factor, state.max_v_samp_factor) > 2;
}

void CropColumns(jpeg_decompress_struct& state, const Rect& wanted, JDIMENSION& first) {
  const int64_t width = state.output_width;
  int64_t begin = 0, end = width;
  if (!GuessesCoefficients(state) && !EnlargesInTwoSteps(state)) {
    end = std::min(std::max(wanted.left + wanted.width + kMarginColumns, kLeastColumns), width);
    begin = std::max<int64_t>(std::min(wanted.left - kMarginColumns, end - kLeastColumns), 0);
  }
  first = static_cast<JDIMENSION>(begin);
  auto count = static_cast<JDIMENSION>(end - begin);
  jpeg_crop_scanline(&state, &first, &count);  // moves `first` left to the edge of a block
}

// In place, with Pillow's arithmetic. Like Pillow, it takes the inks to be stored inverted, as
// Adobe's programs write them.
void CmykToRgb(uint8_t* pixels, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const int light = pixels[4 * i + 3];
    for (int c = 0; c < 3; ++c) {
      const int absorbed = (255 - pixels[4 * i + c]) * light;
      pixels[3 * i + c] = static_cast<uint8_t>(light - (absorbed + 127) / 255);
    }
  }
}

Status ReadRows(Decompressor& jpeg, int64_t count, int64_t stride, uint8_t* to) {
  return jpeg.Try([&] {
    constexpr int64_t kRowsAtOnce = 16;  // the height of a row of blocks in most files
    for (int64_t done = 0; done < count;) {
      JSAMPROW rows[kRowsAtOnce];
      const int64_t asked = std::min(kRowsAtOnce, count - done);
      for (int64_t i = 0; i < asked; ++i) rows[i] = to + (done + i) * stride;
      done += jpeg_read_scanlines(&jpeg.state(), rows, static_cast<JDIMENSION>(asked));
    }
  });
}

// Goes on to the file's end, for the errors that a decoding of the whole image would meet.
Status CheckRest(Decompressor& jpeg) {
  jpeg_decompress_struct& state = jpeg.state();
  FUSENORM_RETURN_IF_ERROR(jpeg.Try([&] {
    if (state.output_scanline == state.output_height) return;
    // Asked to skip the last row too, libjpeg would not read the data at all.
    jpeg_skip_scanlines(&state, state.output_height - state.output_scanline - 1);
    const auto row_bytes = state.output_width * static_cast<JDIMENSION>(state.output_components);
    JSAMPARRAY row =
        state.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&state), JPOOL_IMAGE, row_bytes, 1);
    jpeg_read_scanlines(&state, row, 1);
  }));
  // Once it has every row, Pillow does not mind that the file ends early.
  const Status status = jpeg.Try([&] { jpeg_finish_decompress(&state); });
  return jpeg.ran_out() ? Status() : status;
}

// With several scans, libjpeg holds the whole image's coefficients and reads the whole file before
// the first row.
bool ReadsAllFirst(const jpeg_decompress_struct& state) {
  return state.progressive_mode || state.comps_in_scan < state.num_components;
}

Scans ScansAfterHeader(const jpeg_decompress_struct& state) {
  const uint8_t* data = state.src->next_input_byte;
  return FindScans(data, data + state.src->bytes_in_buffer);
}

}  // namespace

Result<PartView> DecodeWithLibjpeg(ConstBuffer file, Size size, const Rect& wanted, int shrink,
                                   PixelFormat format, Scratch& pixels) {
  Decompressor jpeg;
  jpeg_decompress_struct& state = jpeg.state();
  FUSENORM_RETURN_IF_ERROR(jpeg.ReadHeader(file));
  if (state.image_height != size.height || state.image_width != size.width)
    return Invalid("the JPEG's bytes have changed since it was opened");
  const Scans scans = ScansAfterHeader(state);
  // Whatever would stop such a file is refused before the memory for it is taken.
  const bool reads_all_first = ReadsAllFirst(state);
  if (reads_all_first && scans.count > kMostScans)
    return Invalid("the JPEG has %" PRId64 " scans; expected at most %" PRId64, scans.count,
                   kMostScans);
  if (reads_all_first && !scans.has_end) return Decompressor::CutOff();

  const bool is_cmyk = state.out_color_space == JCS_CMYK;
  if (!is_cmyk) state.out_color_space = format == PixelFormat::kGray ? JCS_GRAYSCALE : JCS_EXT_RGB;
  state.scale_num = 1;
  state.scale_denom = static_cast<unsigned>(shrink);
  Size whole;
  JDIMENSION left = 0;
  FUSENORM_RETURN_IF_ERROR(jpeg.Try([&] {
    jpeg_start_decompress(&state);
    whole = {state.output_height, state.output_width};
    CropColumns(state, wanted, left);
    jpeg_skip_scanlines(&state, static_cast<JDIMENSION>(wanted.top));
  }));

  const int64_t width = state.output_width, stride = width * state.output_components;
  Arena measured;
  measured.Take<uint8_t>(wanted.height * stride);
  FUSENORM_RETURN_IF_ERROR(pixels.Reserve(measured.bytes(), 1));
  uint8_t* const rows = pixels.ForWorker(0).Take<uint8_t>(wanted.height * stride);
  FUSENORM_RETURN_IF_ERROR(ReadRows(jpeg, wanted.height, stride, rows));
  if (!reads_all_first && !scans.is_plain) FUSENORM_RETURN_IF_ERROR(CheckRest(jpeg));
  if (is_cmyk) CmykToRgb(rows, wanted.height * width);
  return PartView{{rows, wanted.height, width, format}, wanted.top, left, whole};
}

bool LibjpegCannotFail(ConstBuffer file) {
  Decompressor jpeg;
  jpeg_decompress_struct& state = jpeg.state();
  // The tables are checked only once decoding starts.
  return jpeg.ReadHeader(file).ok() && !ReadsAllFirst(state) && ScansAfterHeader(state).is_plain &&
         jpeg.Try([&] { jpeg_start_decompress(&state); }).ok();
}

}  // namespace fusenorm::internal::jpeg
