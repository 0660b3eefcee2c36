// Turns the hue through Pillow's 8-bit HSV and back. Pillow mixes float and double, but on all 2^24
// colours its results equal these, where a pixel's channels are most, middle and least:
//
//   saturation = floor(255 (most - least) / most)
//   hue        = floor(primary ± 42.5 (middle - least) / (most - least)), but see kHuesOneShort
//
// The primary is 0 (or 255), 85 or 170, as red, green or blue is the most. On the way back:
//
//   least  = most - round(most saturation / 255)
//   middle = most - round(most saturation / 255 * |2 (hue mod 85) - 85| / 85)
//
// So only the two divisions need floats, and the rest is done in bytes and words.

#if defined(FUSENORM_KERNELS_IMAGE_COLOUR_HUE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSENORM_KERNELS_IMAGE_COLOUR_HUE_INL_H_
#undef FUSENORM_KERNELS_IMAGE_COLOUR_HUE_INL_H_
#else
#define FUSENORM_KERNELS_IMAGE_COLOUR_HUE_INL_H_
#endif

#include <array>

#include "kernels/image/colour/bundle-inl.h"

#if FUSENORM_VECTOR_TARGET
HWY_BEFORE_NAMESPACE();
namespace fusenorm::internal::image::colour::HWY_NAMESPACE {

// Where the exact hue is one of these whole numbers, Pillow's floats fall just short of it, and it
// is truncated to the one before. Hue h is bit h / 16 % 8 of byte h % 16 + h / 128 * 16.
alignas(16) inline constexpr std::array<uint8_t, 32> kHuesOneShort = [] {
  std::array<uint8_t, 32> bits = {};
  constexpr struct {
    int first, last, stride;
  } kRuns[] = {{1, 31, 1}, {88, 104, 4}, {129, 149, 2}, {153, 209, 4}, {176, 184, 8}};
  for (const auto& run : kRuns) {
    for (int h = run.first; h <= run.last; h += run.stride) {
      bits[h % 16 + h / 128 * 16] |= 1 << (h / 16 % 8);
    }
  }
  return bits;
}();

// Leaves hue, saturation and value in the places of red, green and blue. The way back is a loop of
// its own: one loop for both is a longer chain of instructions than the CPU can overlap with the
// next.
class ToHsv {
 public:
  HWY_INLINE ToHsv() {}  // NOLINT(modernize-use-equals-default): that would lose the target

  HWY_INLINE Colours operator()(const Colours& c) const {
    const VB most = hn::Max(hn::Max(c.red, c.green), c.blue);
    const VB least = hn::Min(hn::Min(c.red, c.green), c.blue);
    const VB middle = hn::Xor3(hn::Xor3(c.red, c.green, c.blue), most, least);
    // So that nothing is divided by 0. A grey's saturation is put right below.
    const VB range = hn::Max(most - least, one_);
    const VB saturation = bytes_.HighBytes(Quotients(255, range, hn::Max(most, range)));
    return {HueOf(c, most, least, Quotients(42.5f, middle - least, range)),
            hn::IfThenZeroElse(most == least, saturation), most};
  }

 private:
  // One byte of each lane, times a power of two that cancels in a quotient.
  HWY_INLINE VF ScaledByte(VB v, int byte) const {
    const VU lanes = hn::BitCast(DU(), v);
    const VU alone = byte == 3 ? hn::ShiftRight<24>(lanes) : lanes & byte_masks_[byte];
    return hn::ConvertTo(DF(), hn::BitCast(DI(), alone));
  }

  // scale * part / whole, to the nearest 256th, which adding 2^15 leaves in a float's low word. Our
  // quotients are whole numbers or at least 1/510 from one. So the high byte is the exact floor,
  // and the low byte is 0 only for a whole number, whether or not MulAdd is fused.
  HWY_INLINE Words Quotients(float scale, VB part, VB whole) const {
    VI lanes[4];
    FUSENORM_UNROLL
    for (int byte = 0; byte < 4; ++byte) {
      const VF share = ScaledByte(part, byte) / ScaledByte(whole, byte);
      lanes[byte] =
          hn::BitCast(DI(), hn::MulAdd(share, hn::Set(DF(), scale), hn::Set(DF(), 0x1p15f)));
    }
    return {JoinWords(lanes[0], lanes[2]), JoinWords(lanes[1], lanes[3])};
  }

  HWY_INLINE hn::Mask<DB> IsOneShort(VB hue) const {
    const DB d;
    const VB column = hue & fifteen_;
    const VB row = hn::BitCast(d, hn::ShiftRight<4>(hn::BitCast(DUW(), hue))) & fifteen_;
    const VB bits =
        IfTopBit(hue, hn::TableLookupBytes(hn::LoadDup128(d, &kHuesOneShort[16]), column),
                 hn::TableLookupBytes(hn::LoadDup128(d, kHuesOneShort.data()), column));
    return hn::TestBit(bits, hn::TableLookupBytes(powers_of_two_, row));
  }

