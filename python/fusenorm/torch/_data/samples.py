"""Reads and replaces the parts of a dataset's sample, which may be nested."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from ..._image.files import is_file

# A key or a position, or a tuple of them that leads into a nested sample.
Place: TypeAlias = int | str | tuple[int | str, ...]
Path: TypeAlias = tuple[Any, ...]


def path_of(place: Place) -> Path:
    return place if isinstance(place, tuple) else (place,)


def image_path(sample: Any, field: Place | None) -> Path:
    if field is None and isinstance(sample, (tuple, list)):
        return (0,)
    if field is None:
        return ("image",) if isinstance(sample, (dict, Mapping)) and not is_file(sample) else ()
    # A dictionary's key may itself be a tuple.
    return (field,) if isinstance(sample, Mapping) and field in sample else path_of(field)


def part_at(sample: Any, path: Path, option: str) -> Any:
    """`option` is the argument with which the user names the place."""
    for key in path:
        if isinstance(sample, (tuple, list)):
            if isinstance(key, str) or not -len(sample) <= key < len(sample):
                # An IndexError would end a loop over the dataset without a word.
                raise ValueError(
                    f"a sample has {len(sample)} items but no item {key!r}; name one with {option}="
                )
        elif isinstance(sample, (dict, Mapping)) and key not in sample:
            raise ValueError(f"a sample has {list(sample)} but no {key!r}; name one with {option}=")
        sample = sample[key]
    return sample


def replaced(sample: Any, path: Path, part: Any) -> Any:
    """A copy with another part. The dataset may give the same sample again, so that is kept."""
    if not path:
        return part
    items: Any = list(sample) if isinstance(sample, (tuple, list)) else dict(sample)
    items[path[0]] = replaced(sample[path[0]], path[1:], part)
    if not isinstance(sample, tuple):
        return items
    return sample._make(items) if hasattr(sample, "_make") else tuple(items)
