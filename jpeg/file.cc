#include "jpeg/file.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "dispatch/image/check_call.h"
#include "dispatch/runtime/errors.h"
#include "dispatch/runtime/scratch.h"
#include "jpeg/draft.h"
#include "jpeg/libjpeg_decoder.h"

namespace fusenorm::internal::jpeg {
namespace {

// A grey file also serves a pipeline that takes only grey images.
PixelFormat FormatFor(const Header& header, const Slot& slot) {
  constexpr PixelFormat kRGB = PixelFormat::kRGB;
  const bool needs_grey =
      header.is_grey && slot.pipeline->OutputChannels(kRGB) == 1 &&
      !image::CheckCall(*slot.pipeline, header.size, kRGB, *slot.draw, slot.output).ok();
  return needs_grey ? PixelFormat::kGray : kRGB;
}

int ShrinkFor(const Slot& slot) { return slot.draft ? DraftShrink(*slot.draw) : 1; }

// The least rectangle around both. An empty one counts for nothing.
Rect Around(const Rect& a, const Rect& b) {
  if (a.height == 0 || b.height == 0) return a.height == 0 ? b : a;
  const int64_t top = std::min(a.top, b.top), left = std::min(a.left, b.left);
  return {top, left, std::max(a.top + a.height, b.top + b.height) - top,
          std::max(a.left + a.width, b.left + b.width) - left};
}

// Fills those of the checked slots that need this shrink and format.
DecodedBy FillAlike(ConstBuffer file, const Header& header, int shrink, PixelFormat format,
                    Span<Slot> slots, Executor* executor) {
  const auto is_alike = [&](const Slot& slot) {
    return slot.status.ok() && ShrinkFor(slot) == shrink && FormatFor(header, slot) == format;
  };
  std::optional<Rect> wanted;
  for (Slot& slot : slots) {
    if (!is_alike(slot)) continue;
    const Result<Rect> read = slot.pipeline->SourceRect(Shrunk(*slot.draw, shrink));
    slot.status = read.status();
    if (read.ok()) wanted = Around(wanted.value_or(Rect()), *read);
  }
  if (!wanted) return DecodedBy::kNone;
  // A bad file is refused even if the outputs would show only padding.
  if (wanted->height == 0) wanted = {0, 0, 1, 1};

  // This is the one place where the two decoders meet.
  std::optional<Scratch> pixels;
  std::optional<PartView> own;
  if (header.baseline)
    own = DecodeBaseline(*header.baseline, header.data, *wanted, shrink, format, pixels.emplace());
  const Result<PartView> part =
      own ? *own : DecodeWithLibjpeg(file, header.size, *wanted, shrink, format, pixels.emplace());
  for (Slot& slot : slots) {
    if (!is_alike(slot)) continue;
    slot.status = part.ok()
                      ? slot.pipeline->Run(*part, Shrunk(*slot.draw, shrink), slot.output, executor)
                      : part.status();
  }
  return own ? DecodedBy::kOwnDecoder : DecodedBy::kLibjpeg;
}

}  // namespace

Status File::Open(ConstBuffer file, int64_t max_pixels) {
  bytes_ = file;
  header_ = {};
  if (max_pixels < 1) return Invalid("max_pixels is %" PRId64 "; expected 1 or more", max_pixels);
  if (file.bytes == 0) return Invalid("the file is empty");
  if (file.data == nullptr) return Invalid("file is null; expected %zu bytes", file.bytes);
  constexpr uint8_t kSignature[] = {0xFF, 0xD8, 0xFF};
  if (std::memcmp(file.data, kSignature, std::min(file.bytes, sizeof kSignature)) != 0)
    return Unsupported("the file is not a JPEG: it does not begin with FF D8 FF");

  FUSENORM_RETURN_IF_ERROR(ReadHeader(file, header_));
  const auto [height, width] = size();
  if (height * width <= max_pixels) return {};
  return Invalid("the JPEG claims %" PRId64 " by %" PRId64
                 " pixels, which is more than max_pixels, %" PRId64,
                 width, height, max_pixels);
}

bool File::IsIntact() const { return LibjpegCannotFail(bytes_); }

DecodedBy File::Fill(Span<Slot> slots, Executor* executor) const {
  for (Slot& slot : slots) {
    slot.status =
        image::CheckCall(*slot.pipeline, size(), FormatFor(header_, slot), *slot.draw, slot.output);
  }
  DecodedBy last = DecodedBy::kNone;
  for (const PixelFormat format : {PixelFormat::kRGB, PixelFormat::kGray}) {
    for (const int shrink : {1, 2, 4, 8}) {
      const DecodedBy by = FillAlike(bytes_, header_, shrink, format, slots, executor);
      if (by != DecodedBy::kNone) last = by;
    }
  }
  return last;
}

}  // namespace fusenorm::internal::jpeg
