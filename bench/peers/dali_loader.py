"""NVIDIA's DALI, on the CPU alone."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

from image_peers import MEAN, STD


class DaliLoader:
    """The training recipe on one file. As in fusenorm, only the crop is decoded."""

    def __init__(
        self, path: Path, has_rand_augment: bool, samples: int, batch_size: int, threads: int
    ) -> None:
        dali = importlib.import_module("nvidia.dali")
        policy = importlib.import_module("nvidia.dali.auto_aug.rand_augment")

        def graph() -> Any:
            files, labels = dali.fn.readers.file(files=[str(path)] * samples)
            images = dali.fn.decoders.image_random_crop(files, device="cpu", num_attempts=10)
            images = dali.fn.resize(images, size=[224, 224])
            if has_rand_augment:
                images = policy.rand_augment(images, n=2, m=9, shape=[224, 224], fill_value=0)
            images = dali.fn.crop_mirror_normalize(
                images,
                mean=[255 * value for value in MEAN],
                std=[255 * value for value in STD],
                mirror=dali.fn.random.coin_flip(),
            )
            return images, labels

        define = dali.pipeline_def(graph, enable_conditionals=has_rand_augment)
        self._pipeline = define(batch_size=batch_size, num_threads=threads, device_id=None)
        self._batches = samples // batch_size

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        for _ in range(self._batches):
            yield [from_dlpack(output.as_tensor()) for output in self._pipeline.run()]
