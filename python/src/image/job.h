// A pipeline's work on some images, in three stages: making a Job makes the draws, Aim says where
// the outputs go, and the module's `fill` writes them. So Python can allocate once it knows the
// sizes, and jobs on one file can share its decoding.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_JOB_H_
#define FUSENORM_PYTHON_SRC_IMAGE_JOB_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "draw.h"
#include "files.h"
#include "output.h"
#include "pipeline.h"

namespace fusenorm::python {

class Job {
 public:
  // `images` is a list, or one array with a batch axis. `indices`, `views` and `draws` are None or
  // have an entry for each. Errors number the images from `first`, unless that is None.
  Job(nb::handle pipeline, nb::handle images, nb::handle indices, nb::handle epoch,
      nb::handle views, nb::handle draws, nb::handle first);

  // Of one image's output. A job without images has one for image 0 too.
  nb::tuple ShapeAt(size_t i) const;
  nb::tuple DrawAt(size_t i) const { return FieldsOf(draws_.at(i)); }

  // `out` must have this shape. With a `place`, it is a batch, and the job fills it from there on.
  // With a `mask`, the outputs may be smaller than its tensors.
  void Aim(nb::handle out, nb::handle shape, nb::handle place, nb::handle mask);
  // The images are the frames of a clip, or a single one. They go `offset` bytes into `out`.
  void AimAtPatches(nb::handle out, size_t offset, int64_t side, int64_t merge, int64_t frames);

  // The rest serves `fill`. A piece is some images in memory that one call of the library takes.
  struct Piece {
    Job* job;
    size_t begin, end;
  };
  void AddPieces(int threads, std::vector<Piece>& pieces);
  // These two need no GIL.
  void Fill(const Piece& piece, Executor* executor);
  void Fail(size_t i, const Status& status);
  internal::jpeg::Slot SlotOf(size_t i) const;
  // Does the images that need the GIL, and gives the first bad image's exception, or None.
  nb::object Finish(Executor* executor);

  const std::vector<Image>& images() const { return images_; }
  bool is_aimed() const { return pipeline_ != nullptr; }

 private:
  Shape ShapeOf(size_t i, Size least = {}) const;
  std::string Named(size_t i, const std::string& message) const;
  // Where the images from `begin` on that the library can take in one call end.
  size_t EndOfPiece(size_t begin, int threads) const;
  void FailInPiece(size_t begin, const Status& status);
  std::string Failure() const;
  void CheckImages();

  nb::object owner_;
  const BoundPipeline* bound_;
  std::optional<size_t> first_;
  std::vector<Image> images_;
  std::vector<Source> sources_;
  std::vector<Draw> draws_;
  std::optional<Image> example_;  // for the size and format of an empty array's images

  const Pipeline* pipeline_ = nullptr;
  nb::object out_owners_[2];
  OutputView view_ = Buffer();            // of the job's own slots, or of `staging_`
  std::unique_ptr<std::byte[]> staging_;  // for an output that overlaps an image
  void* destination_ = nullptr;           // of what is staged
  size_t failed_image_ = SIZE_MAX;
  Status failure_;
  bool blames_image_ = true;  // and not the call as a whole
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_JOB_H_
