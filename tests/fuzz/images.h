// Arbitrary images of each kind of view, for the image fuzzer.

#ifndef FUSENORM_TESTS_FUZZ_IMAGES_H_
#define FUSENORM_TESTS_FUZZ_IMAGES_H_

#include <deque>
#include <map>
#include <variant>
#include <vector>

#include "tests/fuzz/fuzz.h"
#include "tests/image/definition.h"

namespace fusenorm::fuzz {

inline constexpr int64_t kMostSide = 1 << 20;

// Owns the pixels. The library cannot always know their extent, so a view is either true to its
// memory or invalid in itself. Larger images are legal, but slow, so they are cut down.
class Images {
 public:
  void AddImageView(Input& in, Size size, PixelFormat format);
  void AddAnyView(Input& in, Size size, PixelFormat format);

  size_t count() const { return sizes_.size(); }
  // Once it is upright.
  Size size(size_t index) const;
  PixelFormat format(size_t index) const;
  // Only for a view that the library has accepted.
  test::Picture picture(size_t index) const;

  std::vector<Source> sources() const;
  // Those that are ImageViews, and need no turning.
  std::vector<ImageView> image_views() const;

 private:
  Orientation OrientationOf(size_t index) const;
  uint8_t* RandomBytes(Input& in, int64_t bytes);
  Plane AnyPlane(Input& in, Size size);
  YuvView AnyFrame(Input& in, Size size);
  void AddUnturnedView(Input& in, Size size, PixelFormat format);
  RowsView AnyRows(Input& in, Size size, PixelFormat format);

  std::deque<Block> blocks_;
  std::deque<std::vector<const uint8_t*>> row_lists_;
  std::vector<std::variant<ImageView, PlanarView, RowsView, YuvView>> views_;
  std::map<size_t, Orientation> orientations_;  // of those that are turned
  std::vector<Size> sizes_;
};

}  // namespace fusenorm::fuzz

#endif  // FUSENORM_TESTS_FUZZ_IMAGES_H_
