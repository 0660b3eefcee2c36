"""Where a sample's randomness comes from.

Unless the user gives a seed, it comes from PyTorch's generator, as it does with torchvision. A
`Loader` draws one number from that, and derives each sample's randomness from it and a key. So its
threads never draw from the generator that the model uses.
"""

# mypy: allow-untyped-calls

import hashlib
import operator
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsIndex

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .._arrays import wrong_type


class Key(NamedTuple):
    """All that a sample's draws depend on. Without a `sample`, they use PyTorch's generator."""

    sample: int | None  # its index
    epoch: int = 0
    view: int = 0
    seed: int = 0  # for a transform that has none of its own


class _Scalar(threading.local):
    """Each thread refills one tensor, which is much quicker than making one for each number."""

    def __init__(self) -> None:
        with torch.inference_mode(False):  # or it could not be refilled outside that mode
            self.tensor = torch.empty((), dtype=torch.int64, device="cpu")


_scalar = _Scalar()


def drawn(generator: torch.Generator | None = None) -> int:
    """A number below 2**63, from `generator` or else PyTorch's."""
    return int(_scalar.tensor.random_(generator=generator).item())


def mixed(*parts: object) -> int:
    """A seed that depends on all the parts, and is the same in every process and version."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest(), "little")


def for_this_rank(seed: int) -> int:
    """Ranks often have one seed, yet must not augment alike."""
    is_distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    return mixed(seed, torch.distributed.get_rank() if is_distributed else 0)


def checked(name: str, value: SupportsIndex, least: int = 0, bits: int = 64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, value, "an integer") from None
    if not least <= number < 2**bits:
        raise ValueError(f"{name} is {number}, but must be from {least} to 2**{bits} - 1")
    return number


_TAKE_A_GENERATOR = {
    *(torch.rand, torch.randn, torch.randint, torch.randperm, torch.normal, torch.poisson),
    *(torch.bernoulli, torch.binomial, torch.multinomial, Tensor.bernoulli, Tensor.multinomial),
    *(torch._sample_dirichlet, torch._standard_gamma),  # behind torch.distributions
    *(Tensor.random_, Tensor.uniform_, Tensor.normal_, Tensor.bernoulli_, Tensor.cauchy_),
    *(Tensor.exponential_, Tensor.geometric_, Tensor.log_normal_),
}
# Older versions of PyTorch take no generator for these, so an empty tensor is filled instead.
_FILLS: dict[Any, Callable[..., Tensor]] = {
    torch.rand_like: Tensor.uniform_,
    torch.randn_like: Tensor.normal_,
}


class OwnGenerator(TorchFunctionMode):
    """While a thread is inside it, PyTorch's random functions use a generator seeded by `parts`.

    It may be entered again, and goes on where it was. It also stands in for `replaced`.
    """

    def __init__(self, *parts: object, replaced: torch.Generator | None = None) -> None:
        self._parts = parts
        self._replaced = replaced
        self._generator: torch.Generator | None = None  # most samples never need it

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if (function in _TAKE_A_GENERATOR or function in _FILLS) and self._is_ours(args, kwargs):
            self._generator = self._generator or torch.Generator().manual_seed(mixed(*self._parts))
            kwargs = {name: value for name, value in kwargs.items() if name != "generator"}
            if function in _FILLS:
                function, args, kwargs = _FILLS[function], [torch.empty_like(*args, **kwargs)], {}
            return function(*args, **kwargs, generator=self._generator)
        return function(*args, **kwargs)

    def _is_ours(self, args: Any, kwargs: dict[str, Any]) -> bool:
        is_on_cpu = all(each.is_cpu for each in args if isinstance(each, Tensor))
        is_on_cpu = is_on_cpu and str(kwargs.get("device") or "cpu") == "cpu"
        return is_on_cpu and kwargs.get("generator") in (None, self._replaced)
