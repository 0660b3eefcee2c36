#include "jpeg/header.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <new>

#include "dispatch/runtime/errors.h"
#include "jpeg/baseline.h"
#include "jpeg/decompressor.h"
#include "jpeg/orientation.h"

namespace fusenorm::internal::jpeg {
namespace {

// Decompressors that have read a header and wait for the next, since making one allocates.
class Spares {
 public:
  ~Spares() {
    for (std::atomic<Decompressor*>& place : places_) delete place.exchange(nullptr);
  }

  // Null if there is no memory.
  std::unique_ptr<Decompressor> Take() {
    for (std::atomic<Decompressor*>& place : places_) {
      Decompressor* const spare = place == nullptr ? nullptr : place.exchange(nullptr);
      if (spare != nullptr) return std::unique_ptr<Decompressor>(spare);
    }
    return std::unique_ptr<Decompressor>(new (std::nothrow) Decompressor);
  }

  void Keep(std::unique_ptr<Decompressor> spare) {
    for (std::atomic<Decompressor*>& place : places_) {
      if (spare && place == nullptr) spare.reset(place.exchange(spare.release()));
    }
  }

 private:
  std::atomic<Decompressor*> places_[64];
};

Spares spares;

// Why libjpeg cannot give a part of this image in RGB, or null if it can.
const char* Obstacle(const Decompressor& jpeg) {
  const jpeg_decompress_struct& state = jpeg.state();
  if (jpeg.is_lossless()) return "it is lossless";
#ifndef D_ARITH_CODING_SUPPORTED
  if (state.arith_code) return "it has arithmetic coding";
#endif
  if (state.jpeg_color_space == JCS_UNKNOWN) return "it has neither 1, 3 nor 4 channels";
  const auto divides = [&](const jpeg_component_info& channel) {
    return state.max_h_samp_factor % channel.h_samp_factor == 0 &&
           state.max_v_samp_factor % channel.v_samp_factor == 0;
  };
  if (!std::all_of(state.comp_info, state.comp_info + state.num_components, divides))
    return "a channel is subsampled by a fraction";
  return nullptr;
}

}  // namespace

Status ReadHeader(ConstBuffer file, Header& header) {
  std::unique_ptr<Decompressor> jpeg = spares.Take();
  if (!jpeg) return OutOfMemory("cannot allocate the JPEG decoder's memory");
  OrientationFinder finder(file);
  const Status status = jpeg->ReadHeader(file, &finder);
  const jpeg_decompress_struct& state = jpeg->state();
  // Versions of libjpeg differ in whether they have refused such a file by now.
  header.is_too_deep = state.data_precision == 12 || state.data_precision == 16;
  if (header.is_too_deep)
    return Invalid("the JPEG has %d bits a sample; expected 8", state.data_precision);
  if (!status.ok()) return status;
  if (const char* obstacle = Obstacle(*jpeg))
    return Unsupported("this kind of JPEG cannot be decoded: %s", obstacle);

  const Result<Orientation> orientation = finder.Find();
  if (!orientation.ok()) return orientation.status();
  header.size = {state.image_height, state.image_width};
  header.orientation = *orientation;
  header.is_grey = state.jpeg_color_space == JCS_GRAYSCALE;
  header.baseline = BaselineFrameOf(state);
  header.data = {state.src->next_input_byte, state.src->bytes_in_buffer};
  spares.Keep(std::move(jpeg));
  return {};
}

}  // namespace fusenorm::internal::jpeg
