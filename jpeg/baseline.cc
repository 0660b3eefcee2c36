#include "jpeg/baseline.h"

#include <algorithm>

namespace fusenorm::internal::jpeg {
namespace {

// The tables of the standard's Annex K, for luma and for chroma. A webcam's frames use them without
// saying so. The symbols that each AC table lacks here follow in rising order.
constexpr HuffmanSpec kUsualDc[] = {
    {{0, 1, 5, 1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
    {{0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}}};

constexpr HuffmanSpec Completed(HuffmanSpec spec) {
  size_t count = 0;
  bool is_listed[256] = {};
  for (int length = 1; length < kMostCodeBits; ++length) {
    for (int i = 0; i < spec.counts[length - 1]; ++i) is_listed[spec.symbols[count++]] = true;
  }
  for (int symbol = 0; symbol < 256; ++symbol) {
    if (symbol % 16 >= 1 && symbol % 16 <= 10 && !is_listed[symbol])
      spec.symbols[count++] = static_cast<uint8_t>(symbol);
  }
  return spec;
}

constexpr HuffmanSpec kUsualAc[] = {
    Completed({{0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125},
               {0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13,
                0x51, 0x61, 0x07, 0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xA1, 0x08, 0x23, 0x42,
                0xB1, 0xC1, 0x15, 0x52, 0xD1, 0xF0, 0x24, 0x33, 0x62, 0x72, 0x82}}),
    Completed(
        {{0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119},
         {0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61,
          0x71, 0x13, 0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xA1, 0xB1, 0xC1, 0x09, 0x23, 0x33,
          0x52, 0xF0, 0x15, 0x62, 0x72, 0xD1, 0x0A, 0x16, 0x24, 0x34, 0xE1, 0x25, 0xF1}})};

bool CopyTable(JHUFF_TBL* const (&tables)[NUM_HUFF_TBLS], int number, const HuffmanSpec (&usual)[2],
               HuffmanSpec& spec) {
  if (number < 0 || number >= NUM_HUFF_TBLS) return false;
  if (const JHUFF_TBL* table = tables[number]) {
    std::copy_n(table->bits + 1, spec.counts.size(), spec.counts.begin());
    std::copy_n(table->huffval, spec.symbols.size(), spec.symbols.begin());
    return true;
  }
  if (number < 2) spec = usual[number];
  return number < 2;
}

std::optional<Sampling> SamplingOf(const jpeg_decompress_struct& state) {
  // A lone component's MCU is one block, whatever sampling it declares.
  if (state.jpeg_color_space == JCS_GRAYSCALE) return Sampling::kGrey;
  if (state.jpeg_color_space != JCS_YCbCr) return {};
  const auto has = [&](int c, int across, int down) {
    return state.comp_info[c].h_samp_factor == across && state.comp_info[c].v_samp_factor == down;
  };
  if (!has(1, 1, 1) || !has(2, 1, 1)) return {};
  if (has(0, 1, 1)) return Sampling::k444;
  if (has(0, 2, 1)) return Sampling::k422;
  if (has(0, 2, 2)) return Sampling::k420;
  return {};
}

}  // namespace

std::optional<Frame> BaselineFrameOf(const jpeg_decompress_struct& state) {
  const std::optional<Sampling> sampling = SamplingOf(state);
  if (!sampling || state.progressive_mode || state.arith_code ||
      state.comps_in_scan != state.num_components)
    return {};
  Frame frame = {{state.image_height, state.image_width}, *sampling, state.restart_interval, {}};
  for (int c = 0; c < state.num_components; ++c) {
    const jpeg_component_info& from = state.comp_info[c];
    Component& to = frame.components[c];
    const bool has_quantization = from.quant_tbl_no >= 0 && from.quant_tbl_no < NUM_QUANT_TBLS &&
                                  state.quant_tbl_ptrs[from.quant_tbl_no] != nullptr;
    if (state.cur_comp_info[c] != &from || !has_quantization ||
        !CopyTable(state.dc_huff_tbl_ptrs, from.dc_tbl_no, kUsualDc, to.dc) ||
        !CopyTable(state.ac_huff_tbl_ptrs, from.ac_tbl_no, kUsualAc, to.ac))
      return {};
    std::copy_n(state.quant_tbl_ptrs[from.quant_tbl_no]->quantval, kBlockValues,
                to.quantization.begin());
  }
  return frame;
}

}  // namespace fusenorm::internal::jpeg
