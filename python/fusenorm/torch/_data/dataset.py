"""A dataset that gives a pipeline each sample's index and the epoch."""

import dataclasses
import operator
from collections.abc import Callable, Sequence
from typing import Any

from torch.utils.data import Dataset, IterableDataset

from ..._arrays import wrong_type
from ..._image.draw import from_fields
from ..._image.files import opened, raise_any
from ..._image.pipeline import Pipeline, runner_of
from .._chance import Key, checked, drawn
from .._fuse.chain import finish
from .._stored import dataset_state
from .annotations import Annotations
from .samples import Path, Place, image_path, part_at, replaced
from .shared import SharedEpoch
from .views import Views


class PipelineDataset(Dataset[Any]):
    """Runs `pipeline` on the image in each of `dataset`'s samples.

    Each sample draws from PyTorch's generator, unless the pipeline has a `seed` and `set_epoch` has
    been called. Its bits then depend on its index and the epoch alone, whichever worker or rank
    loads it. The public attributes of `dataset`, such as `classes`, can be read through it.

    Args:
        dataset: Has a length, and gives samples by index.
        pipeline: Or a transform, which is fused. With a list, the nth makes the sample's view n,
            and a file is decoded once for all. The image is then replaced by a list of results,
            and so is each place that the arguments below name.
        field: Where the image is in a sample. By default it is a tuple's or a list's first item, a
            dictionary's "image", or else the whole sample. Here and below, a place is a position, a
            key, or a tuple of them for a nested sample, such as (1, "boxes").
        mask: Where the labels are: integers or bools of shape (H, W) or (N, H, W), or a PIL image.
            They follow the image's crops, resize, flips and warps. Bools come out as uint8.
        mask_fill: The label for what lies outside the image.
        boxes: Where the (N, 4) boxes are, which `Draw.boxes_to_output` maps.
        per_box: A list of the places that have an entry for each box, such as its label. Boxes that
            leave the output are dropped from them all. Without it, such a box stays, as zeros.
        min_box_size: With `per_box`, a box is also dropped if a side is shorter in the output.
    """

    def __init__(
        self,
        dataset: Any,
        pipeline: Callable[..., Any] | Sequence[Callable[..., Any]],
        *,
        field: Place | None = None,
        mask: Place | None = None,
        mask_fill: int = 0,
        boxes: Place | None = None,
        per_box: list[Place] | None = None,
        min_box_size: float = 1,
    ) -> None:
        if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__"):
            raise TypeError(
                "dataset must give samples by index; give a stream to fusenorm.torch.Loader"
            )
        self.dataset = dataset
        self.pipeline: Any = pipeline
        self._field = field
        self._places = mask, mask_fill, boxes, per_box, min_box_size
        self._epoch = SharedEpoch()
        self._prepare()

    def set_epoch(self, epoch: int) -> None:
        """With a `seed`, call it before each epoch's loop. It reaches persistent workers too."""
        self._epoch.set(checked("epoch", epoch, bits=63))

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        if self._views.given is not self.pipeline:
            self._prepare()
        sample, views = self.dataset[index], self._views
        place = operator.index(index + len(self) if index < 0 else index)
        keys = self._keys(place)
        path = image_path(sample, self._field)
        image = opened(part_at(sample, path, "field"), views.max_pixels)
        named = self._annotations.paths(sample) if self._annotations else []
        is_whole = views.take_whole(sample, [path, *named], image)
        passages = views.passages(sample, path if is_whole else None, image, keys)
        results = raise_any(finish(list(passages)))
        if is_whole:
            return views.joined(results)
        moved = [self._moved(sample, image, view, key) for view, key in enumerate(keys)]
        for at in moved[0]:
            sample = replaced(sample, at, views.joined([parts[at] for parts in moved]))
        return replaced(sample, path, views.joined(results))

    def __getattr__(self, name: str) -> Any:
        # Not the private ones: a loader that found `__getitems__` would bypass the pipeline.
        if name.startswith("_") or "dataset" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.dataset, name)

    def __getstate__(self) -> dict[str, Any]:
        state = {k: v for k, v in vars(self).items() if k not in ("_views", "_annotations")}
        return {**state, "_epoch": self._epoch.stored()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dataset_state(state)
        vars(self).update(state, _epoch=SharedEpoch(state["_epoch"]))
        self._prepare()

    def _prepare(self) -> None:
        mask, _, boxes, *_ = self._places
        annotations = Annotations(*self._places)
        self._annotations = None if mask is None and boxes is None else annotations
        self._views = Views(self.pipeline)
        for chain in self._views.chains if self._annotations else []:
            if len(chain.steps) != 1 or not isinstance(chain.steps[0], Pipeline):
                expected = "a Pipeline, whose draws masks and boxes follow"
                raise wrong_type("pipeline", self.pipeline, expected)

    def _keys(self, index: int) -> list[Key]:
        epoch, keys = self._epoch.get(), []
        for view, chain in enumerate(self._views.chains):
            is_fixed = epoch is not None and chain.seed is not None
            keys.append(Key(index, epoch or 0 if is_fixed else drawn(), view))
        return keys

    def _moved(self, sample: Any, image: Any, view: int, key: Key) -> dict[Path, Any]:
        if self._annotations is None:
            return {}
        chain = self._views.chains[view]
        runner = runner_of(chain.steps[0])
        job = runner.job(image, key.sample, chain.epoch_of(key), key.view)
        # Masks and boxes are those of the upright image.
        draw = dataclasses.replace(from_fields(job.draw(0)), orientation=1)
        return self._annotations.moved(sample, runner, draw)
