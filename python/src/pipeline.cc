#include <optional>
#include <string>
#include <vector>

#include "array.h"
#include "draw.h"
#include "files.h"
#include "fill.h"
#include "gil.h"
#include "image.h"
#include "module.h"
#include "output.h"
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

Quantization ToQuantization(nb::handle value) {
  constexpr const char* kExpected = "(scale, zero_point)";
  const nb::tuple items = ToTuple(value, "quantize", kExpected);
  if (items.size() != 2) RaiseValueError(Mismatch("quantize", value, kExpected));
  return {static_cast<float>(ToDouble(items[0], "the scale in quantize")),
          ToInt(items[1], "the zero point in quantize")};
}

NormalizeOptions ToOptions(const nb::dict& from) {
  NormalizeOptions options;
  options.normalization = ToNormalization(from);
  options.dtype = ToEnum(from["dtype"], "dtype", DTypeName);
  options.layout = ToLayout(from["layout"]);
  options.bgr_output = ToBool(from["bgr_output"], "bgr_output");
  options.stores = ToEnum(from["stores"], "stores", StoresName);
  if (const nb::object pillow = from["pillow"]; !pillow.is_none()) {
    // The library knows the versions, and refuses the rest.
    const int64_t version = ToInteger(pillow, "pillow");
    options.pillow = static_cast<int>(version);
    if (options.pillow != version) RaiseValueError(Mismatch("pillow", pillow, "a major version"));
  }
  if (const nb::object fill = from["fill"]; !fill.is_none()) options.fill = ToFill(fill, "fill");
  if (const nb::object background = from["background"]; !background.is_none())
    options.background = ToFill(background, "background");
  if (const nb::object quantize = from["quantize"]; !quantize.is_none())
    options.quantization = ToQuantization(quantize);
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

PixelOptions ToPixelOptions(const nb::dict& from, const Pipeline& pipeline,
                            const NormalizeOptions& output) {
  PixelOptions options;
  options.is_channels_first =
      ToChoice<std::optional<bool>>(from["input_layout"], "input_layout",
                                    {{"auto", std::nullopt}, {"nchw", true}, {"nhwc", false}});
  options.is_bgr = ToBool(from["bgr_input"], "bgr_input");
  const int channels = pipeline.OutputChannels(PixelFormat::kRGBA);
  options.reads_alpha = channels == 4 || (channels == 3 && !output.background.empty());
  // Either way, True comes out as 1 before any mean and std.
  options.true_level = output.dtype == DType::kU8 && !output.quantization ? 1 : 255;
  return options;
}

FileOptions ToFileOptions(const nb::dict& from) {
  const int64_t max_pixels = ToInteger(from["max_pixels"], "max_pixels");
  if (max_pixels < 1) RaiseValueError(Mismatch("max_pixels", from["max_pixels"], "1 or more"));
  return {ToBool(from["draft"], "draft"), max_pixels};
}

// One list has an entry for each image of a batch, or both are empty.
struct Choices {
  std::vector<SampleKey> keys;
  std::vector<Draw> draws;
};

// A Pipeline with what the Python class adds to it: a seed, and the shapes of arrays.
class BoundPipeline {
 public:
  BoundPipeline(const nb::list& steps, const nb::dict& options)
      : options_(ToOptions(options)),
        pipeline_(Create(steps, options_)),
        pixel_options_(ToPixelOptions(options, pipeline_, options_)),
        file_options_(ToFileOptions(options)),
        seed_(ToUnsigned(options["seed"], "seed")) {}

  bool IsRandom() const { return pipeline_.IsRandom(); }

  bool HasBackground() const { return !options_.background.empty(); }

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
    return ToPython(ShapeOf(options_.layout, *size, OutputChannels(channels)));
  }

  Image Turned(nb::handle image, nb::handle orientation) const {
    return ToImage(image, pixel_options_).Turned(ToOrientation(orientation, "orientation"));
  }

  // Once it is upright.
  nb::tuple ImageSize(nb::handle given) const {
    const Image image = ToImage(given, pixel_options_);
    const auto [height, width] = image.size;
    return image.orientation >= Orientation::kTranspose ? nb::make_tuple(width, height)
                                                        : nb::make_tuple(height, width);
  }

  // The same for the first of the entries, as Files takes them. If that is not a sound JPEG, it
  // gives its ExceptionOf.
  nb::object FileSize(const nb::list& entries, const nb::list& orientations) const {
    const Result<Size> size = Files(pipeline_, file_options_, entries, orientations).SizeOfFirst();
    return size.ok() ? nb::make_tuple(size->height, size->width) : ExceptionOf(size.status());
  }

  nb::tuple Sample(nb::handle height, nb::handle width, nb::handle index, nb::handle epoch,
                   nb::handle view, nb::handle orientation) const {
    return FieldsOf(Unwrap(pipeline_.Sample(ToInteger(height, "height"), ToInteger(width, "width"),
                                            KeyOf(index, epoch, view),
                                            ToOrientation(orientation, "orientation"))));
  }

  nb::object Run(nb::handle given_image, nb::handle index, nb::handle epoch, nb::handle view,
                 nb::handle given_draw, nb::handle out, nb::handle allocate,
                 Executor* executor) const {
    const Image image = ToImage(given_image, pixel_options_);
    const Draw draw = given_draw.is_none()
                          ? Unwrap(pipeline_.Sample(image.size.height, image.size.width,
                                                    KeyOf(index, epoch, view), image.orientation))
                          : ToDraw(given_draw);
    const Output output(options_, out, allocate, std::nullopt, SizeOf(draw),
                        pipeline_.OutputChannels(image.format));
    Fill(pipeline_, image, draw, output, executor);
    return output.array();
  }

  // `indices`, `views` and `given_draws` are lists or None.
  nb::object RunBatch(nb::handle images, nb::handle indices, nb::handle epoch, nb::handle views,
                      nb::handle given_draws, nb::handle out, nb::handle allocate,
                      Executor* executor) const {
    const Batch batch(images, pixel_options_);
    const auto [keys, draws] = ToChoices(batch.size(), indices, epoch, views, given_draws);
    const Size size = draws.empty() ? SizeOf(batch, keys) : SizeOf(draws[0]);
    const PixelFormat format = batch.first() ? batch.first()->format : PixelFormat::kRGB;
    const Output output(options_, out, allocate, batch.size(), size,
                        pipeline_.OutputChannels(format));
    draws.empty() ? Fill(pipeline_, batch, keys, output, executor)
                  : Fill(pipeline_, batch, draws, output, executor);
    return output.array();
  }

  // As RunBatch, for lists that are not empty and are as Files takes them. It gives the output and
  // what Files::Fill returns. `size_of_first` is called if the first image's upright height and
  // width are needed. Unless `is_batch`, there is no batch axis.
  nb::tuple RunFiles(const nb::list& entries, const nb::list& orientations, bool is_batch,
                     nb::handle size_of_first, nb::handle indices, nb::handle epoch,
                     nb::handle views, nb::handle given_draws, nb::handle out, nb::handle allocate,
                     Executor* executor) const {
    const Files files(pipeline_, file_options_, entries, orientations);
    const auto [keys, draws] = ToChoices(entries.size(), indices, epoch, views, given_draws);
    std::optional<Size> size = draws.empty() ? pipeline_.FixedSize() : SizeOf(draws[0]);
    if (!size) {
      const auto sides = ToArray<2>(CallPython(size_of_first), "size", "two sides", ToInteger);
      size = SizeOf({sides[0], sides[1]}, Orientation::kNone, keys);
    }
    const Output output(options_, out, allocate,
                        is_batch ? std::optional(entries.size()) : std::nullopt, *size,
                        pipeline_.OutputChannels());
    return nb::make_tuple(output.array(), draws.empty() ? files.Fill(keys, output, executor)
                                                        : files.Fill(draws, output, executor));
  }

  // Joins results of Run into a batch. They have one shape, or else fit the Padded that `out` is.
  nb::object Stack(const nb::list& results, nb::handle out, nb::handle allocate) const {
    const Shape first = Array(results[0], "result").shape();
    const bool is_nhwc = options_.layout == Layout::kNHWC;
    const Output output(options_, out, allocate, results.size(),
                        is_nhwc ? Size{first[0], first[1]} : Size{first[1], first[2]},
                        first[is_nhwc ? 2 : 0]);
    for (size_t i = 0; i < results.size(); ++i) output.Copy(i, Array(results[i], "result"));
    return output.array();
  }

 private:
  Choices ToChoices(size_t count, nb::handle indices, nb::handle epoch, nb::handle views,
                    nb::handle given_draws) const {
    std::vector<SampleKey> keys;
    std::vector<Draw> draws;
    if (!given_draws.is_none()) {
      RequireOneEach("draws", nb::len(given_draws), count);
      draws.reserve(count);
      for (nb::handle draw : given_draws) draws.push_back(ToDraw(draw));
    } else if (!indices.is_none()) {
      RequireOneEach("indices", nb::len(indices), count);
      keys.reserve(count);
      for (nb::handle index : indices) keys.push_back(KeyOf(index, epoch));
    }
    if (!views.is_none()) {
      RequireOneEach("views", nb::len(views), count);
      for (size_t i = 0; i < keys.size(); ++i) keys[i] = keys[i].View(ToUnsigned(views[i], "view"));
    }
    return {std::move(keys), std::move(draws)};
  }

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

  SampleKey KeyOf(nb::handle index, nb::handle epoch, nb::handle view) const {
    return KeyOf(index, epoch).View(ToUnsigned(view, "view"));
  }

  Size SizeOf(const Draw& draw) const {
    const Size size{draw.window.height, draw.window.width};
    if (pipeline_.OutputBytes(draw) != 0) return size;
    RaiseValueError("draw.window has the size " + ToString(Shape{size.height, size.width}) +
                    ", which is empty or too large for an output");
  }

  Size SizeOf(const Batch& batch, const std::vector<SampleKey>& keys) const {
    if (batch.first() == nullptr) return pipeline_.FixedSize().value_or(Size{});
    return SizeOf(batch.first()->size, batch.first()->orientation, keys);
  }

  // Of the output of a batch's first image.
  Size SizeOf(Size source, Orientation orientation, const std::vector<SampleKey>& keys) const {
    const SampleKey key = keys.empty() ? SampleKey() : keys[0];
    const Rect window =
        Unwrap(pipeline_.Sample(source.height, source.width, key, orientation)).window;
    return {window.height, window.width};
  }

  NormalizeOptions options_;
  Pipeline pipeline_;
  PixelOptions pixel_options_;
  FileOptions file_options_;
  uint64_t seed_;
};

}  // namespace

void BindPipeline(nb::module_& module) {
  module.attr("HAS_JPEG") = kHasJpeg;
  nb::class_<BoundPipeline> type(module, "Pipeline");
  type.def(nb::init<const nb::list&, const nb::dict&>());
  type.def_prop_ro("is_random", &BoundPipeline::IsRandom);
  Define(type, "output_channels", &BoundPipeline::OutputChannels);
  Define(type, "output_shape", &BoundPipeline::OutputShape);
  type.def_prop_ro("has_background", &BoundPipeline::HasBackground);
  Define(type, "turned", &BoundPipeline::Turned);
  Define(type, "file_size", &BoundPipeline::FileSize);
  Define(type, "image_size", &BoundPipeline::ImageSize);
  Define(type, "sample", &BoundPipeline::Sample);
  Define(type, "run", &BoundPipeline::Run);
  Define(type, "run_batch", &BoundPipeline::RunBatch);
  Define(type, "run_files", &BoundPipeline::RunFiles);
  Define(type, "stack", &BoundPipeline::Stack);
}

}  // namespace fusenorm::python
