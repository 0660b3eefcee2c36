#include <optional>
#include <string>
#include <vector>

#include "array.h"
#include "image.h"
#include "module.h"
#include "steps.h"

namespace fusenorm::python {
namespace {

Normalization ToNormalization(const nb::dict& options) {
  if (!nb::handle(options["mean"]).is_none()) {
    const std::vector<float> mean = ToVector<float>(options["mean"], "mean", ToDouble);
    const std::vector<float> stddev = ToVector<float>(options["std"], "std", ToDouble);
    if (!ToBool(options["pixel_units"], "pixel_units")) return {mean, stddev};
    return Normalization::FromPixelUnits(mean, stddev);
  }
  if (nb::handle(options["normalization"]).is_none()) return Normalization::None();
  return ToChoice<Normalization>(options["normalization"], "normalization",
                                 {{"imagenet", Normalization::ImageNet()},
                                  {"cifar", Normalization::Cifar()},
                                  {"mnist", Normalization::Mnist()},
                                  {"mlperf", Normalization::MlPerf()}});
}

NormalizeOptions ToOptions(const nb::dict& from) {
  NormalizeOptions options;
  options.normalization = ToNormalization(from);
  options.dtype = ToChoice<DType>(from["dtype"], "dtype",
                                  {{"float32", DType::kF32},
                                   {"float16", DType::kF16},
                                   {"bfloat16", DType::kBF16},
                                   {"uint8", DType::kU8}});
  options.layout = ToLayout(from["layout"]);
  options.bgr_output = ToBool(from["bgr_output"], "bgr_output");
  options.stores = ToChoice<Stores>(
      from["stores"], "stores",
      {{"auto", Stores::kAuto}, {"streaming", Stores::kStreaming}, {"cached", Stores::kCached}});
  return options;
}

Pipeline Create(const nb::list& steps, const NormalizeOptions& options) {
  std::vector<Step> converted;
  for (nb::handle pair : steps) converted.push_back(ToStep(pair[0], pair[1]));
  return Unwrap(Pipeline::Create(converted, options));
}

// The images of a batch, from a list of arrays or from one array with a batch axis.
struct Batch {
  explicit Batch(nb::handle from) {
    if (nb::isinstance<nb::list>(from)) {
      for (nb::handle image : from) images.emplace_back(arrays.emplace_back(image, "image"), 0);
      if (!images.empty()) first = images[0];
      return;
    }
    const Array& array = arrays.emplace_back(from, "images");
    first.emplace(array, 1);
    images.assign(array.axes[0].size, *first);
    for (size_t i = 0; i < images.size(); ++i) {
      images[i].data += static_cast<int64_t>(i) * array.axes[0].stride;
    }
  }

  std::vector<Array> arrays;
  std::vector<Pixels> images;
  std::optional<Pixels> first;  // an empty array still has a size of image
};

// A Pipeline with what the Python class adds to it: a seed, and the shapes of arrays.
class BoundPipeline {
 public:
  BoundPipeline(const nb::list& steps, const nb::dict& options)
      : options_(ToOptions(options)),
        pipeline_(Create(steps, options_)),
        seed_(ToUnsigned(options["seed"], "seed")),
        bgr_input_(ToBool(options["bgr_input"], "bgr_input")) {}

  bool IgnoresAlpha() const {
    return options_.dtype != DType::kU8 && options_.normalization.mean.size() == 3;
  }

  bool KeepsAlpha() const {
    return options_.dtype == DType::kU8 || options_.normalization.mean.size() == 4;
  }

  nb::tuple OutputShape(nb::handle height, nb::handle width, nb::handle channels) const {
    std::optional<Size> size = pipeline_.FixedSize();
    if (!height.is_none() || !width.is_none()) {
      size = Unwrap(pipeline_.OutputSize(ToInteger(height, "height"), ToInteger(width, "width")));
    }
    if (!size) RaiseValueError("the output's size depends on the image's; pass height and width");
    const int64_t count = ToInteger(channels, "channels");
    if (!IsChannelCount(count)) RaiseValueError(Mismatch("channels", channels, "1, 3 or 4"));
    return ToPython(ShapeOf(*size, count));
  }

  nb::tuple Sample(nb::handle height, nb::handle width, nb::handle index, nb::handle epoch) const {
    return FieldsOf(Unwrap(pipeline_.Sample(ToInteger(height, "height"), ToInteger(width, "width"),
                                            KeyOf(index, epoch))));
  }

  nb::object Run(nb::handle image, nb::handle index, nb::handle epoch, nb::handle given_draw,
                 nb::handle out, nb::handle allocate, Executor* executor) const {
    const Array array(image, "image");
    const Pixels pixels(array, 0);
    const Draw draw =
        given_draw.is_none()
            ? Unwrap(pipeline_.Sample(pixels.rows.size, pixels.columns.size, KeyOf(index, epoch)))
            : ToDraw(given_draw);
    return Write(out, allocate, ShapeOf(SizeOf(draw), pixels.channels.size), [&](Buffer output) {
      Copies copies;
      return pipeline_.Run(View(pixels, copies), draw, output, executor);
    });
  }

