// The one loop that writes a pipeline's outputs, for any number of jobs.

#include <unordered_map>
#include <utility>
#include <vector>

#include "gil.h"
#include "job.h"
#include "module.h"

namespace fusenorm::python {
namespace {

// The outputs that one decoding of a file serves.
struct FileWork {
  Jpeg* jpeg;
  std::vector<internal::jpeg::Slot> slots;
  std::vector<std::pair<Job*, size_t>> images;  // whose slots they are
};

void FillFromFiles(const std::vector<Job*>& jobs, Executor* executor) {
  std::vector<FileWork> files;
  std::unordered_map<Jpeg*, size_t> places;
  for (Job* job : jobs) {
    for (size_t i = 0; i < job->images().size(); ++i) {
      Jpeg* jpeg = job->images()[i].jpeg.get();
      if (jpeg == nullptr) continue;
      const auto [place, is_new] = places.try_emplace(jpeg, files.size());
      FileWork& file = is_new ? files.emplace_back(FileWork{jpeg, {}, {}}) : files[place->second];
      file.slots.push_back(job->SlotOf(i));
      file.images.emplace_back(job, i);
    }
  }
  if constexpr (kHasJpeg) {
    RunEach(files.size(), executor,
            [&](size_t i, Executor* spare) { files[i].jpeg->file.Fill(files[i].slots, spare); });
  }
  for (const FileWork& file : files) {
    for (size_t i = 0; i < file.slots.size(); ++i)
      file.images[i].first->Fail(file.images[i].second, file.slots[i].status);
  }
}

// The library spreads each piece over the threads itself.
void FillFromMemory(const std::vector<Job*>& jobs, Executor* executor) {
  std::vector<Job::Piece> pieces;
  for (Job* job : jobs) job->AddPieces(executor != nullptr ? executor->Concurrency() : 1, pieces);
  RunEach(pieces.size(), nullptr,
          [&](size_t i, Executor* /*spare*/) { pieces[i].job->Fill(pieces[i], executor); });
}

// Gives each job's exception, or None. One that fails does not stop the others.
nb::list Fill(const nb::list& given, Executor* executor) {
  std::vector<Job*> jobs;
  for (nb::handle job : given) {
    jobs.push_back(&nb::cast<Job&>(job));
    if (!jobs.back()->is_aimed()) RaiseValueError("a job has no output");
  }
  FillFromMemory(jobs, executor);
  FillFromFiles(jobs, executor);
  nb::list errors;
  for (Job* job : jobs) {
    try {
      errors.append(job->Finish(executor));
    } catch (const nb::python_error& error) {  // Pillow's, from converting an image
      if (!error.matches(PyExc_Exception)) throw;
      errors.append(error.value());
    }
  }
  return errors;
}

}  // namespace

void BindJobs(nb::module_& module) {
  using Any = nb::handle;
  const auto any = nb::arg().none();
  nb::class_<Job>(module, "Job")
      .def(nb::init<Any, Any, Any, Any, Any, Any, Any>(), any, any, any, any, any, any, any)
      .def("shape", &Job::ShapeAt)
      .def("draw", &Job::DrawAt)
      .def("aim", &Job::Aim, any, any, any, any)
      .def("aim_at_patches", &Job::AimAtPatches);
  module.def("fill", &Fill, any, any);
}

}  // namespace fusenorm::python
