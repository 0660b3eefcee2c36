"""A transform's steps, and the way that a sample takes through them."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeAlias

import torch

from ... import _core
from ..._image.draw import from_fields
from ..._image.files import MAX_PIXELS, FolderPath, OpenFile
from ..._image.pipeline import Pipeline, runner_of
from ..._image.runner import Runner
from .._chance import Key, OwnGenerator, drawn
from .kinds import PIL_KINDS, SOURCES, Kind, Unmade, as_source, tv_class
from .outline import usual_kind
from .parts import Parts
from .runs import Run, annotated_run, longest_run

# It yields each job that must be filled before it can go on, and returns the result.
Passage: TypeAlias = Generator[_core.Job, None, Any]
# Aims the last job at the sample's place in a batch, and gives what stands for the result. It also
# takes the output's shape and type, and whether that is to be channels-last.
Slot: TypeAlias = Callable[[_core.Job, tuple[int, ...], str, bool], Any]


class Chain:
    """`seed` is None if neither `fuse` nor a pipeline among the steps was given one."""

    def __init__(
        self, steps: Sequence[Any], seed: int | None, draft: bool, *, takes_samples: bool
    ) -> None:
        self.takes_samples = takes_samples
        self.steps = steps
        self.draft = draft
        own = [runner_of(step) for step in steps if isinstance(step, Pipeline)]
        self.seed = 0 if seed is None and any(r.options["seed"] is not None for r in own) else seed
        self.max_pixels: int = min((r.options["max_pixels"] for r in own), default=MAX_PIXELS)
        self._file_kind = usual_kind(steps)  # what a file stands for
        # A user's step may return any kind of image, so each place has a run for every kind, both
        # alone and with annotations.
        self._runs: list[dict[tuple[Kind | None, bool], Run]] = []
        for place in range(len(steps)):
            runs = {(kind, False): longest_run(steps, place, kind, draft) for kind in SOURCES}
            for (kind, _), run in list(runs.items()):
                runs[kind, True] = annotated_run(run, steps, place, kind, draft)
            self._runs.append({key: run for key, run in runs.items() if isinstance(run, Run)})
        self._runs.append({})

    def epoch_of(self, key: Key) -> int:
        """For its pipelines. They have seeds of their own, so ours moves the epoch far away."""
        seed = key.seed if self.seed is None else self.seed
        return (key.epoch + seed * 0x9E3779B97F4A7C15) % 2**64

    def takes_files(self) -> bool:
        """Otherwise the first step may be the user's own reader of files."""
        is_own = bool(self.steps) and type(self.steps[0]) is Pipeline
        return is_own or (_may_fuse() and (self._file_kind, False) in self._runs[0])

    def standing_for(self, image: Any, *, is_alone: bool) -> Any:
        """What to pass on for a sample's image, which differs if that is an open file."""
        if type(image) is not OpenFile:
            return image
        kind = PIL_KINDS["RGB"] if type(image.entry) is FolderPath else self._file_kind
        # Among other tensors, v2 knows the image only by its class.
        is_marked = kind.holder == "tensor" and not is_alone
        return Unmade(image, kind._replace(holder="Image") if is_marked else kind, image)

    def passage(
        self, sample: Any, key: Key, is_unpacked: bool = False, slot: Slot | None = None
    ) -> Passage:
        """Steps that run themselves get `*sample` if `is_unpacked`."""
        epoch, chance = self.epoch_of(key), None
        steps, place, may_fuse = self.steps, 0, _may_fuse()
        while place < len(steps):
            step = steps[place]
            # The user's pipelines may have one seed, so each gets views of its own.
            own_view = key.view if len(steps) == 1 else key.view ^ (place + 1) << 32
            if type(step) is Pipeline and not is_unpacked:
                runner, place = runner_of(step), place + 1
                image = sample.pixels if type(sample) is Unmade else sample
                job = runner.job(image, _index_for(runner, key), epoch, own_view)
                if slot is not None and place == len(steps):
                    sample = slot(job, job.shape(0), runner.options["dtype"], False)
                else:
                    sample = runner.finished(runner.aim(job))
                yield job
                continue
            parts = _parts_of(sample)
            if may_fuse and (begun := self._begun(sample, parts, place, key, epoch, slot)):
                job, sample, place = begun
                yield job
                continue
            sample, place = _made(sample, parts), place + 1
            if key.sample is not None and chance is None:
                chance = OwnGenerator(key.sample, epoch, key.view)
            with chance or contextlib.nullcontext():
                if isinstance(step, Pipeline) and not is_unpacked:
                    sample = step(sample, _index_for(runner_of(step), key), epoch, view=own_view)
                else:
                    sample = step(*sample) if is_unpacked else step(sample)
        return _made(sample, _parts_of(sample))

    def _begun(
        self, sample: Any, parts: Parts | None, place: int, key: Key, epoch: int, slot: Slot | None
    ) -> tuple[_core.Job, Any, int] | None:
        """The job for the run from `place` on, the sample once that is filled, and the next place.
        None if the step there must run itself."""
        if parts is not None and parts.image is None:
            return None
        image = sample if parts is None else parts.leaves[parts.image]  # type: ignore[index]
        pixels, kind = as_source(image)
        run = self._runs[place].get((kind, bool(parts and parts.annotations)))
        if run is None or (parts is not None and not run.takes(parts)):
            return None
        runner, index = run.runner, _index_for(run.runner, key)
        frames = pixels.shape[:-3] if type(pixels) is torch.Tensor else ()
        if frames and "timm" in run.libraries:  # whose steps draw anew for each
            return None
        count = frames[0] if frames else 1
        images = pixels if frames else [runner.readable(pixels, None)]
        try:
            job = _core.Job(
                runner.native, images, [index] * count, epoch, [key.view] * count, None, None
            )
        except ValueError:
            # No draw suits an image of this size. The step copes, or has an error of its own.
            return None
        if parts is not None and run.moves is not None:
            draw = from_fields(job.draw(0))
            if not all(run.moves.takes(parts.leaves[at], draw) for at in parts.annotations):
                return None
            for at in parts.annotations:
                parts.leaves[at] = run.moves.moved(parts.leaves[at], draw)
        is_last = run.end == len(self.steps) and run.kind.holder != "pil"
        shape = (*frames, *job.shape(0))
        if slot is not None and is_last:
            result = slot(job, shape, runner.options["dtype"], run.is_channels_last)
        else:
            result = runner.empty(shape)
            job.aim(result, shape, 0 if frames else None, None)
            result = self._as_kind(result, run, image)
        if parts is None:
            return job, result, run.end
        parts.leaves[parts.image] = result  # type: ignore[index]
        return job, parts.joined(), run.end

    def _as_kind(self, pixels: Any, run: Run, source: Any) -> Any:
        """A pipeline's output, which is not filled yet, as the original steps would give it."""
        if run.kind.holder == "pil":
            return Unmade(pixels, run.kind, source.info)
        tensor = run.runner.finished(pixels)
        tensor = tensor.movedim(-1, -3) if run.is_channels_last else tensor
        holder = run.kind.holder
        return tensor if holder == "tensor" else tensor.as_subclass(tv_class(holder))


