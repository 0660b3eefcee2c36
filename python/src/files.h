// Reads JPEG files and runs a pipeline on them, all without the GIL. Whatever else a batch holds is
// left to python/fusenorm/_files.py.

#ifndef FUSENORM_PYTHON_SRC_FILES_H_
#define FUSENORM_PYTHON_SRC_FILES_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "output.h"

namespace fusenorm::python {

#ifdef FUSENORM_HAS_JPEG
inline constexpr bool kHasJpeg = true;
#else
inline constexpr bool kHasJpeg = false;
#endif

struct FileOptions {
  bool draft = false;
  int64_t max_pixels = 0;
};

// For a file that was not run: what to raise, or None if Python is to try it.
nb::object ExceptionOf(const Status& outcome);

class Files {
 public:
  // An entry that is `bytes` is a file's contents, and one that is a `str` its path. The list must
  // outlive this, unchanged. Each has an orientation, which may be "exif".
  Files(const Pipeline& pipeline, const FileOptions& options, const nb::list& entries,
        const nb::list& orientations);

  // The first entry's, from its header and once it is upright. kUnsupported if it is not a JPEG.
  Result<Size> SizeOfFirst() const;

  // `choices` has a key or a draw for each entry, or is empty.
  //
  // Returns the places of the entries that were not run, in rising order, each with its
  // ExceptionOf. The list ends at the first bad file, after which more may be missing.
  template <typename Choice>
  nb::list Fill(const std::vector<Choice>& choices, const Output& output, Executor* executor) const;

 private:
  using Entry = std::variant<std::monostate, ConstBuffer, std::filesystem::path>;

  const Pipeline& pipeline_;
  FileOptions options_;
  std::vector<Entry> entries_;
  std::vector<std::optional<Orientation>> orientations_;  // unset for the file's own
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_FILES_H_
