#include "jpeg/decoder.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "jpeg/errors.h"
#include "jpeg/exif.h"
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

void CropColumns(jpeg_decompress_struct& state, const Rect& wanted, JDIMENSION& first) {
  const int64_t width = state.output_width;
  int64_t begin = 0, end = width;
  if (!GuessesCoefficients(state)) {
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

}  // namespace

Status Decoder::Open(ConstBuffer file, const JpegOptions& options) {
  const int64_t max_pixels = options.max_pixels;
  constexpr auto kInvalid = StatusCode::kInvalidArgument;
  if (max_pixels < 1)
    return Error(kInvalid, "max_pixels is %" PRId64 "; expected 1 or more", max_pixels);
  if (file.bytes == 0) return {kInvalid, "the file is empty"};
  if (file.data == nullptr) return Error(kInvalid, "file is null; expected %zu bytes", file.bytes);
  constexpr uint8_t kSignature[] = {0xFF, 0xD8, 0xFF};
  if (std::memcmp(file.data, kSignature, std::min(file.bytes, sizeof kSignature)) != 0)
    return {StatusCode::kUnsupported, "the file is not a JPEG: it does not begin with FF D8 FF"};

  if (const Status status = jpeg_.ReadHeader(file); !status.ok()) return status;
  if (options.exif_orientation) orientation_ = ExifOrientation(file);
  const auto [height, width] = size();
  if (height * width <= max_pixels) return {};
  return Error(kInvalid,
               "the JPEG claims %" PRId64 " by %" PRId64
               " pixels, which is more than max_pixels, %" PRId64,
               width, height, max_pixels);
}

Result<PartView> Decoder::Decode(const Rect& wanted, int shrink, PixelFormat format) {
  jpeg_decompress_struct& state = jpeg_.state();
  const uint8_t* data = state.src->next_input_byte;
  const Scans scans = FindScans(data, data + state.src->bytes_in_buffer);
  // With several scans, libjpeg holds the whole image's coefficients and reads the whole file
  // before the first row. Whatever would stop it is refused before that memory is taken.
  const bool reads_all_first = state.progressive_mode || state.comps_in_scan < state.num_components;
  if (reads_all_first && scans.count > kMostScans) {
    return Error(StatusCode::kInvalidArgument,
                 "the JPEG has %" PRId64 " scans; expected at most %" PRId64, scans.count,
                 kMostScans);
  }
  if (reads_all_first && !scans.has_end) return Decompressor::CutOff();

  const bool is_cmyk = state.out_color_space == JCS_CMYK;
  if (!is_cmyk) state.out_color_space = format == PixelFormat::kGray ? JCS_GRAYSCALE : JCS_EXT_RGB;
  state.scale_num = 1;
  state.scale_denom = static_cast<unsigned>(shrink);
  Size whole;
  JDIMENSION left = 0;
  Status status = jpeg_.Try([&] {
    jpeg_start_decompress(&state);
    whole = {state.output_height, state.output_width};
    CropColumns(state, wanted, left);
    jpeg_skip_scanlines(&state, static_cast<JDIMENSION>(wanted.top));
  });
  if (!status.ok()) return status;

  const int64_t width = state.output_width, stride = width * state.output_components;
  const int64_t bytes = wanted.height * stride;
  if (bytes <= PTRDIFF_MAX) pixels_.reset(new (std::nothrow) uint8_t[static_cast<size_t>(bytes)]);
  if (!pixels_)
    return Error(StatusCode::kOutOfMemory, "cannot allocate %" PRId64 " bytes for decoded pixels",
                 bytes);
  status = ReadRows(wanted.height, stride, pixels_.get());
  if (status.ok() && !reads_all_first && !scans.is_plain) status = CheckRest();
  if (!status.ok()) return status;
  if (is_cmyk) CmykToRgb(pixels_.get(), wanted.height * width);
  return PartView{{pixels_.get(), wanted.height, width, format}, wanted.top, left, whole};
}

Status Decoder::ReadRows(int64_t count, int64_t stride, uint8_t* to) {
  return jpeg_.Try([&] {
    constexpr int64_t kRowsAtOnce = 16;  // the height of a row of blocks in most files
    for (int64_t done = 0; done < count;) {
      JSAMPROW rows[kRowsAtOnce];
      const int64_t asked = std::min(kRowsAtOnce, count - done);
      for (int64_t i = 0; i < asked; ++i) rows[i] = to + (done + i) * stride;
      done += jpeg_read_scanlines(&jpeg_.state(), rows, static_cast<JDIMENSION>(asked));
    }
  });
}

// Goes on to the file's end, for the errors that a decoding of the whole image would meet.
Status Decoder::CheckRest() {
  jpeg_decompress_struct& state = jpeg_.state();
  Status status = jpeg_.Try([&] {
    if (state.output_scanline == state.output_height) return;
    // Asked to skip the last row too, libjpeg would not read the data at all.
    jpeg_skip_scanlines(&state, state.output_height - state.output_scanline - 1);
    const auto row_bytes = state.output_width * static_cast<JDIMENSION>(state.output_components);
    JSAMPARRAY row =
        state.mem->alloc_sarray(reinterpret_cast<j_common_ptr>(&state), JPOOL_IMAGE, row_bytes, 1);
    jpeg_read_scanlines(&state, row, 1);
  });
  if (!status.ok()) return status;
  // Once it has every row, Pillow does not mind that the file ends early.
  status = jpeg_.Try([&] { jpeg_finish_decompress(&state); });
  return jpeg_.ran_out() ? Status() : status;
}

}  // namespace fusenorm::internal::jpeg