def finish(passages: Sequence[Passage]) -> list[Any]:
    """Each one's result or exception. They go in step, so those on one file share its decoding."""
    results: list[Any] = [None] * len(passages)
    going = list(range(len(passages)))
    while going:
        jobs = {}
        for place in going:
            try:
                jobs[place] = next(passages[place])
            except StopIteration as end:
                results[place] = end.value
            except Exception as error:
                results[place] = error
        going = []
        for place, failure in zip(jobs, _core.fill(list(jobs.values()), None), strict=True):
            if failure is None:
                going.append(place)
            else:
                results[place] = failure
    return results


def _parts_of(sample: Any) -> Parts | None:
    return Parts(sample) if isinstance(sample, (tuple, list, dict)) else None


def _made(sample: Any, parts: Parts | None) -> Any:
    if parts is None:
        return sample.made() if type(sample) is Unmade else sample
    if not any(type(leaf) is Unmade for leaf in parts.leaves):
        return sample
    parts.leaves = [_made(leaf, None) for leaf in parts.leaves]
    return parts.joined()


def _index_for(runner: Runner, key: Key) -> int | None:
    return drawn() if key.sample is None and runner.is_random else key.sample


def _may_fuse() -> bool:
    """ToTensor gives the default type, and the steps after it compute in that."""
    return torch.get_default_dtype() is torch.float32
