"""What stands behind a `Pipeline`. All that runs one goes this way: open the files, make a job,
aim it at its output, and fill."""

import importlib
import sys
from typing import Any

import numpy as np

from .. import _core
from .._arrays import is_tensor, wrong_type
from .files import OpenFile, as_rgb, raise_any
from .kinds import has_effects, kind_of
from .pillow import exif_orientation, is_pil, laid_over, loaded, pil_image
from .steps import Step
from .yuv import Yuv, pixels_of


class Runner:
    """`options` has all of a Pipeline's, as plain values."""

    def __init__(self, steps: tuple[Step, ...], options: dict[str, Any]) -> None:
        self.steps = steps
        self.options = options
        self.native = _core.Pipeline([(kind_of(step), step) for step in steps], options)
        self.is_random = self.native.is_random
        self._keeps_pixels = options["dtype"] == "uint8" and not options["quantize"]
        self._may_be_for_masks = self._keeps_pixels and not any(
            has_effects(step) or getattr(step, "interpolation", "nearest") != "nearest"
            for step in steps
        )

    def job(
        self,
        image: Any,
        index: Any,
        epoch: Any,
        view: Any,
        draw: Any = None,
        orientation: Any = None,
    ) -> _core.Job:
        """For one image, which must be open if it is a file."""
        images, draws = [self.readable(image, orientation)], None if draw is None else [draw]
        return _core.Job(self.native, images, [index], epoch, [view], draws, None)

    def aim(self, job: _core.Job, out: Any = None) -> Any:
        """Aims one image's job at `out`, or else at new memory. Returns what it will fill."""
        shape = job.shape(0)
        out = self.empty(shape) if out is None else out
        job.aim(out, shape, None, None)
        return out

    def readable(self, image: Any, orientation: Any) -> Any:
        """The image as the binding takes it. An `orientation` of None is the pipeline's own."""
        turn, path = self.options["orientation"] if orientation is None else orientation, None
        pixels: Any
        if type(image) is OpenFile:
            self._refuse_bgr("a file")
            if orientation is None and turn == 1 and self.options["files"] == "upright_rgb":
                turn = "exif"
            path, image = image.entry if isinstance(image.entry, str) else None, image.image
            if type(image) is _core.Image:
                turn = None if turn == "exif" else turn
                return image if turn == 1 else self.native.turned(image, turn, None)
            turn = exif_orientation(image) if turn == "exif" else turn
            pixels = self._of_pil(self._colours_of(image))
        elif type(image) is np.ndarray:
            pixels = image
        elif is_pil(image):
            self._refuse_bgr("a PIL image")
            pixels = self._of_pil(loaded(image))
            turn = exif_orientation(image) if turn == "exif" else turn
        elif isinstance(image, Yuv):
            self._refuse_bgr("a YUV frame")
            pixels = pixels_of(image)
        elif isinstance(image, _core.Image) or is_tensor(image):
            pixels = image
        elif hasattr(image, "__array__") or hasattr(image, "__array_interface__"):
            pixels = np.asarray(image)
        else:
            raise wrong_type(
                "image", image, "a NumPy array, a PIL image, a tensor, a Yuv, or a file"
            )
        turn = 1 if turn == "exif" else turn
        return pixels if turn == 1 and path is None else self.native.turned(pixels, turn, path)

    def empty(self, shape: tuple[int, ...], *, is_for_torch: bool = False) -> Any:
        dtype = self.options["dtype"]
        if dtype != "bfloat16":
            return np.empty(shape, dtype)  # quicker than torch.empty, even with from_numpy
        if self.options["output"] == "numpy" and not is_for_torch:
            return np.empty(shape, _numpy_bfloat16())
        torch = sys.modules["torch"]
        return torch.empty(shape, dtype=torch.bfloat16, device="cpu")

    def finished(self, result: Any) -> Any:
        """From what `empty` gave to the kind of array that the user asked for."""
        if self.options["output"] == "torch" and type(result) is np.ndarray:
            return sys.modules["torch"].from_numpy(result)
        return result

    def _colours_of(self, image: Any) -> Any:
        """A decoded file in RGB, unless the pipeline has a use for what else it holds."""
        if self.options["files"] == "auto":
            channels, background = self.native.output_channels(3), self.options["background"]
            if channels == 4 or (channels == 1 and image.mode in ("1", "L", "LA")):
                return image
            if background is not None:
                image = laid_over(image, background)
            elif image.mode == "P" and self._may_be_for_masks:
                return image  # to be refused, as the PIL image would be
        return image if image.mode == "RGB" and "transparency" not in image.info else _plain(image)

    def _of_pil(self, image: Any) -> _core.Image:
        if image.mode == "P" and self._keeps_pixels:
            raise ValueError(
                "image has a palette, so uint8 output could mean two things: for its labels pass "
                "np.asarray of the PIL image, and for its colours pass image.convert('RGB') or, "
                "for a file, give the pipeline files='rgb'"
            )
        return pil_image(image, self.native, self.options["background"] is not None)

    def _refuse_bgr(self, kind: str) -> None:
        if self.options["bgr_input"]:
            raise ValueError(f"image is {kind}, which is never BGR; drop bgr_input")


def fill(job: _core.Job, pool: _core.Executor | None) -> None:
    raise_any(_core.fill([job], pool))


def _plain(image: Any) -> Any:
    image = as_rgb(image)
    image.info.pop("transparency", None)
    return image


def _numpy_bfloat16() -> Any:
    try:
        return importlib.import_module("ml_dtypes").bfloat16
    except ImportError:
        raise TypeError(
            'NumPy has no bfloat16: use output="torch", or install ml_dtypes, which adds it'
        ) from None
