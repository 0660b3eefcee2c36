#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "array.h"
#include "gil.h"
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

const char* DTypeName(DType type) { return NameOf(ElementOf(type)); }

const char* StoresName(Stores stores) {
  switch (stores) {
    case Stores::kAuto:
      return "auto";
    case Stores::kStreaming:
      return "streaming";
    case Stores::kCached:
      return "cached";
  }
  return nullptr;
}

NormalizeOptions ToOptions(const nb::dict& from) {
  NormalizeOptions options;
  options.normalization = ToNormalization(from);
  options.dtype = ToEnum(from["dtype"], "dtype", DTypeName);
  options.layout = ToLayout(from["layout"]);
  options.bgr_output = ToBool(from["bgr_output"], "bgr_output");
  options.stores = ToEnum(from["stores"], "stores", StoresName);
  return options;
}

Pipeline Create(const nb::list& kinds_and_steps, NormalizeOptions options) {
  std::vector<Step> steps;
  for (nb::handle pair : kinds_and_steps) steps.push_back(ToStep(pair[0], pair[1]));
  const Result<Pipeline> pipeline = Pipeline::Create(steps, options);
  if (pipeline.ok()) return *pipeline;
  // If other units are the cure, the library's message names the C++ way to ask for them.
  const auto [mean, stddev] = options.normalization;
  options.normalization = Normalization::FromPixelUnits(mean, stddev);
  if (Pipeline::Create(steps, options).ok()) {
    RaiseValueError(std::string(pipeline.status().message()) + " (in Python, pixel_units=True)");
  }
  return Unwrap(pipeline);
}

PixelOptions ToPixelOptions(const nb::dict& from, const Pipeline& pipeline, DType dtype) {
  PixelOptions options;
  options.is_channels_first =
      ToChoice<std::optional<bool>>(from["input_layout"], "input_layout",
                                    {{"auto", std::nullopt}, {"nchw", true}, {"nhwc", false}});
  options.is_bgr = ToBool(from["bgr_input"], "bgr_input");
  options.ignores_alpha = pipeline.OutputChannels(PixelFormat::kRGBA) == 3;
  options.keeps_alpha = pipeline.OutputChannels(PixelFormat::kRGBA) == 4;
  // Either way, True comes out as 1 before any mean and std.
  options.true_level = dtype == DType::kU8 ? 1 : 255;
  return options;
}

// The images of a batch, from a list of arrays or from one array with a batch axis.
class Batch {
 public:
  Batch(nb::handle from, const PixelOptions& options) : is_list_(nb::isinstance<nb::list>(from)) {
    if (is_list_) {
      for (nb::handle image : from) {
        images_.emplace_back(arrays_.emplace_back(image, "image"), false, options);
      }
    } else {
      images_.emplace_back(arrays_.emplace_back(from, "images"), true, options);
    }
  }

  size_t size() const { return is_list_ ? images_.size() : arrays_[0].axes[0].size; }

  // Null for an empty list. An empty array still has a size and a format of image.
  const Pixels* first() const { return images_.empty() ? nullptr : images_.data(); }

  Pixels operator[](size_t i) const {
    if (is_list_) return images_[i];
    return images_[0].Advanced(static_cast<int64_t>(i) * arrays_[0].axes[0].stride);
  }

 private:
  bool is_list_;
  std::vector<Array> arrays_;
  std::vector<Pixels> images_;
};

// A Pipeline with what the Python class adds to it: a seed, and the shapes of arrays.
class BoundPipeline {
 public:
  BoundPipeline(const nb::list& steps, const nb::dict& options)
      : options_(ToOptions(options)),
        pipeline_(Create(steps, options_)),
        pixel_options_(ToPixelOptions(options, pipeline_, options_.dtype)),
        seed_(ToUnsigned(options["seed"], "seed")) {}

  bool IsRandom() const { return pipeline_.IsRandom(); }

  int OutputChannels(nb::handle channels) const {
    const int64_t count = ToInteger(channels, "channels");
    if (count < 1 || count > 4) RaiseValueError(Mismatch("channels", channels, "from 1 to 4"));
    return pipeline_.OutputChannels(FormatOf(count));
  }

