#include "pipeline.h"

#include <string>

#include "files.h"
#include "module.h"
#include "output.h"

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
  options.dtype = ToChoice<DType>(from["dtype"], "dtype",
                                  {{"float32", DType::kF32},
                                   {"float16", DType::kF16},
                                   {"bfloat16", DType::kBF16},
                                   {"uint8", DType::kU8},
                                   {"int8", DType::kI8}});
  options.layout = ToLayout(from["layout"]);
  options.bgr_output = ToBool(from["bgr_output"], "bgr_output");
  options.stores = ToChoice<Stores>(
      from["stores"], "stores",
      {{"auto", Stores::kAuto}, {"streaming", Stores::kStreaming}, {"cached", Stores::kCached}});
  options.scaling = ToChoice<Scaling>(
      from["scaling"], "scaling",
      {{"divide", Scaling::kDivide}, {"multiply", Scaling::kMultiply}, {"none", Scaling::kNone}});
  options.resampling =
      ToChoice<Resampling>(from["resampling"], "resampling",
                           {{"pillow", Resampling::kPillow},
                            {"pytorch", Resampling::kPyTorch},
                            {"pytorch_legacy_nearest", Resampling::kPyTorchLegacyNearest}});
  if (const nb::object pillow = from["pillow"]; !pillow.is_none())
    options.pillow = ToInt(pillow, "pillow");
  if (const nb::object fill = from["fill"]; !fill.is_none()) options.fill = ToFill(fill, "fill");
  if (const nb::object background = from["background"]; !background.is_none())
    options.background = ToFill(background, "background");
  if (const nb::object quantize = from["quantize"]; !quantize.is_none())
    options.quantization = ToQuantization(quantize);
  return options;
}

std::vector<Step> ToSteps(const nb::list& kinds_and_steps) {
  std::vector<Step> steps;
  for (nb::handle pair : kinds_and_steps) steps.push_back(ToStep(ToString(pair[0]), pair[1]));
  return steps;
}

Pipeline Create(const std::vector<Step>& steps, NormalizeOptions options) {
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

}  // namespace

BoundPipeline::BoundPipeline(const nb::list& kinds_and_steps, const nb::dict& given)
    : options(ToOptions(given)),
      steps(ToSteps(kinds_and_steps)),
      pipeline(Create(steps, options)),
      pixel_options(ToPixelOptions(given, pipeline, options)),
      draft(ToBool(given["draft"], "draft")),
      seed(nb::handle(given["seed"]).is_none() ? 0 : ToUnsigned(given["seed"], "seed")) {
  if (ToInteger(given["max_pixels"], "max_pixels") < 1)
    RaiseValueError(Mismatch("max_pixels", given["max_pixels"], "1 or more"));
}

SampleKey BoundPipeline::KeyOf(nb::handle index, nb::handle epoch, nb::handle view) const {
  const SampleKey key = {seed, ToUnsigned(epoch, "epoch"),
                         index.is_none() ? 0 : ToUnsigned(index, "index")};
  return key.View(ToUnsigned(view, "view"));
}

// The library streams an output that is too large for the cache, but it sees only the part.
const Pipeline& BoundPipeline::ForBatch(size_t bytes) const {
  constexpr size_t kLargeBytes = size_t{16} << 20;
  if (options.stores != Stores::kAuto || bytes < kLargeBytes) return pipeline;
  if (!streaming) {
    NormalizeOptions streamed = options;
    streamed.stores = Stores::kStreaming;
    streaming = Create(steps, streamed);
  }
  return *streaming;
}

int BoundPipeline::OutputChannels(nb::handle channels) const {
  const int64_t count = ToInteger(channels, "channels");
  if (count < 1 || count > 4) RaiseValueError(Mismatch("channels", channels, "from 1 to 4"));
  return pipeline.OutputChannels(FormatOf(count));
}

nb::tuple BoundPipeline::OutputShape(nb::handle height, nb::handle width,
                                     nb::handle channels) const {
  std::optional<Size> size = pipeline.FixedSize();
  if (!height.is_none() || !width.is_none()) {
    size = Unwrap(pipeline.OutputSize(ToInteger(height, "height"), ToInteger(width, "width")));
  }
  if (!size) RaiseValueError("the output's size depends on the image's; pass height and width");
  return ToPython(ShapeOf(options.layout, *size, OutputChannels(channels)));
}

// An `orientation` of None is a JPEG's own. `path` is None, or the name for errors.
Image BoundPipeline::Turned(nb::handle given, nb::handle orientation, nb::handle path) const {
  Image image = ToImage(given, pixel_options);
  image.orientation = image.jpeg && orientation.is_none()
                          ? image.jpeg->file.orientation()
                          : ToOrientation(orientation, "orientation");
  image.source = {image.source, image.orientation};
  if (!path.is_none()) image.path = nb::borrow(path);
  return image;
}

void BindPipeline(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<BoundPipeline>(module, "Pipeline")
      .def(nb::init<const nb::list&, const nb::dict&>())
      .def_prop_ro("is_random", [](const BoundPipeline& self) { return self.pipeline.IsRandom(); })
      .def("output_channels", &BoundPipeline::OutputChannels, any)
      .def("output_shape", &BoundPipeline::OutputShape, any, any, any)
      .def("turned", &BoundPipeline::Turned, any, any, any);
}

}  // namespace fusenorm::python
