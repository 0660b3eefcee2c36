"""Two gloo processes on loopback train as one process does. Run as a script, this is a rank."""

import datetime
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import distributed, nn
from torch.utils.data import DataLoader, DistributedSampler

import fusenorm as fn
from fusenorm.torch import PipelineDataset, replace_group_norm

RANKS, EPOCHS, SAMPLES = 2, 2, 8


def make_dataset():
    images = np.random.default_rng(0).integers(0, 256, (SAMPLES, 20, 20, 3), np.uint8)
    steps = [fn.RandomResizedCrop(8), fn.RandomHorizontalFlip(), fn.RandomErasing()]
    pipeline = fn.Pipeline(steps, normalization="imagenet", seed=1, output="torch")
    return PipelineDataset(list(zip(images, range(SAMPLES), strict=True)), pipeline)


def make_model():
    torch.manual_seed(0)
    layers = [nn.Conv2d(3, 8, 3), nn.GroupNorm(2, 8), nn.SiLU(), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(8 * 6 * 6, SAMPLES))


def train(model, dataset, sampler=None):
    """One step an epoch. Returns the weights, and the samples seen by (epoch, index)."""
    loader = DataLoader(dataset, SAMPLES, sampler=sampler, num_workers=1, persistent_workers=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    seen = {}
    for epoch in range(EPOCHS):
        dataset.set_epoch(epoch)
        if sampler:
            sampler.set_epoch(epoch)
        for images, labels in loader:
            seen |= {(epoch, int(label)): x for x, label in zip(images, labels, strict=True)}
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()
    return [parameter.detach() for parameter in model.parameters()], seen


def run_rank(rank, folder):
    distributed.init_process_group(
        "gloo", f"file://{folder}/store", datetime.timedelta(minutes=5), RANKS, rank
    )
    dataset = make_dataset()
    model = nn.parallel.DistributedDataParallel(replace_group_norm(make_model()))
    torch.save(train(model, dataset, DistributedSampler(dataset)), f"{folder}/{rank}.pt")
    distributed.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen([sys.executable, __file__, str(rank), folder], env=environment)
        for rank in range(RANKS)
    ]
    try:
        assert [process.wait(600) for process in processes] == [0] * RANKS
    finally:
        for process in processes:
            process.kill()
    return [torch.load(folder / f"{rank}.pt") for rank in range(RANKS)]


@pytest.fixture(scope="module")
def alone():
    """One process, with PyTorch's own GroupNorm."""
    return train(make_model(), make_dataset())


def test_each_sample_has_the_bits_that_it_has_in_one_process(ranks, alone):
    first, second = (seen for _, seen in ranks)
    assert len(first) == len(second) == EPOCHS * SAMPLES // RANKS
    torch.testing.assert_close(first | second, alone[1], rtol=0, atol=0)


def test_the_layer_trains_under_ddp(ranks, alone):
    first, second = (weights for weights, _ in ranks)
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    torch.testing.assert_close(first, alone[0], rtol=1e-4, atol=1e-4)
    assert (first[2] - 1).abs().max() > 0.01  # the layer's weight has moved


if __name__ == "__main__":
    run_rank(int(sys.argv[1]), sys.argv[2])
