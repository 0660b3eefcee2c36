"""From decoded pixels to the model's tensor in one pass."""

import importlib
import itertools
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, is_tensor, wrong_type
from ._draw import Draw, checked_draw, from_fields
from ._files import MAX_PIXELS, as_entry, decoded, is_file, is_file_type, naming, size_in_header
from ._images import Image, as_array, is_pil
from ._kinds import kind_of
from ._pillow import pil_image
from ._steps import Fill, Step, frozen
from ._threads import executor

_END = object()


class Pipeline:
    """Crop, resize, flip, effects, ToTensor, Normalize and erase in one call.

    A pipeline is immutable and can be pickled, and threads may share one.

    Args:
        steps: As in torchvision's `Compose`, without `ToTensor` and `Normalize`.
        normalization: A preset, in place of `mean` and `std`. With neither, the output is three
            channels of pixel / 255.
        mean, std: 1, 3 or 4 values each, in R, G, B, A order. The output has as many channels.
        pixel_units: Whether `mean` and `std` are for pixels in 0..255 rather than 0..1.
        dtype: float32, float16, bfloat16, or uint8 for the pixels themselves; by name, or as
            NumPy's or PyTorch's type.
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
        }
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
        out: "Array | None" = None,
        threads: int | None = None,
    ) -> Any:
        """Returns the image's tensor, in `out` if that is given.

        The image is an array, a tensor, a PIL image, or a file's bytes or path. A file gives the
        result of `PIL.Image.open(file).convert("RGB")`.

        A pipeline with a random step needs the sample's `index`, or else a `draw`. Each `view`
        is another, independent draw of that sample. By default the call uses one thread.
        """
        if (index is None) == (draw is None) and (self._is_random or draw is not None):
            raise _key_error("index", "draw", is_missing=draw is None)
        if draw is not None and view != 0:
            raise _key_error("view", "draw", is_missing=False)
        result = self._run(
            image,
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
        out: "Array | None" = None,
        threads: int | None = None,
    ) -> Any:
        """As a call on each image, stacked. The images may differ in size, but not their outputs.

        `images` is a list, an iterator, or one (N, H, W, C) or (N, C, H, W) array. `views` has a
        view for each. Ctrl-C stops a long batch, and may leave `out` partly written. So may a bad
        file, though never its own part.
        """
        if (indices is None) == (draws is None) and (self._is_random or draws is not None):
            raise _key_error("indices", "draws", is_missing=draws is None)
        if draws is not None and views is not None:
            raise _key_error("views", "draws", is_missing=False)
        if is_file(images):
            raise wrong_type("images", images, "a list of images; call the pipeline for one file")
        has_files = False
        # An array of objects or of strings is a list of images or of paths.
        if is_tensor(images) or (isinstance(images, np.ndarray) and images.dtype.kind not in "OU"):
            pixels: Any = images
        elif isinstance(images, Sequence | np.ndarray):
            has_files = any(map(is_file_type, set(map(type, images))))
            prepare = as_entry if has_files else self._pixels
            pixels = [one if type(one) is np.ndarray else prepare(one) for one in images]
        else:
            results = self._run_each(images, indices, epoch, views, draws, out, threads)
            if results:
                result = self._native.stack(results, out, self._empty)
                return self._finished(result) if out is None else out
            pixels = []
        # One entry too many is enough for the binding to refuse, and an iterator may never end.
        limit = 1 + (len(pixels) if getattr(pixels, "ndim", 1) else 0)
        run: Any = self._run_files if has_files else self._native.run_batch
        result = run(
            pixels,
            None if indices is None else list(_each(indices, "indices", limit)),
            epoch,
            None if views is None else list(_each(views, "views", limit)),
            None if draws is None else list(map(checked_draw, _each(draws, "draws", limit))),
            out,
            self._empty,
            None if threads is None else executor(threads),
        )
        return self._finished(result) if out is None else out

    def sample(
        self,
        height: int,
        width: int,
        index: SupportsIndex | None = None,
        epoch: SupportsIndex = 0,
        *,
        view: SupportsIndex = 0,
    ) -> Draw:
        """What a call with this `index`, `epoch` and `view` does to an image of this size."""
        if index is None and self._is_random:
            raise _key_error("index", None, is_missing=True)
        return from_fields(self._native.sample(height, width, index, epoch, view))

    def output_shape(
        self, height: int | None = None, width: int | None = None, channels: int = 3
    ) -> tuple[int, ...]:
        """The shape of one image's output.

        The image's size is needed only if the steps do not fix the output's, and its `channels`
        only for uint8 output. If the steps choose the size at random, it is `sample(...).window`'s.
        """
        return self._native.output_shape(height, width, channels)

    def __repr__(self) -> str:
        defaults = Pipeline.__init__.__kwdefaults__ or {}
        given = [f"{k}={v!r}" for k, v in self._options.items() if v != defaults[k]]
        return f"{type(self).__name__}({', '.join([repr(list(self._steps)), *given])})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        Pipeline.__init__(self, self._steps, **self._options)

    def _size_of(self, image: Image) -> tuple[int, int]:
        """Its height and width, which for an array depend on `input_layout`."""
        if is_file(image):
            return size_in_header(as_entry(image), self._options["max_pixels"])
        return self._native.image_size(self._pixels(image))

    def _run(
        self,
        image: Any,
        index: Any,
        epoch: Any,
        view: Any,
        draw: Draw | None,
        out: Any,
        allocate: Any,
        pool: _core.Executor | None,
    ) -> Any:
        if type(image) is not np.ndarray:
            if is_file(image):
                keys = None if index is None else [index], epoch, [view]
                draws = None if draw is None else [draw]
                return self._run_files(
                    [as_entry(image)], *keys, draws, out, allocate, pool, is_batch=False
                )
            image = self._pixels(image)
        return self._native.run(image, index, epoch, view, draw, out, allocate, pool)

    def _run_files(
        self,
        entries: list[Any],
        indices: list[Any] | None,
        epoch: Any,
        views: list[Any] | None,
        draws: list[Draw] | None,
        out: Any,
        allocate: Any,
        pool: _core.Executor | None,
        *,
        is_batch: bool = True,
    ) -> Any:
        """The binding runs the JPEGs among the entries, and the rest follow one by one."""
        if self._options["bgr_input"]:
            raise ValueError("image is a file, which is never BGR; drop bgr_input")

        def size_of_first(error: Exception | None) -> tuple[int, int]:
            with naming(entries[0], 0 if is_batch else None):
                if error is not None:
                    raise error
                return self._size_of(entries[0])

        result, unfinished = self._native.run_files(
            entries, is_batch, size_of_first, indices, epoch, views, draws, out, allocate, pool
        )
        for place, error in unfinished:
            image = entries[place]
            with naming(image, place if is_batch else None):
                if error is not None:
                    raise error
                if is_file(image):
                    channels = self._native.output_channels(3)
                    image = decoded(image, channels, self._options["max_pixels"])
                key = indices[place] if indices else None, epoch, views[place] if views else 0
                slot = result[place] if is_batch else result
                self._run(image, *key, draws[place] if draws else None, slot, allocate, pool)
        return result

    def _pixels(self, image: object) -> Any:
        if not is_pil(image):
            return as_array(image)
        if self._options["bgr_input"]:
            raise ValueError("image is a PIL image, which is never BGR; drop bgr_input")
        image.load()
        if image.mode == "P" and self._options["dtype"] == "uint8":
            raise ValueError(
                "image has a palette, so uint8 output could mean two things: pass "
                "np.asarray(image) for its labels, or image.convert('RGB') for its colours"
            )
        return pil_image(image, self._native)

    def _run_each(
        self,
        images: Any,
        indices: Any,
        epoch: Any,
        views: Any,
        draws: Any,
        out: Any,
        threads: int | None,
    ) -> list[Any]:
        """Runs an iterator's images as they come, since a video reader may reuse one buffer."""
        lists = {"indices": indices, "views": views, "draws": draws}
        given = {name: iter(_each(v, name)) for name, v in lists.items() if v is not None}
        pool = None if threads is None else executor(threads)
        # NumPy may lack the type of a tensor.
        is_bfloat16 = self._options["dtype"] == "bfloat16"
        allocate = out.new_empty if is_bfloat16 and is_tensor(out) else self._empty
        results: list[Any] = []
        for place, image in enumerate(_each(images, "images")):
            entries: dict[str, Any] = {}
            for name, items in given.items():
                entries[name] = next(items, _END)
                if entries[name] is _END:
                    raise ValueError(f"{name} has {place} entries, but there are more images")
            key = entries.get("indices"), epoch, entries.get("views", 0)
            draw = None if draws is None else checked_draw(entries["draws"])
            try:
                results.append(self._run(image, *key, draw, None, allocate, pool))
            except ValueError as error:
                raise ValueError(f"image {place}: {error}") from None
            if results[-1].shape != results[0].shape:
                raise ValueError(
                    f"image {place}: its output has the shape {tuple(results[-1].shape)}, but must "
                    f"have that of image 0's, {tuple(results[0].shape)}"
                )
        for name, items in given.items():
            if results and next(items, _END) is not _END:
                raise ValueError(f"{name} has too many entries for the {len(results)} images")
        return results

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


def _each(items: Any, name: str, limit: int | None = None) -> Iterable[Any]:
    if hasattr(items, "tolist"):
        items = items.tolist()
    if not isinstance(items, Iterable):
        raise wrong_type(name, items, "a list")
    return itertools.islice(items, limit)


def _key_error(index: str, draw: str | None, *, is_missing: bool) -> ValueError:
    if not is_missing:
        return ValueError(f"give {index} or {draw}, but not both")
    return ValueError(
        f"this pipeline has random steps, so it needs {index}=: a sample's place in the dataset "
        "picks its draws. fusenorm.torch.PipelineDataset supplies it"
    )
