"""The ways in which a pipeline runs a batch: in one call, with files, or image by image."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import is_tensor
from ._choices import Choice, Choices, each
from ._files import as_entry, decoded, is_file, is_file_type, naming
from ._padding import Padding, wants_padding

if TYPE_CHECKING:
    from ._pipeline import Pipeline


def run_batch(
    pipeline: "Pipeline",
    images: Any,
    choices: Choices,
    pad: Any,
    out: Any,
    pool: _core.Executor | None,
) -> tuple[Any, Any]:
    """The batch, and its mask if it is padded."""
    # An array of objects or of strings is a list of images or of paths.
    is_array = is_tensor(images) or (
        isinstance(images, np.ndarray) and images.dtype.kind not in "OU"
    )
    if not is_array and not isinstance(images, Sequence | np.ndarray):
        results = _run_each(pipeline, images, choices, wants_padding(pad), out, pool)
        if results:
            return _stacked(pipeline, results, pad, out)
        images = []
    choices = choices.listed(len(images) if getattr(images, "ndim", 1) else 0)
    # The binding refuses an array of another rank, which must not be taken for a list.
    is_whole = is_array and (images.ndim != 4 or set(choices.orientations) <= {1, "exif"})
    has_files = not is_array and any(map(is_file_type, set(map(type, images))))
    if has_files:
        images = list(map(as_entry, images))
    elif not is_whole:
        images = [
            one if type(one) is np.ndarray and turn == 1 else pipeline._pixels(one, turn)
            for one, turn in zip(images, choices.orientations, strict=True)
        ]
        # From here on each image carries its orientation.
        choices = choices._replace(orientations=[1] * len(images))

    padding = None
    if wants_padding(pad):
        pairs = enumerate(choices.along(images))
        padding = Padding(pad, [_output_size(pipeline, place, *pair) for place, pair in pairs])
    if has_files:
        result = run_files(pipeline, images, choices, out, pipeline._empty, pool, padding, True)
    else:
        to = padding.around(out) if padding else out
        result = pipeline._native.run_batch(images, *choices[:4], to, pipeline._empty, pool)
    return result, padding.mask if padding else None


def run_files(
    pipeline: "Pipeline",
    entries: list[Any],
    choices: Choices,
    out: Any,
    allocate: Any,
    pool: _core.Executor | None,
    padding: Padding | None = None,
    is_batch: bool = False,
) -> Any:
    """The binding runs the JPEGs among the entries, and the rest follow one by one."""
    pipeline._refuse_bgr("a file")
    native = pipeline._native

    def size_of_first() -> tuple[int, int]:
        with naming(entries[0], 0 if is_batch else None):
            return pipeline._size_of(entries[0], choices.orientations[0])

    to = padding.around(out) if padding else out
    result, unfinished = native.run_files(
        entries, choices.orientations, is_batch, size_of_first, *choices[:4], to, allocate, pool
    )
    for place, error in unfinished:
        image = entries[place]
        with naming(image, place if is_batch else None):
            if error is not None:
                raise error
            if is_file(image):
                channels = native.output_channels(3)
                # Four keep a file's alpha, which only a pipeline that keeps pixels would show.
                if native.has_background and native.output_channels(4) == 3:
                    channels = 4
                image = decoded(image, channels, pipeline._options["max_pixels"])
            slot = result[place] if is_batch else result
            to = padding.around(slot, place) if padding else slot
            pipeline._run(image, *choices.at(place), to, allocate, pool)
    return result


def _output_size(pipeline: "Pipeline", place: int, image: Any, choice: Choice) -> tuple[int, int]:
    draw = choice.draw
    if draw is None:
        with naming(image, place):
            size = pipeline._size_of(image, choice.orientation)
            key = choice.sample_index, choice.epoch
            draw = pipeline.sample(*size, *key, view=choice.view, orientation=1)
    _, _, height, width = draw.window
    return height, width


def _run_each(
    pipeline: "Pipeline",
    images: Any,
    choices: Choices,
    may_differ: bool,
    out: Any,
    pool: _core.Executor | None,
) -> list[Any]:
    """Runs an iterator's images as they come, since a video reader may reuse one buffer."""
    # NumPy may lack the type of a tensor.
    is_bfloat16 = pipeline._options["dtype"] == "bfloat16"
    allocate = out.new_empty if is_bfloat16 and is_tensor(out) else pipeline._empty
    results: list[Any] = []
    for place, (image, choice) in enumerate(choices.along(each(images, "images"))):
        try:
            results.append(pipeline._run(image, *choice, None, allocate, pool))
        except ValueError as error:
            raise ValueError(f"image {place}: {error}") from None
        shape, first = tuple(results[-1].shape), tuple(results[0].shape)
        channels = -1 if pipeline._options["layout"] == "nhwc" else 0
        if shape[channels] != first[channels] or (shape != first and not may_differ):
            raise ValueError(
                f"image {place}: its output has the shape {shape}, but must have that of image "
                f"0's, {first}"
            )
    return results


def _stacked(pipeline: "Pipeline", results: list[Any], pad: Any, out: Any) -> tuple[Any, Any]:
    if not wants_padding(pad):
        return pipeline._native.stack(results, out, pipeline._empty), None
    rows = 0 if pipeline._options["layout"] == "nhwc" else 1
    padding = Padding(pad, [(result.shape[rows], result.shape[rows + 1]) for result in results])
    return pipeline._native.stack(results, padding.around(out), pipeline._empty), padding.mask
