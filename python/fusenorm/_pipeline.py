"""From decoded pixels to the model's tensor in one pass."""

import importlib
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, converted_like, is_tensor, wrong_type
from ._batch import run_batch, run_files
from ._choices import Choices, key_error
from ._draw import Draw, checked_draw, from_fields
from ._files import MAX_PIXELS, as_entry, is_file, size_in_header
from ._images import Image, Orientation, as_array, checked_orientation, is_pil
from ._kinds import kind_of
from ._pillow import exif_orientation, pil_image
from ._steps import Fill, Step, frozen
from ._threads import executor
from ._yuv import Yuv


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
        seed: With a call's `index`, `epoch` and `view`, all that its random draws depend on.
        pillow: 12 or 13 asks for every bit of that version's resize. None is as 12, except that
            nearest uses exact arithmetic.
        fill: What padding and warps show outside the image, in place of the steps' and the draws'
            own fills. For masks, it is the label to ignore.
        draft: Lets the decoder shrink a JPEG file by 2, 4 or 8 before the resize, as Pillow's
            `draft` does. That is quicker for large photos, and gives slightly different pixels.
        max_pixels: A file whose header claims more is refused.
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
        seed: int = 0,
        pillow: int | None = None,
        fill: Fill | None = None,
        draft: bool = False,
        max_pixels: int = MAX_PIXELS,
        quantize: tuple[float, int] | None = None,
        orientation: Orientation = 1,
        background: Fill | None = None,
    ) -> None:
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
        self._steps = tuple(steps)
        self._options: dict[str, Any] = {
            "normalization": normalization,
            "mean": _constants(mean),
            "std": _constants(std),
            "pixel_units": pixel_units,
            "dtype": _name_of(dtype),
            "layout": layout,
            "input_layout": input_layout,
            "bgr_input": bgr_input,
            "bgr_output": bgr_output,
            "stores": stores,
            "output": output,
            "seed": frozen(seed),
            "pillow": frozen(pillow),
            "fill": frozen(fill),
            "draft": draft,
            "max_pixels": frozen(max_pixels),
            "quantize": frozen(quantize),
            "orientation": checked_orientation(orientation),
            "background": frozen(background),
        }
        self._orientation = self._options["orientation"]
        self._native = _core.Pipeline(
            [(kind_of(step), step) for step in self._steps], self._options
        )
        self._is_random = self._native.is_random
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

        The image is an array, a tensor, a PIL image, a `Yuv` frame, or a file's bytes or path. A
        file gives the result of `PIL.Image.open(file).convert("RGB")`. `out` may be a slice of a
        larger array, as long as each of its rows is contiguous.

        A pipeline with a random step needs the sample's `index`, or else a `draw`. Each `view`
        is another, independent draw of that sample. By default the call uses one thread.
        """
        if (index is None) == (draw is None) and (self._is_random or draw is not None):
            raise key_error("index", "draw", is_missing=draw is None)
        if draw is not None and view != 0:
            raise key_error("view", "draw", is_missing=False)
        result = self._run(
            image,
            self._orientation if orientation is None else checked_orientation(orientation),
            index,
            epoch,
            view,
            None if draw is None else checked_draw(draw),
            out,
            self._empty,
            None if threads is None else executor(threads),
        )
        return self._finished(result) if out is None else out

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
        if (indices is None) == (draws is None) and (self._is_random or draws is not None):
            raise key_error("indices", "draws", is_missing=draws is None)
        if draws is not None and views is not None:
            raise key_error("views", "draws", is_missing=False)
        if is_file(images):
            raise wrong_type("images", images, "a list of images; call the pipeline for one file")
        turns = self._orientation if orientation is None else orientation
        pool = None if threads is None else executor(threads)
        choices = Choices(indices, epoch, views, draws, turns)
        result, mask = run_batch(self, images, choices, pad, out, pool)
        result = self._finished(result) if out is None else out
        return result if mask is None else (result, converted_like(result, mask))

    def sample(
        self,
        height: int,
        width: int,
        index: SupportsIndex | None = None,
        epoch: SupportsIndex = 0,
        *,
        view: SupportsIndex = 0,
        orientation: SupportsIndex | None = None,
    ) -> Draw:
        """What a call with these arguments does to an image that is stored with this size.

        If the pipeline's own orientation is "exif", give the upright size or else the orientation.
        """
        if index is None and self._is_random:
            raise key_error("index", None, is_missing=True)
        if orientation is None:
            orientation = 1 if self._orientation == "exif" else self._orientation
        return from_fields(self._native.sample(height, width, index, epoch, view, orientation))

    def output_shape(
        self, height: int | None = None, width: int | None = None, channels: int = 3
    ) -> tuple[int, ...]:
        """The shape of one image's output.

        The image's size is needed only if the steps do not fix the output's, and its `channels`
        only for uint8 output. If the steps choose the size at random, it is `sample(...).window`'s.
        """
        if self._orientation in (5, 6, 7, 8):
            height, width = width, height
        return self._native.output_shape(height, width, channels)

    def __repr__(self) -> str:
        defaults = Pipeline.__init__.__kwdefaults__ or {}
        given = [f"{k}={v!r}" for k, v in self._options.items() if v != defaults[k]]
        return f"{type(self).__name__}({', '.join([repr(list(self._steps)), *given])})"

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_native", "_orientation")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Pipeline.__init__(self, self._steps, **self._options)

    def _size_of(self, image: Any, orientation: Any) -> tuple[int, int]:
        """Its upright height and width, which for an array depend on `input_layout`."""
        if not is_file(image):
            return self._native.image_size(self._pixels(image, orientation))
        entry = as_entry(image)
        size = self._native.file_size([entry], [orientation])
        if isinstance(size, Exception):
            raise size
        return size or size_in_header(entry, orientation, self._options["max_pixels"])

    def _run(
        self,
        image: Any,
        orientation: Any,
        index: Any,
        epoch: Any,
        view: Any,
        draw: Draw | None,
        out: Any,
        allocate: Any,
        pool: _core.Executor | None,
    ) -> Any:
        if orientation != 1 or not (type(image) is np.ndarray or is_tensor(image)):
            if is_file(image):
                indices, draws = ([one] if one is not None else None for one in (index, draw))
                choices = Choices(indices, epoch, [view], draws, [orientation])
                return run_files(self, [as_entry(image)], choices, out, allocate, pool)
            image = self._pixels(image, orientation)
        return self._native.run(image, index, epoch, view, draw, out, allocate, pool)

    def _pixels(self, image: object, orientation: Any) -> Any:
        """What the binding reads, for any image but a file."""
        if is_pil(image):
            self._refuse_bgr("a PIL image")
            image.load()
            if (
                image.mode == "P"
                and self._options["dtype"] == "uint8"
                and not self._options["quantize"]
            ):
                raise ValueError(
                    "image has a palette, so uint8 output could mean two things: pass "
                    "np.asarray(image) for its labels, or image.convert('RGB') for its colours"
                )
            pixels = pil_image(image, self._native)
            if orientation == "exif":
                orientation = exif_orientation(image)
        elif isinstance(image, Yuv):
            self._refuse_bgr("a YUV frame")
            pixels = image._pixels()
        else:
            pixels = as_array(image)
        return pixels if orientation in (1, "exif") else self._native.turned(pixels, orientation)

    def _refuse_bgr(self, kind: str) -> None:
        if self._options["bgr_input"]:
            raise ValueError(f"image is {kind}, which is never BGR; drop bgr_input")

    def _empty(self, shape: tuple[int, ...]) -> Any:
        dtype = self._options["dtype"]
        if dtype != "bfloat16":
            return np.empty(shape, dtype)  # quicker than torch.empty, even with from_numpy
        if self._options["output"] == "numpy":
            return np.empty(shape, _numpy_bfloat16())
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=torch.bfloat16, device="cpu")

    def _finished(self, result: Any) -> Any:
        if self._options["output"] == "torch" and type(result) is np.ndarray:
            return sys.modules["torch"].from_numpy(result)
        return result


def _name_of(dtype: Any) -> Any:
    """A type of NumPy's or PyTorch's by name. Anything else is left for the binding to refuse."""
    if isinstance(dtype, type) and issubclass(dtype, np.generic):
        dtype = np.dtype(dtype)
    if isinstance(dtype, np.dtype) or type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return dtype


def _numpy_bfloat16() -> Any:
    try:
        return importlib.import_module("ml_dtypes").bfloat16
    except ImportError:
        raise TypeError(
            'NumPy has no bfloat16: use output="torch", or install ml_dtypes, which adds it'
        ) from None


def _constants(values: Any) -> Any:
    """Arrays of constants often have a shape for broadcasting, such as (3, 1, 1)."""
    return frozen(values.reshape(-1) if hasattr(values, "reshape") else values)