  // `offset` is the distance from the primary. A mask as a vector is -1, so adding it counts down.
  HWY_INLINE VB HueOf(const Colours& c, VB most, VB least, const Words& offset) const {
    const DB d;
    const auto red_leads = c.red == most, green_leads = c.green == most;
    const VB channel_before =
        hn::IfThenElse(red_leads, c.blue, hn::IfThenElse(green_leads, c.red, c.green));
    const VB backward = hn::VecFromMask(d, channel_before != least);
    const VB primary =
        hn::IfThenElse(red_leads, backward, hn::IfThenElse(green_leads, green_hue_, blue_hue_));

    const VB is_whole = hn::VecFromMask(d, bytes_.LowBytes(offset) == hn::Zero(d));
    // Flipping the bits of floor(x) gives floor(-x), or one less if x is whole.
    const VB hue = primary + (bytes_.HighBytes(offset) ^ backward) - (is_whole & backward);
    return hue + hn::IfThenElseZero(IsOneShort(hue), is_whole);
  }

  BytesAndWords bytes_;
  VB one_ = Constant(DB(), 1), fifteen_ = Constant(DB(), 15);
  VB green_hue_ = Constant(DB(), 85), blue_hue_ = Constant(DB(), 170);
  VB powers_of_two_ = hn::BitCast(DB(), Constant(hn::ScalableTag<uint64_t>(), 0x8040201008040201));
  VU byte_masks_[3] = {Constant(DU(), 0xFF), Constant(DU(), 0xFF00), Constant(DU(), 0xFF0000)};
};

// Adds `turn` to what ToHsv left, and goes back to red, green and blue.
class FromHsv {
 public:
  HWY_INLINE explicit FromHsv(uint8_t turn) : turn_(hn::Set(DB(), turn)) {}

  HWY_INLINE Colours operator()(const Colours& hsv) const {
    const DB d;
    const VB hue = hsv.red + turn_, most = hsv.blue;
    // The hue's place within its third of the circle. A subtraction that wraps round gives a larger
    // byte, which Min discards.
    const VB within_two = hn::Min(hue, hue - third_);
    const VB within = hn::Min(within_two, within_two - third_);
    const VB past_halfway = within + within - third_;
    const Words weight =
        bytes_.Widen(hn::BitCast(d, hn::Abs(hn::BitCast(hn::RebindToSigned<DB>(), past_halfway))));

    const Words saturation = bytes_.Widen(hsv.green), value = bytes_.Widen(most);
    const Drops even = DropsOf(value.even * saturation.even, weight.even);
    const Drops odd = DropsOf(value.odd * saturation.odd, weight.odd);
    const VB least = most - JoinBytes(even.least, odd.least);
    const VB middle = most - JoinBytes(even.middle, odd.middle);

    // The channels of the primaries on either side of the hue.
    const VB behind = IfTopBit(past_halfway, most, middle);
    const VB ahead = hn::Xor3(behind, most, middle);
    const auto first_third = hue == within, not_last_third = within_two == within;
    const VB red =
        hn::IfThenElse(first_third, behind, hn::IfThenElse(not_last_third, least, ahead));
    const VB green =
        hn::IfThenElse(first_third, ahead, hn::IfThenElse(not_last_third, behind, least));
    return {red, green, hn::Xor3(hn::Xor3(most, middle, least), red, green)};
  }

 private:
  // How far two channels lie below the most.
  struct Drops {
    VUW least, middle;
  };

  // product / 255 and product * weight / (255 * 85), rounded. Scaling the first by weight / 85
  // gives the second or one less. The remainder tells which, and fits a word although its terms
  // overflow.
  HWY_INLINE Drops DropsOf(VUW product, VUW weight) const {
    const VUW least = hn::MulHigh(product + half_of_255_, over_255_);
    const VUW guess = hn::MulHigh(least, weight * over_85_);
    const VW remainder = hn::BitCast(DW(), product * weight - guess * divisor_);
    return {least, guess - hn::BitCast(DUW(), hn::VecFromMask(DW(), remainder > half_divisor_))};
  }

  BytesAndWords bytes_;
  VB turn_;
  VB third_ = Constant(DB(), 85);
  VUW half_of_255_ = Constant(DUW(), 128);
  VUW over_255_ = Constant(DUW(), 65535 / 255), over_85_ = Constant(DUW(), 65535 / 85);
  VUW divisor_ = Constant(DUW(), 255 * 85);
  VW half_divisor_ = Constant(DW(), 255 * 85 / 2);
};

}  // namespace fusenorm::internal::image::colour::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // FUSENORM_VECTOR_TARGET

#endif  // FUSENORM_KERNELS_IMAGE_COLOUR_HUE_INL_H_
