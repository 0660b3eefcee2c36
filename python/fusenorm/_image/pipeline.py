"""From decoded pixels to the model's tensor in one pass."""

import importlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._arrays import Array, converted_like, wrong_type
from .._threads import executor
from .batch import Choices, run_batch
from .draw import Draw, checked_draw, from_fields
from .files import MAX_PIXELS, is_file, opened
from .images import Image, Orientation, checked_orientation
from .runner import Runner, fill
from .steps import Fill, Step, frozen


class Pipeline:
    """Crop, resize, flip, effects, ToTensor, Normalize and erase in one call.

    A pipeline is immutable and can be pickled, and threads may share one.

    Args:
        steps: As in torchvision's `Compose`, without `ToTensor` and `Normalize`.
        normalization: A preset, in place of `mean` and `std`. With neither, the output is three
            channels of pixel / 255.
        mean, std: 1, 3 or 4 values each, in R, G, B, A order. The output has as many channels.
        pixel_units: Whether `mean` and `std` are for pixels in 0..255 rather than 0..1.
        dtype: float32, float16, bfloat16, or uint8 for the pixels themselves; with `quantize`,
            int8 or uint8. By name, or as NumPy's or PyTorch's type.
        layout: The output is (C, H, W), (H, W, C) or (1, H, W, 4).
        input_layout: Whether arrays and tensors are (C, H, W) or (H, W, C). By default their
            shape decides.
        bgr_input: Whether arrays hold B, G, R, as OpenCV's do.
        bgr_output: Whether to write B, G, R. Constants and fills follow their colour.
        stores: "streaming" writes around the cache, for a large batch filled image by image.
        output: The kind of array that a call without `out` returns.
        seed: With a call's `index`, `epoch` and `view`, all that its random draws depend on. A call
            takes None for 0, but a `Loader` or a `PipelineDataset` then uses PyTorch's generator.
        pillow: 12 or 13 asks for every bit of that version's resize. None is as 12, except that
            nearest uses exact arithmetic.
        resampling: "pytorch" gives the bits of PyTorch's resize of uint8, as in torchvision's v2 on
            tensors. Nearest is then its "nearest-exact", or with "pytorch_legacy_nearest" its
            "nearest".
        scaling: A pixel is divided by 255 as in `ToTensor`, multiplied by 1 / 255 as in v2's
            `ToDtype`, or with "none" left as it is for `mean` and `std`.
        fill: What padding and warps show outside the image, in place of the steps' and the draws'
            own fills. For masks, it is the label to ignore.
        draft: Lets the decoder shrink a JPEG file by 2, 4 or 8 before the resize, as Pillow's
            `draft` does. That is quicker for large photos, and gives slightly different pixels.
        max_pixels: A file whose header claims more is refused.
        files: "rgb" converts every file to RGB first, whatever its alpha or palette. "upright_rgb"
            also follows its EXIF tag, as transformers does for a path.
        quantize: (scale, zero_point) gives ONNX's QuantizeLinear of the float32 output.
        orientation: How each image is first turned upright: EXIF's 1 to 8, or "exif" for what a
            file or a PIL image itself says. A call may give another.
        background: An image with alpha is first laid over this colour. By default its alpha is
            dropped, unless the output has four channels.
    """

    def __init__(
        self,
        steps: Iterable[Step] = (),
        *,
        normalization: Literal["imagenet", "cifar", "mnist", "mlperf"] | None = None,
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        pixel_units: bool = False,
        dtype: Any = "float32",
        layout: Literal["nchw", "nhwc", "nc4hw4"] = "nchw",
        input_layout: Literal["auto", "nchw", "nhwc"] = "auto",
        bgr_input: bool = False,
        bgr_output: bool = False,
        stores: Literal["auto", "streaming", "cached"] = "auto",
        output: Literal["numpy", "torch"] = "numpy",
        seed: int | None = None,
        pillow: int | None = None,
        resampling: Literal["pillow", "pytorch", "pytorch_legacy_nearest"] = "pillow",
        scaling: Literal["divide", "multiply", "none"] = "divide",
        fill: Fill | None = None,
        draft: bool = False,
        max_pixels: int = MAX_PIXELS,
        files: Literal["auto", "rgb", "upright_rgb"] = "auto",
        quantize: tuple[float, int] | None = None,
        orientation: Orientation = 1,
        background: Fill | None = None,
    ) -> None:
        given = locals()
        if not isinstance(steps, Iterable):
            raise TypeError(f"steps is {steps!r}, but must be a list of steps")
        if (mean is None) != (std is None):
            raise ValueError("mean and std must be given together")
        if mean is not None and normalization is not None:
            raise ValueError("give normalization, or mean and std, but not both")
        if pixel_units and mean is None:
            raise ValueError("pixel_units describes mean and std, which are not given")
        if output not in ("numpy", "torch"):
            raise ValueError(f"output is {output!r}, but must be 'numpy' or 'torch'")
        if files not in ("auto", "rgb", "upright_rgb"):
            raise ValueError(f"files is {files!r}, but must be 'auto', 'rgb' or 'upright_rgb'")
        self._steps = tuple(steps)
        self._options: dict[str, Any] = {
            name: _PLAIN.get(name, frozen)(given[name]) for name in _DEFAULTS
        }
        self._runner = Runner(self._steps, self._options)
        if output == "torch":
            importlib.import_module("torch")

    def __call__(
        self,
        image: Image,
        index: SupportsIndex | None = None,
        epoch: SupportsIndex = 0,
        *,
        view: SupportsIndex = 0,
        draw: Draw | None = None,
        orientation: Orientation | None = None,
        out: "Array | None" = None,
        threads: int | None = None,
    ) -> Any:
        """Returns the image's tensor, in `out` if that is given.

        The image is an array, a tensor, a PIL image, a `Yuv` frame, or a file. A
        file gives the result of `PIL.Image.open(file).convert("RGB")`. `out` may be a slice of a
        larger array, as long as each of its rows is contiguous.

        A pipeline with a random step needs the sample's `index`, or else a `draw`. Each `view`
        is another, independent draw of that sample. By default the call uses one thread.
        """
        runner = self._runner
        if draw is not None or index is None:
            self._check_key(("index", "draw", "view"), index, draw, view or None)
            draw = None if draw is None else checked_draw(draw)
        turn = None if orientation is None else checked_orientation(orientation)
        pool = None if threads is None else executor(threads)
        image = opened(image, self._options["max_pixels"])
        job = runner.job(image, index, epoch, view, draw, turn)
        result = runner.aim(job, out)
        fill(job, pool)
        return runner.finished(result) if out is None else out

    def batch(
        self,
        images: "Iterable[Image] | Array",
        indices: Iterable[SupportsIndex] | None = None,
        epoch: SupportsIndex = 0,
        *,
        views: Iterable[SupportsIndex] | None = None,
        draws: Iterable[Draw] | None = None,
        orientation: Orientation | Iterable[Orientation] | None = None,
        pad: bool | Sequence[int] = False,
        out: "Array | None" = None,
        threads: int | None = None,
    ) -> Any:
        """As a call on each image, stacked.

        `images` is a list, an iterator, or one (N, H, W, C) or (N, C, H, W) array. `views` has a
        view for each, and `orientation` may have one for each. Ctrl-C stops a long batch, and may
        leave `out` partly written. So may a bad file, though never its own part.

        The images may differ in size, but their outputs only with `pad`. That is True for the
        largest height and width among them, or else a (height, width). Each output is then padded
        below and to the right with 0, and the call returns the batch and an (N, H, W) mask of
        int64, which is 0 in the padding and 1 elsewhere.
        """
        self._check_key(("indices", "draws", "views"), indices, draws, views)
        if is_file(images):
            raise wrong_type("images", images, "a list of images; call the pipeline for one file")
        pool = None if threads is None else executor(threads)
        choices = Choices(indices, epoch, views, draws, orientation)
        result, mask = run_batch(self._runner, images, choices, pad, out, pool, threads or 1)
        result = self._runner.finished(result) if out is None else out
        return result if mask is None else (result, converted_like(result, mask))

    def sample(
        self,
        height: "int | Image",
        width: int | None = None,
        index: SupportsIndex | None = None,
        epoch: SupportsIndex = 0,
        *,
        view: SupportsIndex = 0,
        orientation: Orientation | None = None,
    ) -> Draw:
        """What a call with these arguments does to an image that is stored with this size.

        In place of the size, give the image or the file itself: `sample(image, index=7)`.
        """
        self._check_key(("index", "draw", "view"), index, None, None)
        turn = None if orientation is None else checked_orientation(orientation)
        if width is None:
            image = opened(height, self._options["max_pixels"])
        elif (turn or self._options["orientation"]) == "exif":
            raise ValueError(
                "a size does not tell a file's orientation: give sample() the image itself, or "
                "else orientation=, which is 1 for the upright size"
            )
        else:
            image = _core.Image(height, width)
        return from_fields(self._runner.job(image, index, epoch, view, None, turn).draw(0))

    def output_shape(
        self, height: int | None = None, width: int | None = None, channels: int = 3
    ) -> tuple[int, ...]:
        """The shape of one image's output.

        The image's size is needed only if the steps do not fix the output's, and its `channels`
        only for uint8 output. If the steps choose the size at random, it is `sample(...).window`'s.
        """
        if self._options["orientation"] in (5, 6, 7, 8):
            height, width = width, height
        return self._runner.native.output_shape(height, width, channels)

    def __repr__(self) -> str:
        given = [f"{k}={v!r}" for k, v in self._options.items() if v != _DEFAULTS[k]]
        return f"{type(self).__name__}({', '.join([repr(list(self._steps)), *given])})"

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k != "_runner"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Pipeline.__init__(self, self._steps, **self._options)

    def _check_key(self, names: tuple[str, ...], index: Any, draw: Any, view: Any) -> None:
        index_name, draw_name, view_name = names
        if draw is not None and (index is not None or view is not None):
            name = view_name if index is None else index_name
            raise ValueError(f"give {name} or {draw_name}, but not both")
        if index is None and draw is None and self._runner.is_random:
            raise ValueError(
                f"this pipeline has random steps, so it needs {index_name}=: a sample's place in "
                "the dataset picks its draws. fusenorm.torch's Loader and PipelineDataset supply it"
            )


def runner_of(pipeline: Pipeline) -> Runner:
    return pipeline._runner


def _name_of(dtype: Any) -> Any:
    """A type of NumPy's or PyTorch's by name. Anything else is left for the binding to refuse."""
    if isinstance(dtype, type) and issubclass(dtype, np.generic):
        dtype = np.dtype(dtype)
    if isinstance(dtype, np.dtype) or type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return dtype


def _constants(values: Any) -> Any:
    """Arrays of constants often have a shape for broadcasting, such as (3, 1, 1)."""
    return frozen(values.reshape(-1) if hasattr(values, "reshape") else values)


_DEFAULTS: dict[str, Any] = Pipeline.__init__.__kwdefaults__ or {}
# What makes a plain value of an option, where `frozen` does not.
_PLAIN: dict[str, Callable[[Any], Any]] = {
    "mean": _constants,
    "std": _constants,
    "dtype": _name_of,
    "orientation": checked_orientation,
}
