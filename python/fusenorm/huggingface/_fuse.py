"""A fused processor is a copy whose class has a few methods more than the original's.

Those take over once transformers has checked and merged a call's settings. They hand the images to
the processor's family, or else pass the call on unchanged.
"""

import copy
import functools
import sys
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np

from .. import _core
from .._arrays import is_tensor, wrong_type
from .._image.pipeline import Pipeline
from .._threads import executor
from ._call import Call, require
from ._families import FAMILIES, Family
from ._inputs import fetched, frames_of, pixels_of
from ._settings import SCALING_SETTINGS, Settings

_Processor = TypeVar("_Processor")

# Every family obeys these settings, or else they change nothing.
_COMMON_SETTINGS = {
    *("do_resize", "size", "default_to_square", "resample", "crop_size", "do_convert_rgb"),
    *SCALING_SETTINGS,
    *("return_tensors", "data_format", "input_data_format", "device"),
    *("disable_grouping", "image_seq_length"),
}
# What planning raises for an input or a setting that it cannot take.
_REFUSALS = (ValueError, TypeError, ArithmeticError, LookupError)


def fuse(processor: _Processor, *, threads: int | None = None) -> _Processor:
    """A copy of a processor of transformers that gives the same bits, more quickly.

    It is an instance of the original's class, and is called, changed, pickled and saved as that is.
    A class, a setting or an input that fusenorm does not know runs the original's code, and `repr`
    says whether the processor is fused. It also takes the bytes of a JPEG as an image.

    Args:
        processor: An image processor, a video processor, or a whole processor, whose copy shares
            its tokenizer.
        threads: For each call. By default the torchvision back end has PyTorch's threads, and the
            Pillow one the caller's alone, as the originals do.
    """
    if threads is not None:
        executor(threads)
    parts = [name for name in ("image_processor", "video_processor") if hasattr(processor, name)]
    if parts:
        whole = copy.copy(processor)
        for name in parts:
            if (part := getattr(processor, name)) is not None:
                setattr(whole, name, fuse(part, threads=threads))
        return whole
    if not hasattr(processor, "preprocess"):
        raise wrong_type(
            "processor", processor, "an image, video or whole processor of transformers"
        )
    original: type = processor._original if isinstance(processor, _Copy) else type(processor)
    plain = copy.deepcopy(_as_instance_of(original, processor))
    result: _Processor = _as_instance_of(_class_for(original, threads, _obstacle(plain)), plain)
    return result


class _Copy:
    """It keeps its own state in the class, since transformers saves all of an instance's."""

    _original: ClassVar[Any]
    _threads: ClassVar[int | None]
    _note: ClassVar[str]

    def __repr__(self) -> str:
        return f"{super().__repr__()}({self._note})\n"

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """It is checked anew where it is loaded, which may have another transformers."""
        plain = _as_instance_of(self._original, self)
        return functools.partial(fuse, threads=self._threads), (plain,)


class _Fused(_Copy):
    backend: Any
    _family: ClassVar[Family]

    def _results(self, inputs: Any, arguments: tuple[Any, ...], settings: Settings) -> Any:
        """The BatchFeature. It raises one of `_REFUSALS` for a call that is the original's."""
        for key in settings.keys() - _COMMON_SETTINGS - set(self._family.settings):
            require(settings[key] is None or settings[key] is False, f"{key} to be unset")
        require(not any(map(callable, vars(self).values())), "the class's own methods")
        require(str(settings.get("device") or "cpu") == "cpu", "the CPU")
        if self.backend == "torchvision":
            torch = sys.modules["torch"]
            require(torch.get_default_dtype() == torch.float32, "float32 as the default type")
            require(not torch.compiler.is_compiling(), "to run outside torch.compile")
        call = Call(self, self._original, settings, self._pool())
        require(len(inputs) > 0, "an image")
        data = self._family.plan(call, self._pixels(inputs, settings), *arguments)
        # Lists of lists of numbers that may be ragged are no tensors.
        lists = {key: data.pop(key) for key in ("rows", "cols") if key in data}
        feature = sys.modules["transformers.image_processing_base"].BatchFeature
        results = feature(data, tensor_type=settings.get("return_tensors"))
        results.update(lists)
        return results

    def _results_or(self, original: Callable[[], Any], *call: Any) -> Any:
        try:
            return self._results(*call)
        except _REFUSALS:
            pass  # the original does the work, or refuses in its own words
        return original()

    def _pixels(self, inputs: Any, settings: Settings) -> list[Any]:
        raise NotImplementedError

    def _pool(self) -> _core.Executor | None:
        if self._threads is not None or self.backend == "pil":
            return executor(self._threads or 1)
        from .._norm.torch_threads import torch_executor  # the Pillow back end needs no PyTorch

        return torch_executor()


