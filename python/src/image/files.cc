#include "files.h"

#include <cstring>
#include <filesystem>
#include <fstream>
#include <new>
#include <vector>

#include "gil.h"
#include "image.h"
#include "module.h"

namespace fusenorm::python {
namespace {

// A file's contents or its path, and then what opening it gave.
struct Entry {
  ConstBuffer contents;
  std::filesystem::path path;
  std::shared_ptr<Jpeg> jpeg;
  Status status = {StatusCode::kUnsupported, ""};  // which leaves the file to Pillow
};

Entry ToEntry(nb::handle from) {
  Entry entry;
  if (nb::isinstance<nb::bytes>(from)) {
    const auto contents = nb::borrow<nb::bytes>(from);
    entry.contents = {contents.c_str(), contents.size()};
    return entry;
  }
  PyObject* encoded = PyUnicode_EncodeFSDefault(from.ptr());
  if (encoded == nullptr) throw nb::python_error();
  const auto name = nb::steal<nb::bytes>(encoded);
  if (std::strlen(name.c_str()) == name.size()) entry.path = std::filesystem::u8path(name.c_str());
  return entry;
}

// Empty unless the file is a JPEG. If it cannot be read, Python will try too, and say why.
ConstBuffer ReadJpeg(const std::filesystem::path& path, std::unique_ptr<char[]>& contents) {
  std::error_code error;
  const auto bytes = static_cast<std::streamsize>(std::filesystem::file_size(path, error));
  if (error) return {};
  std::ifstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path, std::ios::binary);
  // The first bytes are read apart, so that a video among the photos is never read whole.
  constexpr char kSignature[] = {'\xFF', '\xD8', '\xFF'};
  constexpr std::streamsize kFirst = sizeof kSignature;
  char first[kFirst];
  if (bytes < kFirst || !file.read(first, kFirst) || std::memcmp(first, kSignature, kFirst) != 0)
    return {};
  contents.reset(new char[static_cast<size_t>(bytes)]);
  std::memcpy(contents.get(), first, kFirst);
  if (!file.read(contents.get() + kFirst, bytes - kFirst)) return {};
  return {contents.get(), static_cast<size_t>(bytes)};
}

void Open(Entry& entry, int64_t max_pixels, bool must_be_intact) {
  if constexpr (kHasJpeg) {
    try {
      entry.jpeg = std::make_shared<Jpeg>();
      if (!entry.path.empty()) entry.contents = ReadJpeg(entry.path, entry.jpeg->contents);
    } catch (const std::bad_alloc&) {
      entry.status = {StatusCode::kOutOfMemory, "cannot allocate memory for the file's contents"};
      return;
    }
    if (entry.contents.bytes == 0) return;
    const Status status = entry.jpeg->file.Open(entry.contents, max_pixels);
    if (!status.ok() || !must_be_intact || entry.jpeg->file.IsIntact()) entry.status = status;
  }
}

nb::object OutcomeOf(const Entry& entry, nb::handle from) {
  if (entry.status.code() == StatusCode::kUnsupported) return nb::none();
  if (!entry.status.ok()) return ExceptionOf(entry.status.code(), entry.status.message());
  Image image(entry.jpeg->file.size(), PixelFormat::kRGB);
  image.jpeg = entry.jpeg;
  (nb::isinstance<nb::bytes>(from) ? image.owner : image.path) = nb::borrow(from);
  return nb::cast(std::move(image));
}

// Each of `files` is `bytes` or a path as a `str`. It gives an Image, an exception, or None if
// Pillow is to decode it.
nb::list OpenJpegs(const nb::list& files, int64_t max_pixels, bool must_be_intact,
                   Executor* executor) {
  std::vector<Entry> entries;
  entries.reserve(files.size());
  for (nb::handle file : files) entries.push_back(ToEntry(file));
  RunEach(entries.size(), executor,
          [&](size_t i, Executor* /*spare*/) { Open(entries[i], max_pixels, must_be_intact); });
  nb::list outcomes;
  for (size_t i = 0; i < entries.size(); ++i) outcomes.append(OutcomeOf(entries[i], files[i]));
  return outcomes;
}

}  // namespace

void BindFiles(nb::module_& module) { Define(module, "open_jpegs", &OpenJpegs); }

}  // namespace fusenorm::python
