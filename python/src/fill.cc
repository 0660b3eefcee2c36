#include "fill.h"

#include <cstring>
#include <memory>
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

// For an output that overlaps the input: `write` fills other memory, which is then copied.
template <typename Write>
void Stage(const Output& output, const Write& write) {
  if (output.has_gaps()) {
    RaiseValueError("out is not contiguous, so it must not overlap the memory of an image");
  }
  OutputView staged = output.view();
  const std::unique_ptr<std::byte[]> staging(new std::byte[staged.memory.bytes]);
  staged.memory.data = staging.get();
  write(staged);
  std::memcpy(output.view().memory.data, staging.get(), staged.memory.bytes);
}

Draw DrawOf(const Pipeline& /*pipeline*/, const Image& /*image*/, const Draw& draw) { return draw; }

Draw DrawOf(const Pipeline& pipeline, const Image& image, const SampleKey& key) {
  return Unwrap(pipeline.Sample(image.size.height, image.size.width, key, image.orientation));
}

}  // namespace

void Fill(const Pipeline& pipeline, const Image& image, const Draw& draw, const Output& output,
          Executor* executor) {
  if (image.convert) {
    Check(pipeline.CheckBatch(Span(&image.source, 1), Span(&draw, 1), output.view()));
    return ConvertAndRun(pipeline, image, draw, output.view(), executor);
  }
  const auto write = [&](const OutputView& to) {
    RunWithoutGil([&] { return pipeline.Run(image.source, draw, to, executor); });
  };
  image.MayOverlap(output.view().memory) ? Stage(output, write) : write(output.view());
}

template <typename Choice>
void Fill(const Pipeline& pipeline, const Batch& batch, const std::vector<Choice>& choices,
          const Output& output, Executor* executor) {
  const Size size = output.size();
  const size_t count = batch.size();
  if (count == 0) return Check(pipeline.CheckBatch(Span<const Source>(), choices, output.view()));
  std::vector<Source> sources;
  sources.reserve(count);
  std::vector<int64_t> pixels(count);
  std::vector<size_t> unconverted;
  bool overlaps = false;
  std::vector<std::shared_ptr<uint8_t[]>> copies;  // which some of the sources show
  batch.ForEach([&](size_t i, const Image& image) {
    if (image.copy) copies.push_back(image.copy);
    sources.push_back(image.source);
    pixels[i] = image.size.height * image.size.width + size.height * size.width;
    if (image.convert) unconverted.push_back(i);
    overlaps = overlaps || image.MayOverlap(output.view().memory);
  });
  const int64_t budget = kPixelsInPiece * (executor ? executor->Concurrency() : 1);
  const auto end_of_piece = [&](size_t i, size_t end) {
    for (int64_t sum = 0; i < end && sum < budget; ++i) sum += pixels[i];
    return i;
  };

  const auto write = [&](const OutputView& to) {
    // A batch that runs whole is checked by the call that runs it.
    if (!unconverted.empty() || end_of_piece(0, count) < count) {
      RunWithoutGil([&] { return pipeline.CheckBatch(sources, choices, to); });
    }
    // What Pillow refuses to convert, it also refuses for one pixel.
    for (const size_t i : unconverted) {
      if (const Image image = batch[i]; image.may_fail_to_convert) image.convert({0, 0, 1, 1});
    }

    const auto run_in_place = [&](size_t begin, size_t end) {
      RunInPieces(end - begin, [&](size_t& done) {
        const size_t first = begin + done, length = end_of_piece(first, end) - first;
        done += length;
        return pipeline.RunBatch(
            Span<const Source>(&sources[first], length),
            choices.empty() ? Span<const Choice>() : Span<const Choice>(&choices[first], length),
            SlotsFrom(to, first), executor);
      });
    };
    size_t next = 0;
    for (const size_t i : unconverted) {
      run_in_place(std::exchange(next, i + 1), i);
      RaiseIfInterrupted();
      const Image image = batch[i];
      const Draw draw = DrawOf(pipeline, image, choices.empty() ? Choice() : choices[i]);
      ConvertAndRun(pipeline, image, draw, SlotsFrom(to, i), executor);
    }
    run_in_place(next, count);
  };
  overlaps ? Stage(output, write) : write(output.view());
}

template void Fill(const Pipeline&, const Batch&, const std::vector<SampleKey>&, const Output&,
                   Executor*);
template void Fill(const Pipeline&, const Batch&, const std::vector<Draw>&, const Output&,
                   Executor*);

}  // namespace fusenorm::python