class _FusedImages(_Fused):
    def fetch_images(self, image_url_or_urls: Any) -> Any:
        return self._original.fetch_images(self, fetched(image_url_or_urls, self.backend))

    def _preprocess_image_like_inputs(self, images: Any, *arguments: Any, **settings: Any) -> Any:
        images = self._original._prepare_images_structure(self, images)
        original = self._original._preprocess_image_like_inputs
        return self._results_or(
            lambda: original(self, images, *arguments, **settings), images, arguments, settings
        )

    def _pixels(self, inputs: Any, settings: Settings) -> list[Any]:
        return [
            self._pixels(each, settings)
            if isinstance(each, list | tuple)
            else pixels_of(self, each, settings)
            for each in inputs
        ]


class _FusedVideos(_Fused):
    def _prepare_input_videos(
        self, videos: Any, input_data_format: Any = None, **settings: Any
    ) -> Any:
        """The original would copy frames whose channels come last into planes."""
        if all(type(video) is np.ndarray and video.ndim == 4 for video in videos):
            videos = [sys.modules["torch"].from_numpy(video) for video in videos]
        if input_data_format in (None, "channels_last") and all(map(_has_colours_last, videos)):
            videos = [video.permute(0, 3, 1, 2) for video in videos]
            input_data_format = "channels_first"
        return self._original._prepare_input_videos(
            self, videos, input_data_format=input_data_format, **settings
        )

    def _preprocess(self, videos: Any, **settings: Any) -> Any:
        def original() -> Any:
            return self._original._preprocess(self, [v.contiguous() for v in videos], **settings)

        return self._results_or(original, videos, (), settings)

    def _pixels(self, inputs: Any, settings: Settings) -> list[Any]:
        return [frames_of(video) for video in inputs]


def _has_colours_last(video: Any) -> bool:
    return is_tensor(video) and video.shape[3:] == (3,) and video.shape[1] not in (1, 3, 4)


def _as_instance_of(kind: type, processor: Any) -> Any:
    other: Any = object.__new__(kind)
    vars(other).update(vars(processor))
    return other


@functools.cache
def _class_for(original: type, threads: int | None, obstacle: str | None) -> Any:
    """It has the original's name, which is what transformers saves."""
    name = original.__name__
    members: dict[str, Any] = {"__module__": original.__module__, "__doc__": original.__doc__}
    members.update(_original=original, _threads=threads, _note="fused by fusenorm")
    if obstacle is not None:
        return type(name, (_Copy, original), {**members, "_note": f"not fused: {obstacle}"})
    methods = _FusedVideos if name.endswith("VideoProcessor") else _FusedImages
    return type(
        name, (methods, original), {**members, "_family": FAMILIES[name.removesuffix("Pil")]}
    )


# By a processor's class and settings, as its repr gives them.
_verdicts: dict[tuple[type, str], str | None] = {}


def _obstacle(plain: Any) -> str | None:
    """Why the processor cannot be fused, if it cannot."""
    kind = type(plain)
    is_own = kind.__module__.startswith("transformers.models.")
    if is_own and getattr(plain, "backend", None) not in ("pil", "torchvision"):
        return "this version of transformers is too old"
    if not is_own or kind.__name__.removesuffix("Pil") not in FAMILIES:
        return "fusenorm does not know its class"
    if any(map(callable, vars(plain).values())):
        return "it has methods of its own"
    key = kind, repr(vars(plain))
    if key not in _verdicts:
        _verdicts[key] = _difference(plain)
    return _verdicts[key]


def _difference(plain: Any) -> str | None:
    """transformers changes often, so each processor is first compared with it on small inputs."""
    random, settings = np.random.default_rng(0), {"do_resize": True, "return_tensors": None}
    inputs = [random.integers(0, 256, (*size, 3), np.uint8) for size in ((70, 115), (61, 40))]
    Pipeline()(inputs[0])  # what is wrong with fusenorm itself, such as its target, is an error
    if type(plain).__name__.endswith("VideoProcessor"):
        inputs = [np.stack([image, image // 2, 255 - image]) for image in inputs]
        settings["do_sample_frames"] = False

    class Strict(_class_for(type(plain), 1, None)):  # type: ignore[misc]
        def _results_or(self, original: Callable[[], Any], *call: Any) -> Any:
            return self._results(*call)

    try:
        got = _as_instance_of(Strict, plain)(inputs, **settings)
        is_alike = _alike(dict(got), dict(plain(inputs, **settings)))
    except Exception as error:
        return f"a trial ended with {error!r}"
    return None if is_alike else "its results in a trial differed from the original's"


def _alike(got: Any, wanted: Any) -> bool:
    if type(got) is not type(wanted):
        return False
    if isinstance(wanted, dict):
        return _alike(list(got.items()), list(wanted.items()))
    if isinstance(wanted, list | tuple):
        return len(got) == len(wanted) and all(map(_alike, got, wanted))
    is_same_type = getattr(got, "dtype", None) == getattr(wanted, "dtype", None)
    return is_same_type and np.array_equal(got, wanted)