  nb::tuple OutputShape(nb::handle height, nb::handle width, nb::handle channels) const {
    std::optional<Size> size = pipeline_.FixedSize();
    if (!height.is_none() || !width.is_none()) {
      size = Unwrap(pipeline_.OutputSize(ToInteger(height, "height"), ToInteger(width, "width")));
    }
    if (!size) RaiseValueError("the output's size depends on the image's; pass height and width");
    return ToPython(ShapeOf(*size, OutputChannels(channels)));
  }

  nb::tuple Sample(nb::handle height, nb::handle width, nb::handle index, nb::handle epoch) const {
    return FieldsOf(Unwrap(pipeline_.Sample(ToInteger(height, "height"), ToInteger(width, "width"),
                                            KeyOf(index, epoch))));
  }

  // Raises unless the image's type and shape are those of pixels.
  void CheckImage(nb::handle image) const {
    const Size size = Pixels(Array(image, "image"), false, pixel_options_).size();
    // Not this pipeline, whose steps might refuse a size that a given draw allows.
    static const Pipeline without_steps = Unwrap(Pipeline::Create({}));
    Check(without_steps.OutputSize(size.height, size.width).status());
  }

  nb::object Run(nb::handle image, nb::handle index, nb::handle epoch, nb::handle given_draw,
                 nb::handle out, nb::handle allocate, Executor* executor) const {
    const Array array(image, "image");
    const Pixels pixels(array, false, pixel_options_);
    const Size source = pixels.size();
    const Draw draw =
        given_draw.is_none()
            ? Unwrap(pipeline_.Sample(source.height, source.width, KeyOf(index, epoch)))
            : ToDraw(given_draw);
    const Shape shape = ShapeOf(SizeOf(draw), pipeline_.OutputChannels(pixels.format()));
    return Write(out, allocate, shape, [&](Buffer output) {
      const ImageView view = pixels.View(output);
      const bool needs_copy = pixels.NeedsCopy();
      if (needs_copy) Check(pipeline_.CheckBatch({&view, 1}, Span(&draw, 1), output));
      RunWithoutGil([&] {
        Copies copies;
        return pipeline_.Run(needs_copy ? pixels.Copy(copies) : view, draw, output, executor);
      });
    });
  }

  // `indices` and `given_draws` are lists or None.
  nb::object RunBatch(nb::handle images, nb::handle indices, nb::handle epoch,
                      nb::handle given_draws, nb::handle out, nb::handle allocate,
                      Executor* executor) const {
    const Batch batch(images, pixel_options_);
    std::vector<SampleKey> keys;
    std::vector<Draw> draws;
    if (!given_draws.is_none()) {
      RequireOneEach("draws", nb::len(given_draws), batch.size());
      for (nb::handle draw : given_draws) draws.push_back(ToDraw(draw));
    } else if (!indices.is_none()) {
      RequireOneEach("indices", nb::len(indices), batch.size());
      for (nb::handle index : indices) keys.push_back(KeyOf(index, epoch));
    }
    const Size size = draws.empty() ? SizeOf(batch) : SizeOf(draws[0]);
    const PixelFormat format = batch.first() ? batch.first()->format() : PixelFormat::kRGB;
    Shape shape = ShapeOf(size, pipeline_.OutputChannels(format));
    shape.insert(shape.begin(), static_cast<int64_t>(batch.size()));
    return Write(out, allocate, shape, [&](Buffer output) {
      if (draws.empty()) return Fill(batch, keys, size, output, executor);
      return Fill(batch, draws, size, output, executor);
    });
  }

 private:
  // Source and output pixels that one thread gets through in a few hundredths of a second.
  static constexpr int64_t kPixelsInPiece = int64_t{1} << 26;

  // Python stops reading an iterator at one entry too many, so a surplus has no count.
  static void RequireOneEach(const char* name, size_t given, size_t images) {
    if (given == images) return;
    RaiseValueError(
        std::string(name) + " has " + (given > images ? "too many" : std::to_string(given)) +
        " entries, but must have one for each of the " + std::to_string(images) + " images");
  }

  SampleKey KeyOf(nb::handle index, nb::handle epoch) const {
    return {seed_, ToUnsigned(epoch, "epoch"), index.is_none() ? 0 : ToUnsigned(index, "index")};
  }

