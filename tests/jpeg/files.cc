#include "tests/jpeg/files.h"

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <random>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

namespace fusenorm::test {
namespace {

J_COLOR_SPACE SpaceOf(Colours colours) {
  constexpr J_COLOR_SPACE kSpaces[] = {JCS_YCbCr, JCS_GRAYSCALE, JCS_RGB, JCS_CMYK, JCS_YCCK};
  return kSpaces[static_cast<int>(colours)];
}

// Running out of data suspends the decoder, as it does in Pillow.
jpeg_source_mgr SourceOf(ConstBuffer file) {
  jpeg_source_mgr source = {};
  source.next_input_byte = static_cast<const JOCTET*>(file.data);
  source.bytes_in_buffer = file.bytes;
  source.init_source = source.term_source = [](j_decompress_ptr) {};
  source.fill_input_buffer = [](j_decompress_ptr) -> boolean { return FALSE; };
  source.skip_input_data = [](j_decompress_ptr state, long bytes) {
    const size_t count = std::min(static_cast<size_t>(bytes), state->src->bytes_in_buffer);
    state->src->next_input_byte += count;
    state->src->bytes_in_buffer -= count;
  };
  source.resync_to_restart = jpeg_resync_to_restart;
  return source;
}

bool ReadAll(jpeg_decompress_struct& state, int shrink, Bytes& pixels) {
  std::jmp_buf on_error;
  state.client_data = &on_error;
  if (setjmp(on_error) != 0) return false;
  if (jpeg_read_header(&state, TRUE) != JPEG_HEADER_OK) return false;
  if (state.out_color_space != JCS_CMYK) state.out_color_space = JCS_RGB;
  state.scale_num = 1;
  state.scale_denom = static_cast<unsigned>(shrink);
  if (!jpeg_start_decompress(&state)) return false;
  const size_t stride = size_t{state.output_width} * static_cast<size_t>(state.output_components);
  pixels.resize(stride * state.output_height);
  while (state.output_scanline < state.output_height) {
    JSAMPROW row = &pixels[state.output_scanline * stride];
    if (jpeg_read_scanlines(&state, &row, 1) == 0) return false;
  }
  jpeg_finish_decompress(&state);
  return true;
}

}  // namespace

Bytes Encode(Size size, const Encoding& encoding, uint32_t seed) {
  jpeg_compress_struct state;
  jpeg_error_mgr errors;
  state.err = jpeg_std_error(&errors);
  errors.emit_message = [](j_common_ptr, int) {};
  jpeg_create_compress(&state);
  unsigned char* memory = nullptr;
  unsigned long bytes = 0;
  jpeg_mem_dest(&state, &memory, &bytes);

  const bool has_inks = encoding.colours == Colours::kCMYK || encoding.colours == Colours::kYCCK;
  state.image_height = static_cast<JDIMENSION>(size.height);
  state.image_width = static_cast<JDIMENSION>(size.width);
  state.input_components = has_inks ? 4 : 3;
  state.in_color_space = has_inks ? JCS_CMYK : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_colorspace(&state, SpaceOf(encoding.colours));
  jpeg_set_quality(&state, encoding.quality, !encoding.allows_16_bit_steps);
  state.optimize_coding = !encoding.is_arithmetic &&
                          (encoding.has_own_tables || encoding.scans == Scans::kChannelsBackwards);
  // The first channel has the full resolution, and so has black.
  for (int c = 0; c < state.num_components; ++c) {
    const Size factors = c % 3 == 0 ? encoding.subsampling : encoding.chroma_factors;
    state.comp_info[c].v_samp_factor = static_cast<int>(factors.height);
    state.comp_info[c].h_samp_factor = static_cast<int>(factors.width);
  }
  state.restart_interval = static_cast<unsigned>(encoding.restart_interval);
  state.arith_code = encoding.is_arithmetic;
  jpeg_scan_info channel_scans[4];
  const bool is_backwards = encoding.scans == Scans::kChannelsBackwards;
  if (encoding.scans == Scans::kOneForEachChannel || is_backwards) {
    for (int c = 0; c < state.num_components; ++c)
      channel_scans[c] = {1, {is_backwards ? state.num_components - 1 - c : c}, 0, 63, 0, 0};
    state.scan_info = channel_scans;
    state.num_scans = state.num_components;
  } else if (encoding.scans != Scans::kOne) {
    jpeg_simple_progression(&state);
    if (encoding.scans == Scans::kUnfinished) state.num_scans = 2;
  }

  jpeg_start_compress(&state, TRUE);
  std::minstd_rand random(seed);
  Bytes pixels(static_cast<size_t>(size.width * state.input_components));
  for (int64_t y = 0; y < size.height; ++y) {
    for (uint8_t& value : pixels)
      value = static_cast<uint8_t>((random() >> 8) % std::max(encoding.contrast, 1));
    JSAMPROW row = pixels.data();
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  Bytes file(memory, memory + bytes);
  std::free(memory);
  return file;
}

std::optional<Picture> DecodeWhole(ConstBuffer file, int shrink) {
  jpeg_decompress_struct state = {};
  jpeg_error_mgr errors;
  state.err = jpeg_std_error(&errors);
  errors.emit_message = [](j_common_ptr, int) {};
  errors.error_exit = [](j_common_ptr failed) {
    std::longjmp(*static_cast<std::jmp_buf*>(failed->client_data), 1);
  };
  jpeg_create_decompress(&state);
  jpeg_source_mgr source = SourceOf(file);
  state.src = &source;
  Bytes pixels;
  const bool is_read = ReadAll(state, shrink, pixels);
  const Size size = {state.output_height, state.output_width};
  const bool has_inks = state.out_color_space == JCS_CMYK;
  jpeg_destroy_decompress(&state);
  if (!is_read) return std::nullopt;
  if (!has_inks) return Picture(size, PixelFormat::kRGB, pixels);

  Picture picture(size, PixelFormat::kRGB);
  for (size_t i = 0; i < picture.bytes.size(); ++i) {
    const double colour = pixels[i / 3 * 4 + i % 3], black = pixels[i / 3 * 4 + 3];
    picture.bytes[i] = static_cast<uint8_t>(colour * black / 255 + 0.5);
  }
  return picture;
}

Bytes WithExif(Bytes file, int orientation, bool is_little_endian) {
  const uint8_t order = is_little_endian ? 'I' : 'M';
  Bytes segment = {0xFF, 0xE1, 0, 46, 'E', 'x', 'i', 'f', 0, 0, order, order};
  // TIFF's mark, where the list is, its length, two entries, and the end of the lists.
  const std::pair<int, int> numbers[] = {{42, 2},          {8, 4}, {2, 2},      {0x0100, 2}, {4, 2},
                                         {1, 4},           {7, 4}, {0x0112, 2}, {3, 2},      {1, 4},
                                         {orientation, 2}, {0, 2}, {0, 4}};
  for (const auto& [value, bytes] : numbers) {
    for (int i = 0; i < bytes; ++i)
      segment.push_back(static_cast<uint8_t>(value >> 8 * (is_little_endian ? i : bytes - 1 - i)));
  }
  file.insert(file.begin() + 2, segment.begin(), segment.end());
  return file;
}

Bytes Inserted(Bytes file, size_t place, const Bytes& more) {
  file.insert(file.begin() + static_cast<ptrdiff_t>(place), more.begin(), more.end());
  return file;
}

size_t FindMarker(const Bytes& file, uint8_t code, size_t from) {
  const uint8_t marker[] = {0xFF, code};
  const auto begin = file.begin() + static_cast<ptrdiff_t>(from);
  return static_cast<size_t>(std::search(begin, file.end(), marker, marker + 2) - file.begin());
}

}  // namespace fusenorm::test
