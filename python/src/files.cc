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
JpegPipeline JpegPipelineOf(const Pipeline& pipeline, const FileOptions& options) {
  return JpegPipeline(pipeline, {options.draft, options.max_pixels});
}
#else
// A build without libjpeg-turbo leaves every file to Pillow.
struct JpegPipelineOf {
  JpegPipelineOf(const Pipeline& /*pipeline*/, const FileOptions& /*options*/) {}
  Result<Size> ImageSize(ConstBuffer /*file*/) const { return LeftToPython(); }
  template <typename Choice>
  Status Run(ConstBuffer /*file*/, const Choice& /*choice*/, Buffer /*output*/,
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

// The size of a file's output, which for a key may depend on the file's own size.
template <typename Jpeg>
Result<Size> OutputSize(const Pipeline& /*pipeline*/, const Jpeg& /*jpeg*/, ConstBuffer /*file*/,
                        const Draw& draw) {
  return Size{draw.window.height, draw.window.width};
}

template <typename Jpeg>
Result<Size> OutputSize(const Pipeline& pipeline, const Jpeg& jpeg, ConstBuffer file,
                        const SampleKey& key) {
  if (const std::optional<Size> fixed = pipeline.FixedSize()) return *fixed;
  const Result<Size> image = jpeg.ImageSize(file);
  if (!image.ok()) return image.status();
  const Result<Draw> draw = pipeline.Sample(image->height, image->width, key);
  return draw.ok() ? OutputSize(pipeline, jpeg, file, *draw) : draw.status();
}

Status CheckSameSize(const Result<Size>& size, Size first) {
  if (!size.ok() || (size->height == first.height && size->width == first.width))
    return size.status();
  const auto text = [](Size of) {
    return "(" + std::to_string(of.height) + ", " + std::to_string(of.width) + ")";
  };
  const std::string message = "its output has the size " + text(*size) +
                              ", but must have that of image 0's, " + text(first);
  return {StatusCode::kInvalidArgument, message.c_str()};
}

}  // namespace

nb::object ExceptionOf(const Status& outcome) {
  if (outcome.code() == StatusCode::kUnsupported) return nb::none();
  const bool lacks_memory = outcome.code() == StatusCode::kOutOfMemory;
  return CallPython(lacks_memory ? PyExc_MemoryError : PyExc_ValueError,
                    nb::str(outcome.message()));
}

Files::Files(const Pipeline& pipeline, const FileOptions& options, const nb::list& entries)
    : pipeline_(pipeline), options_(options) {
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
    if (file.ok()) size = JpegPipelineOf(pipeline_, options_).ImageSize(*file);
    return Status();
  });
  return size;
}

template <typename Choice>
nb::list Files::Fill(const std::vector<Choice>& choices, Size size, Buffer output,
                     Executor* executor) const {
  const size_t count = entries_.size(), slot_bytes = output.bytes / count;
  const int workers = executor != nullptr && count > 1 ? executor->Concurrency() : 1;
  const auto jpeg = JpegPipelineOf(pipeline_, options_);
  const auto run = [&](size_t i) -> Status {
    try {
      Reader reader;
      const Result<ConstBuffer> file = std::visit(reader, entries_[i]);
      if (!file.ok()) return file.status();
      const Choice choice = choices.empty() ? Choice() : choices[i];
      const Status status = CheckSameSize(OutputSize(pipeline_, jpeg, *file, choice), size);
      const Buffer slot = {static_cast<std::byte*>(output.data) + i * slot_bytes, slot_bytes};
      return status.ok() ? jpeg.Run(*file, choice, slot, workers == 1 ? executor : nullptr)
                         : status;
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

template nb::list Files::Fill(const std::vector<SampleKey>&, Size, Buffer, Executor*) const;
template nb::list Files::Fill(const std::vector<Draw>&, Size, Buffer, Executor*) const;

}  // namespace fusenorm::python
