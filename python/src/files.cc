#include "files.h"

#include <atomic>
#include <chrono>
#include <cstring>
#include <fstream>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include "gil.h"

#ifdef FUSENORM_HAS_JPEG
#include "fusenorm/jpeg.h"
#endif

namespace fusenorm::python {
namespace {

Status LeftToPython() { return {StatusCode::kUnsupported, ""}; }

#ifdef FUSENORM_HAS_JPEG
JpegPipeline JpegPipelineOf(const Pipeline& pipeline, const FileOptions& options, bool reads_exif) {
  return JpegPipeline(pipeline, {options.draft, options.max_pixels, reads_exif});
}
#else
// A build without libjpeg-turbo leaves every file to Pillow.
struct JpegPipelineOf {
  JpegPipelineOf(const Pipeline& /*pipeline*/, const FileOptions& /*options*/,
                 bool /*reads_exif*/) {}
  Result<Size> ImageSize(ConstBuffer /*file*/) const { return LeftToPython(); }
  Status Run(ConstBuffer /*file*/, const Draw& /*draw*/, const OutputView& /*output*/,
             Executor* /*executor*/) const {
    return LeftToPython();
  }
};
#endif

// Gives the bytes of an entry. A path that cannot be read is left to Python, which says why.
class Reader {
 public:
  Result<ConstBuffer> operator()(std::monostate /*not_a_file*/) const { return LeftToPython(); }
  Result<ConstBuffer> operator()(ConstBuffer contents) const { return contents; }

  Result<ConstBuffer> operator()(const std::filesystem::path& path) {
    std::error_code error;
    const auto bytes = static_cast<std::streamsize>(std::filesystem::file_size(path, error));
    if (error) return LeftToPython();
    std::ifstream file;
    file.rdbuf()->pubsetbuf(nullptr, 0);
    file.open(path, std::ios::binary);
    // The first bytes are read apart, so that a video among the photos is never read whole.
    constexpr char kSignature[] = {'\xFF', '\xD8', '\xFF'};
    constexpr std::streamsize kFirst = sizeof kSignature;
    char first[kFirst];
    if (bytes < kFirst || !file.read(first, kFirst) || std::memcmp(first, kSignature, kFirst) != 0)
      return LeftToPython();
    contents_.reset(new char[static_cast<size_t>(bytes)]);
    std::memcpy(contents_.get(), first, kFirst);
    if (!file.read(contents_.get() + kFirst, bytes - kFirst)) return LeftToPython();
    return ConstBuffer{contents_.get(), static_cast<size_t>(bytes)};
  }

