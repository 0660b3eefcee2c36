"""Runs a transform of torchvision's or timm's as pipelines."""

from collections.abc import Callable
from typing import Any, Literal, SupportsIndex, TypeAlias

import torch

from ..._arrays import wrong_type
from ..._image.files import is_file, opened, raise_any
from ..._image.pipeline import Pipeline
from .._chance import Key, checked
from .chain import Chain, finish
from .outline import outline
from .output import Output
from .reading import library_of
from .steps import flattened

Layout: TypeAlias = Literal["nchw", "nhwc", "channels_last"]
_FOR_IMAGES = ("classic", "timm", "torch")  # whose transforms take no whole sample


def fuse(
    transform: Callable[..., Any],
    *,
    seed: int | None = None,
    draft: bool | None = None,
    dtype: Any = None,
    layout: Layout | None = None,
) -> "FusedTransform":
    """Returns a quicker transform with the same distribution, to be called as before.

    Each run of steps that fusenorm knows becomes one `Pipeline`. Any other step runs itself, on
    the kind of image that it got before. Print the result to see which, and why. The steps are
    read now, so fuse again after changing one. Fusing again keeps the options that are not given.

    Args:
        transform: torchvision's, classic or v2; timm's; or a `Pipeline`.
        seed: Fixes a `Loader`'s samples, which otherwise follow PyTorch's generator. A call with
            an `index` takes None for 0.
        draft: Lets the decoder shrink a large JPEG file before the resize, as for a `Pipeline`.
        dtype: float16 or bfloat16, to which the float32 result is rounded.
        layout: "channels_last" keeps the shape (C, H, W) but stores the channels last, as does a
            `Loader`'s batch. "nhwc" gives the shape (H, W, C).
    """
    options = (seed, draft, dtype, layout)
    if isinstance(transform, FusedTransform):
        if options == (None,) * 4:
            return transform
        transform, *before = transform._arguments
        options = tuple(b if a is None else a for a, b in zip(options, before, strict=True))
    if isinstance(transform, type) or not callable(transform):
        raise wrong_type("transform", transform, "a transform, such as a Compose of steps")
    return FusedTransform(transform, *options)


class FusedTransform:
    """What `fuse` returns. It can be pickled if the original can.

    Attributes:
        stages: For an RGB image, the pipelines, and between them the steps that run themselves.
    """

    def __init__(
        self,
        transform: Callable[..., Any],
        seed: int | None = None,
        draft: bool | None = None,
        dtype: Any = None,
        layout: Layout | None = None,
    ) -> None:
        self._arguments: tuple[Any, ...] = transform, seed, draft, dtype, layout
        steps: list[Any] = []
        seed = None if seed is None else checked("seed", seed)
        for step in flattened(transform):
            inner = step._chain if isinstance(step, FusedTransform) else None
            steps += inner.steps if inner else [step]
            draft = draft or bool(inner and inner.draft)
            if seed is None and inner and inner.seed is not None:
                seed = 0  # an inner seed only says that the samples are to be fixed
        has_output = dtype is not None or layout not in (None, "nchw")
        if (draft or has_output) and isinstance(transform, Pipeline):
            raise ValueError("give draft, dtype and layout to the Pipeline itself")
        steps += [_output(dtype, layout or "nchw")] if has_output else []
        is_for_images = isinstance(transform, Pipeline) or library_of(transform) in _FOR_IMAGES
        self._chain: Chain = Chain(steps, seed, bool(draft), takes_samples=not is_for_images)
        self._outline = tuple(outline(steps, bool(draft)))
        self.stages: tuple[Any, ...] = tuple(step for step, _ in self._outline)

    def __call__(
        self,
        image: Any,
        *others: Any,
        index: SupportsIndex | None = None,
        epoch: SupportsIndex = 0,
        view: SupportsIndex = 0,
    ) -> Any:
        """Without `index`, the draws come from PyTorch's generator.

        If the first stage is a pipeline, the image may also be a file.

        A v2 transform or a user's own takes a whole sample, as before. For the others, `index` and
        `epoch` may also follow the image, as for a `Pipeline`.
        """
        is_key = len(others) in (1, 2) and all(hasattr(other, "__index__") for other in others)
        if is_key and not self._chain.takes_samples:
            if index is not None or (len(others) == 2 and epoch != 0):
                raise TypeError("index or epoch is given twice")
            index, epoch, others = others[0], others[1] if len(others) == 2 else epoch, ()
        sample = None if index is None else checked("index", index)
        key, chain = Key(sample, checked("epoch", epoch), checked("view", view)), self._chain
        if is_file(image) and chain.takes_files():
            image = chain.standing_for(opened(image, chain.max_pixels), is_alone=not others)
        passage = chain.passage((image, *others) if others else image, key, bool(others))
        return raise_any(finish([passage]))[0]

    def __repr__(self) -> str:
        lines = (
            " ".join(repr(step).split()) + (why and f"  # {why}") for step, why in self._outline
        )
        return "".join(["fuse(\n", *(f"    {line}\n" for line in lines), ")"])

    def __reduce__(self) -> tuple[Any, ...]:
        return FusedTransform, self._arguments


def chain_of(transform: FusedTransform) -> Chain:
    return transform._chain


def _output(dtype: Any, layout: str) -> Output:
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    if dtype is not None and name not in ("float32", "float16", "bfloat16"):
        raise ValueError(f"dtype is {dtype!r}, but must be float32, float16 or bfloat16")
    if layout not in ("nchw", "nhwc", "channels_last"):
        raise ValueError(f"layout is {layout!r}, but must be 'nchw', 'nhwc' or 'channels_last'")
    return Output(None if dtype is None else getattr(torch, name), layout)
