"""Reads a dataset's samples for a loader, and says which transform each still needs."""

import bisect
import dis
import functools
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from torch.utils.data import ChainDataset, ConcatDataset, Subset

from ..._image.files import FolderPath
from .dataset import PipelineDataset
from .views import Views

Reader: TypeAlias = Callable[[Any], tuple[Any, Views | None]]


def reader_of(dataset: Any, views: Views | None, fused: dict[int, Views]) -> Reader:
    """`views` are the loader's own. `fused` keeps those of folders, which often share one."""
    if type(dataset) is Subset:
        inner, indices = reader_of(dataset.dataset, views, fused), dataset.indices
        return lambda index: inner(indices[index])
    if type(dataset) is ConcatDataset:
        readers = [reader_of(each, views, fused) for each in dataset.datasets]
        starts = [0, *dataset.cumulative_sizes]

        def read_from_its_part(index: int) -> tuple[Any, Views | None]:
            index = range(starts[-1])[index]
            part = bisect.bisect_right(starts, index) - 1
            return readers[part](index - starts[part])

        return read_from_its_part
    if not _is_plain_folder(dataset) or (views is None and dataset.transform is None):
        return lambda index: (dataset[index], views)
    if views is None and id(dataset.transform) not in fused:
        fused[id(dataset.transform)] = Views(dataset.transform)
    own = views or fused[id(dataset.transform)]

    def read_path(index: int) -> tuple[Any, Views | None]:
        (path, target), relabel = dataset.samples[index], dataset.target_transform
        return (FolderPath(path), target if relabel is None else relabel(target)), own

    return read_path


def runs_users_code(dataset: Any) -> bool:
    """Only then can reading a sample draw a random number."""
    return not all(
        type(each) in (list, tuple) or (_is_plain_folder(each) and each.target_transform is None)
        for each in innermost(dataset)
    )


def reads_many(dataset: Any) -> bool:
    """Whether a DataLoader would ask it for a whole batch at once."""
    while type(dataset) is Subset:
        dataset = dataset.dataset
    return callable(getattr(type(dataset), "__getitems__", None))


def is_known(dataset: Any) -> bool:
    """Whether several threads can surely read it at once."""
    return all(type(each) in (list, tuple) or _is_plain_folder(each) for each in innermost(dataset))


def check_dataset(dataset: Any, *, has_pipeline: bool, threads: int) -> None:
    for each in innermost(dataset):
        if has_pipeline and _has_transform(each):
            raise ValueError(
                f"the dataset, a {type(each).__name__}, has a transform of its own, so each image "
                "would be transformed twice: leave out the loader's, or set the dataset's to None"
            )
    if threads > 0 and resets_generators(dataset):
        raise ValueError(
            "the dataset's __getitem__ resets a random generator that all threads share: pass the "
            "image and its tv_tensors.Mask to one v2 transform, or give num_workers=0, or keep the "
            "DataLoader"
        )


def resets_generators(dataset: Any) -> bool:
    """That is an old way to make an image and its mask draw alike."""
    return any(_resets_generators(kind) for kind in set(map(type, innermost(dataset))))


@functools.lru_cache(maxsize=64)
def _resets_generators(kind: type) -> bool:
    """Looks through __getitem__, and the methods and the module's functions that it names."""
    resets = {("torch", "manual_seed"), ("random", "manual_seed"), ("random", "seed")}
    functions = [vars(base).get("__getitem__") for base in kind.__mro__]
    for function in functions:
        if not inspect.isfunction(function):
            continue
        names = [
            step.argval for step in dis.get_instructions(function) if step.opcode in dis.hasname
        ]
        if "set_rng_state" in names or resets & set(itertools.pairwise(names)):
            return True
        for space, name in itertools.product(
            [function.__globals__, *map(vars, kind.__mro__)], names
        ):
            found = getattr(space.get(name), "__func__", space.get(name))
            is_own = inspect.isfunction(found) and found.__module__ == function.__module__
            functions += [found] * (is_own and found not in functions)
    return False


def innermost(dataset: Any) -> Iterator[Any]:
    if isinstance(dataset, Subset):
        yield from innermost(dataset.dataset)
    for each in dataset.datasets if isinstance(dataset, ConcatDataset | ChainDataset) else ():
        yield from innermost(each)
    if type(dataset) not in (Subset, ConcatDataset, ChainDataset):
        yield dataset


def _has_transform(dataset: Any) -> bool:
    # A method of that name is no transform, and torchvision keeps a target's in `transforms` too.
    found = (inspect.getattr_static(dataset, name, None) for name in ("transform", "transforms"))
    own = getattr(dataset, "__dict__", {})
    has_steps = any(type(v).__name__ == "Compose" and "target" not in k for k, v in own.items())
    is_formatted = own.get("_format_type") == "custom"  # Hugging Face's with_transform
    return (
        has_steps
        or is_formatted
        or isinstance(dataset, PipelineDataset)
        or any(
            callable(each)
            and each not in vars(type(dataset)).values()
            and type(each).__name__ != "StandardTransform"
            for each in found
        )
    )


def _is_plain_folder(dataset: Any) -> bool:
    """Whether it is torchvision's ImageFolder, and opens its files as that does by default."""
    folders: Any = sys.modules.get("torchvision.datasets.folder")
    if folders is None or not isinstance(dataset, folders.DatasetFolder):
        return False
    uses_pillow = sys.modules["torchvision"].get_image_backend() == "PIL"
    return type(dataset).__getitem__ is folders.DatasetFolder.__getitem__ and (
        dataset.loader is folders.pil_loader
        or (dataset.loader is folders.default_loader and uses_pillow)
    )