 private:
  std::unique_ptr<char[]> contents_;
};

// `orientation` is how to turn the image that `jpeg` gives.
template <typename Jpeg>
Result<Draw> DrawOf(const Pipeline& /*pipeline*/, const Jpeg& /*jpeg*/, ConstBuffer /*file*/,
                    Orientation orientation, Draw draw) {
  if (draw.orientation == Orientation::kNone) draw.orientation = orientation;
  if (orientation == Orientation::kNone || orientation == draw.orientation) return draw;
  return Status(StatusCode::kInvalidArgument, "draw was made for another orientation");
}

template <typename Jpeg>
Result<Draw> DrawOf(const Pipeline& pipeline, const Jpeg& jpeg, ConstBuffer file,
                    Orientation orientation, const SampleKey& key) {
  const Result<Size> image = jpeg.ImageSize(file);
  if (!image.ok()) return image.status();
  return pipeline.Sample(image->height, image->width, key, orientation);
}

// The library sees one slot at a time, and so checks only that a padded one is large enough.
Status CheckSameSize(const Draw& draw, const Output& output) {
  const Size size = {draw.window.height, draw.window.width}, first = output.size();
  if (output.view().padded_size || (size.height == first.height && size.width == first.width))
    return {};
  const auto text = [](Size of) {
    return "(" + std::to_string(of.height) + ", " + std::to_string(of.width) + ")";
  };
  const std::string message =
      "its output has the size " + text(size) + ", but must have that of image 0's, " + text(first);
  return {StatusCode::kInvalidArgument, message.c_str()};
}

}  // namespace

nb::object ExceptionOf(const Status& outcome) {
  if (outcome.code() == StatusCode::kUnsupported) return nb::none();
  const bool lacks_memory = outcome.code() == StatusCode::kOutOfMemory;
  return CallPython(lacks_memory ? PyExc_MemoryError : PyExc_ValueError,
                    nb::str(outcome.message()));
}

Files::Files(const Pipeline& pipeline, const FileOptions& options, const nb::list& entries,
             const nb::list& orientations)
    : pipeline_(pipeline), options_(options) {
  for (nb::handle orientation : orientations) {
    orientations_.push_back(nb::isinstance<nb::str>(orientation)
                                ? std::nullopt
                                : std::optional(ToOrientation(orientation, "orientation")));
  }
  entries_.reserve(entries.size());
  for (nb::handle from : entries) {
    Entry& entry = entries_.emplace_back();
    if (nb::isinstance<nb::bytes>(from)) {
      const auto contents = nb::borrow<nb::bytes>(from);
      entry = ConstBuffer{contents.c_str(), contents.size()};
    } else if (nb::isinstance<nb::str>(from)) {
      PyObject* encoded = PyUnicode_EncodeFSDefault(from.ptr());
      if (encoded == nullptr) throw nb::python_error();
      const auto name = nb::steal<nb::bytes>(encoded);
      if (std::strlen(name.c_str()) == name.size()) entry = std::filesystem::u8path(name.c_str());
    }
  }
}

Result<Size> Files::SizeOfFirst() const {
  Result<Size> size = LeftToPython();
  RunWithoutGil([&] {
    Reader reader;
    const Result<ConstBuffer> file = std::visit(reader, entries_[0]);
    if (file.ok()) size = JpegPipelineOf(pipeline_, options_, !orientations_[0]).ImageSize(*file);
    return Status();
  });
  if (size.ok() && orientations_[0] >= Orientation::kTranspose)
    std::swap(size->height, size->width);
  return size;
}

template <typename Choice>
nb::list Files::Fill(const std::vector<Choice>& choices, const Output& output,
                     Executor* executor) const {
  const size_t count = entries_.size();
  const int workers = executor != nullptr && count > 1 ? executor->Concurrency() : 1;
  const auto run = [&](size_t i) -> Status {
    try {
      Reader reader;
      const Result<ConstBuffer> file = std::visit(reader, entries_[i]);
      if (!file.ok()) return file.status();
      const auto jpeg = JpegPipelineOf(pipeline_, options_, !orientations_[i]);
      const Result<Draw> draw =
          DrawOf(pipeline_, jpeg, *file, orientations_[i].value_or(Orientation::kNone),
                 choices.empty() ? Choice() : choices[i]);
      const Status status = draw.ok() ? CheckSameSize(*draw, output) : draw.status();
      if (!status.ok()) return status;
      return jpeg.Run(*file, *draw, SlotsFrom(output.view(), i), workers == 1 ? executor : nullptr);
    } catch (const std::bad_alloc&) {
      return {StatusCode::kOutOfMemory, "cannot allocate memory for the file's contents"};
    }
  };

  std::vector<Status> outcomes(count);
  std::atomic<size_t> next{0};
  std::atomic<bool> has_failed{false};
  RunInPieces(count, [&](size_t& done) {
    // A piece ends by the clock, so that no worker waits for another until then.
    const auto deadline = std::chrono::steady_clock::now() + kBetweenSignalChecks;
    const auto work = [&](int64_t /*worker*/) {
      for (size_t i; !has_failed && (i = next++) < count;) {
        outcomes[i] = run(i);
        if (!outcomes[i].ok() && outcomes[i].code() != StatusCode::kUnsupported) has_failed = true;
        if (std::chrono::steady_clock::now() >= deadline) break;
      }
    };
    workers > 1 ? executor->ParallelFor(workers, work) : work(0);
    done = has_failed ? count : next.load();
    return Status();
  });

  nb::list unfinished;
  for (size_t i = 0; i < count; ++i) {
    if (outcomes[i].ok()) continue;
    unfinished.append(nb::make_tuple(i, ExceptionOf(outcomes[i])));
    if (outcomes[i].code() != StatusCode::kUnsupported) break;
  }
  return unfinished;
}

template nb::list Files::Fill(const std::vector<SampleKey>&, const Output&, Executor*) const;
template nb::list Files::Fill(const std::vector<Draw>&, const Output&, Executor*) const;

}  // namespace fusenorm::python
