// libjpeg's decompressor, tamed: it reads from memory, prints nothing, reports errors as a Status,
// and does not pad a file that is cut off.

#ifndef FUSENORM_JPEG_DECOMPRESSOR_H_
#define FUSENORM_JPEG_DECOMPRESSOR_H_

#include <csetjmp>
#include <cstdint>
#include <cstdio>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

#include "fusenorm/status.h"
#include "fusenorm/types.h"

#ifndef LIBJPEG_TURBO_VERSION
#error "fusenorm-jpeg needs libjpeg-turbo; this jpeglib.h is another library's"
#endif

namespace fusenorm::internal::jpeg {

class OrientationFinder;

class Decompressor {
 public:
  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor();

  // Comes before anything else. The finder, if there is one, gets the APP1 segments. If it has
  // succeeded, it may be called again with another file and finder, and then allocates nothing.
  Status ReadHeader(ConstBuffer file, OrientationFinder* finder = nullptr);

  // Every call to libjpeg must be made inside `calls`. libjpeg leaves it by longjmp on an error, so
  // it may hold no object that has a destructor.
  template <typename Calls>
  [[gnu::noinline]] Status Try(const Calls& calls) {
    if (setjmp(on_error_) != 0) return error_;
    calls();
    return {};
  }

  jpeg_decompress_struct& state() { return state_; }
  const jpeg_decompress_struct& state() const { return state_; }
  // Whether the error was that libjpeg needed bytes past the file's end.
  bool ran_out() const { return ran_out_; }
  bool is_lossless() const { return is_lossless_; }

  static Status CutOff();

 private:
  [[noreturn]] static void OnError(j_common_ptr state);
  [[noreturn]] static boolean OnRunningOut(j_decompress_ptr state);
  static void OnMessage(j_common_ptr state, int level);
  static boolean OnApp1(j_decompress_ptr state);
  static void* Allocate(j_common_ptr state, int pool, size_t bytes);
  static void Skip(j_decompress_ptr state, long bytes);

  jpeg_decompress_struct state_ = {};
  jpeg_error_mgr errors_ = {};
  jpeg_source_mgr source_ = {};
  std::jmp_buf on_error_;
  Status error_;
  OrientationFinder* finder_ = nullptr;
  bool ran_out_ = false;
  bool is_lossless_ = false;

  // libjpeg's small objects come from here until it is full. A header's all fit.
  static constexpr size_t kAlignment = 32;
  size_t used_bytes_ = 0;
  void* (*allocate_from_heap_)(j_common_ptr, int, size_t) = nullptr;
  alignas(kAlignment) uint8_t memory_[4096];
};

}  // namespace fusenorm::internal::jpeg

#endif  // FUSENORM_JPEG_DECOMPRESSOR_H_
