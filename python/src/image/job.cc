#include "job.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "gil.h"

namespace fusenorm::python {
namespace {

// Source and output pixels that one thread gets through in a few hundredths of a second.
constexpr int64_t kPixelsInPiece = int64_t{1} << 26;

// The same result from the least crop: without a resize, only the window is read.
Draw Tightened(Draw draw) {
  auto& [top, left, height, width] = draw.window;
  const Rect crop = draw.crop;
  if (crop.height != draw.resized.height || crop.width != draw.resized.width) return draw;
  if (top < 0 || left < 0 || top + height > crop.height || left + width > crop.width) return draw;
  draw.crop = {crop.top + std::exchange(top, 0), crop.left + std::exchange(left, 0), height, width};
  draw.resized = {height, width};
  return draw;
}

// Where the crop lies in the image as it is stored.
Rect StoredCrop(const Pipeline& pipeline, Draw draw) {
  draw.resized = {draw.crop.height, draw.crop.width};
  draw.window = {0, 0, draw.crop.height, draw.crop.width};
  draw.augment = {};
  return Unwrap(pipeline.SourceRect(draw));
}

// The call has been checked.
void ConvertAndRun(const Pipeline& pipeline, const Image& image, Draw draw,
                   const OutputView& output, Executor* executor) {
  draw = Tightened(draw);
  if (draw.orientation == Orientation::kNone) draw.orientation = image.orientation;
  const Image part = image.convert(
      draw.orientation == Orientation::kNone ? draw.crop : StoredCrop(pipeline, draw));
  if (part.size.height != image.size.height || part.size.width != image.size.width) {
    draw.source = {draw.crop.height, draw.crop.width};
    draw.crop.top = draw.crop.left = 0;
  }
  RunWithoutGil([&] { return pipeline.Run(part.source, draw, output, executor); });
}

bool IsInMemory(const Image& image) { return !image.jpeg && !image.convert; }

Result<Draw> ForImage(const Pipeline& pipeline, const Image& image, Draw draw) {
  if (draw.orientation == Orientation::kNone) draw.orientation = image.orientation;
  if (image.orientation != Orientation::kNone && image.orientation != draw.orientation)
    return Status(StatusCode::kInvalidArgument, "draw was made for another orientation");
  if (pipeline.OutputBytes(draw) != 0) return draw;
  const std::string message = "draw.window has the size " +
                              ToString(Shape{draw.window.height, draw.window.width}) +
                              ", which is empty or too large for an output";
  return Status(StatusCode::kInvalidArgument, message.c_str());
}

nb::object EntryOf(nb::handle list, size_t i) { return list.is_none() ? nb::int_(0) : list[i]; }

}  // namespace

Job::Job(nb::handle pipeline, nb::handle images, nb::handle indices, nb::handle epoch,
         nb::handle views, nb::handle draws, nb::handle first)
    : owner_(nb::borrow(pipeline)), bound_(&nb::cast<const BoundPipeline&>(pipeline)) {
  if (!first.is_none()) first_ = ToUnsigned(first, "first");
  images_ = ToImages(images, bound_->pixel_options, example_);
  sources_.reserve(images_.size());
  draws_.reserve(images_.size());
  for (const Image& image : images_) {
    const size_t i = draws_.size();
    const Result<Draw> draw =
        draws.is_none()
            ? bound_->pipeline.Sample(image.size.height, image.size.width,
                                      bound_->KeyOf(EntryOf(indices, i), epoch, EntryOf(views, i)),
                                      image.orientation)
            : ForImage(bound_->pipeline, image, ToDraw(draws[i]));
    if (!draw.ok()) RaiseValueError(Named(i, draw.status().message()));
    sources_.push_back(image.source);
    draws_.push_back(*draw);
  }
}

Shape Job::ShapeOf(size_t i, Size least) const {
  const Rect& window = draws_.at(i).window;
  const Size size = {std::max(window.height, least.height), std::max(window.width, least.width)};
  return python::ShapeOf(bound_->options.layout, size,
                         bound_->pipeline.OutputChannels(images_[i].format));
}

nb::tuple Job::ShapeAt(size_t i) const {
  if (!images_.empty()) return ToPython(ShapeOf(i));
  const Pipeline& pipeline = bound_->pipeline;
  Size size = pipeline.FixedSize().value_or(Size{});
  if (example_) {
    const Rect window =
        Unwrap(pipeline.Sample(example_->size.height, example_->size.width, {})).window;
    size = {window.height, window.width};
  }
  const int channels = pipeline.OutputChannels(example_ ? example_->format : PixelFormat::kRGB);
  return ToPython(python::ShapeOf(bound_->options.layout, size, channels));
}

void Job::Aim(nb::handle out, nb::handle shape, nb::handle place, nb::handle mask) {
  out_owners_[0] = nb::borrow(out);
  out_owners_[1] = nb::borrow(mask);
  const Array array(out, "out", Use::kWrite);
  Shape slot = ToVector<int64_t>(shape, "shape", ToInteger);
  array.RequireElement(ElementOf(bound_->options.dtype));
  array.RequireShape(slot);
  const OutputView batch = ViewOf(array, bound_->options.layout, !place.is_none(), mask);
  const size_t start = place.is_none() ? 0 : ToUnsigned(place, "place");
  const size_t count = place.is_none() ? 1 : slot.at(0);
  if (!place.is_none()) slot.erase(slot.begin());
  if (start + images_.size() > count) RaiseValueError("out has too few slots");
  for (size_t i = 0; i < images_.size(); ++i) {
    if (ShapeOf(i, batch.padded_size.value_or(Size{})) == slot) continue;
    const char* rule = batch.padded_size ? "fit in the padded " : "have the batch's, ";
    RaiseValueError(Named(i, "its output has the shape " + ToString(ShapeOf(i)) + ", but must " +
                                 rule + ToString(slot)));
  }
  view_ = images_.empty() ? Buffer() : SlotsFrom(batch, start);
  view_.memory.bytes -= (count - start - images_.size()) * static_cast<size_t>(view_.image_stride);
  const auto overlaps = [&](const Image& image) { return image.MayOverlap(view_.memory); };
  if (std::any_of(images_.begin(), images_.end(), overlaps)) {
    if (!array.IsContiguous())
      RaiseValueError("out is not contiguous, so it must not overlap the memory of an image");
    staging_.reset(new std::byte[view_.memory.bytes]);
    destination_ = std::exchange(view_.memory.data, staging_.get());
  }
  pipeline_ = &bound_->ForBatch(batch.memory.bytes);
  CheckImages();
}

void Job::AimAtPatches(nb::handle out, size_t offset, int64_t side, int64_t merge, int64_t frames) {
  if (images_.size() != 1 &&
      (images_.empty() || !std::all_of(images_.begin(), images_.end(), IsInMemory)))
    RaiseValueError("patches take one image, or frames that are arrays");
  if (frames < 1) RaiseValueError("a patch must hold a frame");
  const Array array(out, "out", Use::kWrite);
  array.RequireElement(ElementOf(bound_->options.dtype));
  out_owners_[0] = nb::borrow(out);
  const Buffer memory = array.Destination();
  if (offset > memory.bytes) RaiseValueError("out has too few patches");
  view_ = {static_cast<std::byte*>(memory.data) + offset, memory.bytes - offset};
  view_.patches = {side, merge, frames};
  // Only SlotsFrom sees this stride.
  view_.image_stride =
      static_cast<int64_t>(bound_->pipeline.OutputBytes(draws_[0], images_[0].format));
  pipeline_ = &bound_->ForBatch(array.bytes());
  CheckImages();
}

// So that nothing is written if any image is refused. Only a file can still fail later.
void Job::CheckImages() {
  // The one call that runs them all will check them.
  if (EndOfPiece(0, 1) == images_.size()) return;
  for (size_t begin = 0, end = 0; begin < images_.size(); begin = end + 1) {
    for (end = begin; end < images_.size() && !images_[end].jpeg;) ++end;
    if (end == begin) continue;
    FailInPiece(begin, pipeline_->CheckBatch(Span<const Source>(&sources_[begin], end - begin),
                                             Span<const Draw>(&draws_[begin], end - begin),
                                             SlotsFrom(view_, begin)));
  }
  if (!failure_.ok()) RaiseValueError(Failure());
  // What Pillow refuses to convert, it also refuses for one pixel.
  for (const Image& image : images_) {
    if (image.may_fail_to_convert && images_.size() > 1) image.convert({0, 0, 1, 1});
  }
}

size_t Job::EndOfPiece(size_t begin, int threads) const {
  size_t end = begin;
  const auto frames = static_cast<size_t>(view_.patches ? view_.patches->frames : 1);
  for (int64_t pixels = 0; end < images_.size() && IsInMemory(images_[end]); ++end) {
    if (pixels >= kPixelsInPiece * threads && end % frames == 0) break;
    const Draw& draw = draws_[end];
    pixels += draw.source.height * draw.source.width + draw.window.height * draw.window.width;
  }
  return end;
}

void Job::AddPieces(int threads, std::vector<Piece>& pieces) {
  for (size_t begin = 0, end; begin < images_.size(); begin = std::max(end, begin + 1)) {
    end = EndOfPiece(begin, threads);
    if (end > begin) pieces.push_back({this, begin, end});
  }
}

void Job::Fill(const Piece& piece, Executor* executor) {
  const size_t begin = piece.begin, end = piece.end;
  if (!failure_.ok()) return;
  FailInPiece(begin, pipeline_->RunBatch(Span<const Source>(&sources_[begin], end - begin),
                                         Span<const Draw>(&draws_[begin], end - begin),
                                         SlotsFrom(view_, begin), executor));
}

internal::jpeg::Slot Job::SlotOf(size_t i) const {
  return {pipeline_, &draws_[i], SlotsFrom(view_, i), bound_->draft, {}};
}

nb::object Job::Finish(Executor* executor) {
  for (size_t i = 0; i < images_.size() && failure_.ok(); ++i) {
    if (!images_[i].convert) continue;
    RaiseIfInterrupted();
    ConvertAndRun(*pipeline_, images_[i], draws_[i], SlotsFrom(view_, i), executor);
  }
  if (!failure_.ok()) return ExceptionOf(failure_.code(), Failure());
  if (staging_) std::memcpy(destination_, staging_.get(), view_.memory.bytes);
  return nb::none();
}

void Job::Fail(size_t i, const Status& status) {
  if (status.ok() || i >= failed_image_) return;
  failed_image_ = i;
  failure_ = status;
}

// The library numbers the images from the start of its own call.
void Job::FailInPiece(size_t begin, const Status& status) {
  if (status.ok()) return;
  size_t i = 0;
  int length = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the library wrote the number
  std::sscanf(status.message(), "image %zu: %n", &i, &length);
  if (failure_.ok()) blames_image_ = length > 0;
  Fail(begin + i, {status.code(), status.message() + length});
}

std::string Job::Failure() const {
  return blames_image_ ? Named(failed_image_, failure_.message()) : failure_.message();
}

std::string Job::Named(size_t i, const std::string& message) const {
  std::string name = first_ ? "image " + std::to_string(*first_ + i) : "";
  if (const nb::object& path = images_[i].path)
    name += (first_ ? ", " : "") + std::string(nb::repr(path).c_str());
  return name.empty() ? message : name + ": " + message;
}

}  // namespace fusenorm::python
