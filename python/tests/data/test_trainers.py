"""Under accelerate and Lightning, in two processes on loopback. Run as a script, this is a rank."""

import os
import socket
import subprocess
import sys
import threading

import accelerate
import lightning
import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset

import fusenorm as fn
from fusenorm.torch import Loader

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
SAMPLES = [(PIXELS, label) for label in range(24)]


def crop(**options):
    return fn.Pipeline([fn.RandomResizedCrop(8)], output="torch", **options)


def joined(batches):
    return [torch.cat(part) for part in zip(*batches, strict=True)]


class Stream(IterableDataset):
    def __iter__(self):
        return iter(SAMPLES)


def with_accelerate(folder, make):
    """Two epochs, and a third in a new run from their checkpoint."""
    epochs = []
    for count in 2, 1:
        torch.manual_seed(0)
        accelerator = accelerate.Accelerator(cpu=True)
        loader = accelerator.prepare(make())
        if epochs:
            accelerator.load_state(folder)
        epochs += [joined(loader) for _ in range(count)]
        accelerator.save_state(folder)
        accelerator.wait_for_everyone()
    return epochs


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight, self.epochs = torch.nn.Parameter(torch.ones(1)), {}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters())

    def train_dataloader(self):
        return Loader(SAMPLES, crop(), 3, shuffle=True, num_workers=2)

    def training_step(self, batch):
        self.epochs.setdefault(self.current_epoch, []).append(batch)
        return self.weight.sum()


def with_lightning(folder, make, devices=2, stops=({"max_epochs": 2}, {"max_epochs": 3})):
    model, checkpoint = Model(), None
    for stop in stops:
        torch.manual_seed(0)
        saver = lightning.pytorch.callbacks.ModelCheckpoint(
            folder, every_n_train_steps=stop.get("max_steps")
        )
        quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
        strategy = "ddp" if devices > 1 else "auto"
        trainer = lightning.Trainer(
            accelerator="cpu", devices=devices, strategy=strategy, callbacks=saver, **stop, **quiet
        )
        trainer.fit(model, make(), ckpt_path=checkpoint)
        checkpoint = saver.best_model_path
    return [joined(batches) for batches in model.epochs.values()]


def shuffled(**options):
    return Loader(SAMPLES, crop(**options), 3, shuffle=True, threads=2)


RUNS = {
    "accelerate": (with_accelerate, shuffled),
    "accelerate with a stream": (with_accelerate, lambda: Loader(Stream(), crop(), 3)),
    "Lightning": (with_lightning, shuffled),
    "Lightning with a seed": (with_lightning, lambda: shuffled(seed=1)),
    "Lightning's hook": (with_lightning, lambda: None),
}


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen(
            [sys.executable, __file__, folder],
            env={**os.environ, **shared, "RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [process.wait(900) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]


@pytest.mark.parametrize("name", RUNS)
def test_ranks_share_each_epoch_and_a_resumed_run_has_new_samples(ranks, name):
    first, second = (runs[name] for runs in ranks)
    assert len(first) == len(second) == 3
    for one, other in zip(first, second, strict=True):
        assert sorted([*one[1].tolist(), *other[1].tolist()]) == list(range(24))
    inputs = torch.cat([inputs for inputs, _ in first + second])
    assert len(inputs.unique(dim=0)) == len(inputs)
    assert "stream" in name or first[0][1].tolist() != first[1][1].tolist()


def test_lightning_resumes_within_an_epoch(tmp_path):
    whole = with_lightning(tmp_path / "whole", shuffled, 1, [{"max_epochs": 2}])
    resumed = with_lightning(tmp_path / "cut", shuffled, 1, [{"max_steps": 11}, {"max_epochs": 2}])
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def rebuilt(loader):
    return DataLoader(
        loader.dataset, batch_sampler=loader.batch_sampler, collate_fn=loader.collate_fn
    )


@pytest.mark.parametrize("collate_fn", [None, torch.utils.data.default_collate])
def test_three_attributes_alone_give_the_right_batches(collate_fn):
    loader = Loader(SAMPLES, crop(seed=1), 5, shuffle=True, collate_fn=collate_fn)
    for epoch in 0, 4:
        loader.dataset.set_epoch(epoch)
        inputs, labels = joined(rebuilt(loader))
        assert torch.equal(inputs, crop(seed=1).batch([PIXELS] * 24, labels, epoch))
    loader.dataset.set_epoch(0)
    assert torch.equal(loader.collate_fn([loader.dataset[7]])[0][0], crop(seed=1)(PIXELS, 7))


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_rebuilt_loader_makes_the_next_batch_unasked(shuffle):
    read, enough = [], threading.Event()

    class Watched(list):
        def __getitem__(self, index):
            read.append(index)
            if len(read) == 9:
                enough.set()
            return SAMPLES[index]

    batches = iter(rebuilt(Loader(Watched(SAMPLES), crop(), 3, shuffle, threads=1)))
    next(batches), next(batches)
    assert enough.wait(120)
    assert next(batches)[1].tolist() == read[6:9]
    list(batches)
    assert sorted(read) == list(range(24))


if __name__ == "__main__":
    results = {name: run(f"{sys.argv[1]}/{name}", make) for name, (run, make) in RUNS.items()}
    torch.save(results, f"{sys.argv[1]}/{os.environ['RANK']}.pt")
