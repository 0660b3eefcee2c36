#include "jpeg/baseline.h"

#include <algorithm>

#include "kernels/jpeg/usual_tables.h"

namespace fusenorm::internal::jpeg {
namespace {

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