  nb::object RunBatch(nb::handle images, nb::handle indices, nb::handle epoch,
                      nb::handle given_draws, nb::handle out, nb::handle allocate,
                      Executor* executor) const {
    const Batch batch(images);
    const size_t count = batch.images.size();
    std::vector<SampleKey> keys;
    std::vector<Draw> draws;
    if (!given_draws.is_none()) {
      for (nb::handle draw : given_draws) draws.push_back(ToDraw(draw));
      RequireOneEach("draws", draws.size(), count);
    } else if (!indices.is_none()) {
      for (nb::handle index : indices) keys.push_back(KeyOf(index, epoch));
      RequireOneEach("indices", keys.size(), count);
    }
    Shape shape = ShapeOf(draws.empty() ? SizeOf(batch) : SizeOf(draws[0]),
                          batch.first ? batch.first->channels.size : 3);
    shape.insert(shape.begin(), static_cast<int64_t>(count));
    return Write(out, allocate, shape, [&](Buffer output) {
      Copies copies;
      std::vector<ImageView> views;
      views.reserve(count);
      for (const Pixels& pixels : batch.images) views.push_back(View(pixels, copies));
      return draws.empty() ? pipeline_.RunBatch(views, keys, output, executor)
                           : pipeline_.RunBatch(views, draws, output, executor);
    });
  }

 private:
  static void RequireOneEach(const char* name, size_t given, size_t images) {
    if (given == images) return;
    RaiseValueError(std::string(name) + " has " + std::to_string(given) +
                    " entries, but must have one for each of the " + std::to_string(images) +
                    " images");
  }

  SampleKey KeyOf(nb::handle index, nb::handle epoch) const {
    return {seed_, ToUnsigned(epoch, "epoch"), index.is_none() ? 0 : ToUnsigned(index, "index")};
  }

  static Size SizeOf(const Draw& draw) {
    const Size size{draw.window.height, draw.window.width};
    if (!IsSide(size.height) || !IsSide(size.width)) {
      RaiseValueError("draw.window has the size " + ToString({size.height, size.width}) +
                      ", but each side must be from 1 to " + std::to_string(kMaxSide));
    }
    return size;
  }

  Size SizeOf(const Batch& batch) const {
    if (!batch.first) return pipeline_.FixedSize().value_or(Size{});
    return Unwrap(pipeline_.OutputSize(batch.first->rows.size, batch.first->columns.size));
  }

  Shape ShapeOf(const Size& size, int64_t input_channels) const {
    const int64_t channels = options_.dtype == DType::kU8
                                 ? input_channels
                                 : static_cast<int64_t>(options_.normalization.mean.size());
    if (options_.layout == Layout::kNCHW) return {channels, size.height, size.width};
    if (options_.layout == Layout::kNHWC) return {size.height, size.width, channels};
    return {1, size.height, size.width, 4};
  }

  ImageView View(const Pixels& pixels, Copies& copies) const {
    return pixels.View(bgr_input_, IgnoresAlpha(), copies);
  }

  template <typename Call>
  nb::object Write(nb::handle out, nb::handle allocate, const Shape& shape,
                   const Call& call) const {
    nb::object target = OutputFrom(out, allocate, shape);
    const Array array(target, "out", Use::kWrite);
    array.RequireElement(ElementOf(options_.dtype));
    array.RequireShape(shape);
    if (!array.IsContiguous()) {
      RaiseValueError(
          "out must be contiguous; to fill a channels-last tensor, use layout=\"nhwc\" and pass "
          "tensor.movedim(-3, -1)");
    }
    const Buffer output = array.Destination();
    RunWithoutGil([&] { return call(output); });
    return target;
  }

  NormalizeOptions options_;
  Pipeline pipeline_;
  uint64_t seed_;
  bool bgr_input_;
};

// Maps (x, y) pairs of float64 in place.
void MapPoints(nb::handle fields, nb::handle points, bool to_output) {
  const Draw draw = ToDraw(fields);
  const Array array(points, "points");
  array.RequireElement(Element::kF64);
  const Buffer buffer = array.Destination();
  for (Point& point : Span(static_cast<Point*>(buffer.data), buffer.bytes / sizeof(Point))) {
    point = to_output ? draw.ToOutput(point) : draw.ToSource(point);
  }
}

}  // namespace

void BindPipeline(nb::module_& module) {
  nb::class_<BoundPipeline> type(module, "Pipeline");
  type.def(nb::init<const nb::list&, const nb::dict&>());
  type.def_prop_ro("ignores_alpha", &BoundPipeline::IgnoresAlpha);
  type.def_prop_ro("keeps_alpha", &BoundPipeline::KeepsAlpha);
  Define(type, "output_shape", &BoundPipeline::OutputShape);
  Define(type, "sample", &BoundPipeline::Sample);
  Define(type, "run", &BoundPipeline::Run);
  Define(type, "run_batch", &BoundPipeline::RunBatch);
  module.def("map_points", &MapPoints);
}

}  // namespace fusenorm::python
