"""What a call chooses for each image of a batch: its key or its draw, and its orientation."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ._arrays import wrong_type
from ._draw import Draw, checked_draw
from ._images import checked_orientation

_END = object()


class Choice(NamedTuple):
    """For one image, in the order in which `Pipeline._run` takes them."""

    orientation: Any
    sample_index: Any
    epoch: Any
    view: Any
    draw: Draw | None


class Choices(NamedTuple):
    """Each but the epoch is an iterable or None. One orientation may stand for all."""

    indices: Any
    epoch: Any
    views: Any
    draws: Any
    orientations: Any

    def listed(self, count: int) -> "Choices":
        """As lists. The binding refuses keys and draws that are too few or too many."""
        # One entry too many is enough for that, and an iterator may never end.
        indices, views, draws = (
            None if items is None else list(each(items, name, count + 1))
            for name, items in self._iterables()[:3]
        )
        if not self._has_orientation_each():
            orientations = [checked_orientation(self.orientations)] * count
        else:
            given = each(self.orientations, "orientation", count + 1)
            orientations = list(map(checked_orientation, given))
        if len(orientations) != count:
            raise ValueError(
                f"orientation must be one value, or one for each of the {count} images"
            )
        draws = None if draws is None else list(map(checked_draw, draws))
        return Choices(indices, self.epoch, views, draws, orientations)

    def along(self, images: Iterable[Any]) -> Iterator[tuple[Any, Choice]]:
        """Each image with its choice. It asks for an image only when the last one is done with."""
        given = {name: iter(each(v, name)) for name, v in self._iterables() if v is not None}
        count = 0
        for count, image in enumerate(images, 1):
            entries = {name: next(items, _END) for name, items in given.items()}
            for name, entry in entries.items():
                if entry is _END:
                    raise ValueError(f"{name} has {count - 1} entries, but there are more images")
            yield (
                image,
                Choice(
                    checked_orientation(entries.get("orientation", self.orientations)),
                    entries.get("indices"),
                    self.epoch,
                    entries.get("views", 0),
                    checked_draw(entries["draws"]) if "draws" in entries else None,
                ),
            )
        for name, items in given.items():
            if count > 0 and next(items, _END) is not _END:
                raise ValueError(f"{name} has too many entries for the {count} images")

    def at(self, place: int) -> Choice:
        """Of lists that the binding has accepted."""
        return Choice(
            self.orientations[place],
            self.indices[place] if self.indices else None,
            self.epoch,
            self.views[place] if self.views else 0,
            self.draws[place] if self.draws else None,
        )

    def _has_orientation_each(self) -> bool:
        one = self.orientations
        return (
            isinstance(one, Iterable) and not isinstance(one, str) and getattr(one, "ndim", 1) > 0
        )

    def _iterables(self) -> list[tuple[str, Any]]:
        orientations = self.orientations if self._has_orientation_each() else None
        return [
            ("indices", self.indices),
            ("views", self.views),
            ("draws", self.draws),
            ("orientation", orientations),
        ]


def each(items: Any, name: str, limit: int | None = None) -> Iterable[Any]:
    if hasattr(items, "tolist"):
        items = items.tolist()
    if not isinstance(items, Iterable):
        raise wrong_type(name, items, "a list")
    return itertools.islice(items, limit)


def key_error(index: str, draw: str | None, *, is_missing: bool) -> ValueError:
    if not is_missing:
        return ValueError(f"give {index} or {draw}, but not both")
    return ValueError(
        f"this pipeline has random steps, so it needs {index}=: a sample's place in the dataset "
        "picks its draws. fusenorm.torch.PipelineDataset supplies it"
    )
