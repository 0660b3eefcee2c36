// A Pipeline with what the Python class adds to it: a seed, and how it reads arrays and files.

#ifndef FUSENORM_PYTHON_SRC_IMAGE_PIPELINE_H_
#define FUSENORM_PYTHON_SRC_IMAGE_PIPELINE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "image.h"

namespace fusenorm::python {

// `kind` is the name of the package's class that `object` is an instance of.
Step ToStep(const std::string& kind, nb::handle object);

struct BoundPipeline {
  BoundPipeline(const nb::list& kinds_and_steps, const nb::dict& given);

  SampleKey KeyOf(nb::handle index, nb::handle epoch, nb::handle view) const;
  // The pipeline that fills a part of a batch of this size. It needs the GIL.
  const Pipeline& ForBatch(size_t bytes) const;

  int OutputChannels(nb::handle channels) const;
  nb::tuple OutputShape(nb::handle height, nb::handle width, nb::handle channels) const;
  Image Turned(nb::handle given, nb::handle orientation, nb::handle path) const;

  NormalizeOptions options;
  std::vector<Step> steps;
  Pipeline pipeline;
  PixelOptions pixel_options;
  bool draft;
  uint64_t seed;
  mutable std::optional<Pipeline> streaming;  // made when ForBatch first needs it
};

}  // namespace fusenorm::python

#endif  // FUSENORM_PYTHON_SRC_IMAGE_PIPELINE_H_