  Size SizeOf(const Draw& draw) const {
    const Size size{draw.window.height, draw.window.width};
    if (pipeline_.OutputBytes(draw) != 0) return size;
    RaiseValueError("draw.window has the size " + ToString(Shape{size.height, size.width}) +
                    ", which is empty or too large for an output");
  }

  Size SizeOf(const Batch& batch) const {
    if (batch.first() == nullptr) return pipeline_.FixedSize().value_or(Size{});
    const Size source = batch.first()->size();
    return Unwrap(pipeline_.OutputSize(source.height, source.width));
  }

  Shape ShapeOf(const Size& size, int64_t channels) const {
    switch (options_.layout) {
      case Layout::kNCHW:
        return {channels, size.height, size.width};
      case Layout::kNHWC:
        return {size.height, size.width, channels};
      case Layout::kNC4HW4:
        return {1, size.height, size.width, 4};
    }
    return {};
  }

  // Checks `out`, or makes an array if it is None, and calls `fill` with its memory.
  template <typename Call>
  nb::object Write(nb::handle out, nb::handle allocate, const Shape& shape,
                   const Call& fill) const {
    nb::object target = OutputFrom(out, allocate, shape);
    const Array array(target, "out", Use::kWrite);
    array.RequireElement(ElementOf(options_.dtype));
    array.RequireShape(shape);
    if (!array.IsContiguous()) {
      RaiseValueError(
          "out must be contiguous; to fill a channels-last tensor, use layout=\"nhwc\" and pass "
          "tensor.movedim(-3, -1)");
    }
    fill(array.Destination());
    return target;
  }

  // Checks the whole batch, makes its copies, and only then writes, since the output may overlap an
  // array that is copied. `choices` has a key or a draw for each image, or is empty.
  template <typename Choice>
  void Fill(const Batch& batch, const std::vector<Choice>& choices, Size size, Buffer output,
            Executor* executor) const {
    const size_t count = batch.size();
    std::vector<ImageView> views(count);
    bool needs_copies = false;
    for (size_t i = 0; i < count; ++i) {
      views[i] = batch[i].View(output);
      needs_copies = needs_copies || batch[i].NeedsCopy();
    }
    const int64_t budget = kPixelsInPiece * (executor ? executor->Concurrency() : 1);
    const auto end_of_piece = [&](size_t i) {
      for (int64_t pixels = 0; i < count && pixels < budget; ++i) {
        pixels += views[i].height * views[i].width + size.height * size.width;
      }
      return i;
    };
    // A batch that runs whole and in place is checked by the call that runs it.
    if (needs_copies || end_of_piece(0) < count) {
      RunWithoutGil([&] { return pipeline_.CheckBatch(views, choices, output); });
    }

    Copies copies;
    RunInPieces(needs_copies ? count : 0, [&](size_t& done) {
      if (batch[done].NeedsCopy()) views[done] = batch[done].Copy(copies);
      ++done;
      return Status();
    });
    RunInPieces(count, [&](size_t& done) {
      const size_t begin = std::exchange(done, end_of_piece(done));
      const size_t length = done - begin;
      const size_t image_bytes = output.bytes / count;
      return pipeline_.RunBatch(
          {&views[begin], length},
          choices.empty() ? Span<const Choice>() : Span<const Choice>(&choices[begin], length),
          {static_cast<std::byte*>(output.data) + begin * image_bytes, length * image_bytes},
          executor);
    });
  }

  NormalizeOptions options_;
  Pipeline pipeline_;
  PixelOptions pixel_options_;
  uint64_t seed_;
};

// Maps (x, y) pairs of float64 in place.
void MapPoints(nb::handle given_draw, nb::handle points, bool to_output) {
  const Draw draw = ToDraw(given_draw);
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
  type.def_prop_ro("is_random", &BoundPipeline::IsRandom);
  Define(type, "output_channels", &BoundPipeline::OutputChannels);
  Define(type, "check_image", &BoundPipeline::CheckImage);
  Define(type, "output_shape", &BoundPipeline::OutputShape);
  Define(type, "sample", &BoundPipeline::Sample);
  Define(type, "run", &BoundPipeline::Run);
  Define(type, "run_batch", &BoundPipeline::RunBatch);
  module.def("map_points", &MapPoints);
}

}  // namespace fusenorm::python
