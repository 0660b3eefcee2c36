"""PipelineDataset warns once if its augmentation repeats, and never if it is used properly."""

import copy
import functools
import multiprocessing
import warnings

import pytest
import torch
from torch.utils.data import ConcatDataset, DataLoader, Subset, default_collate

import fusenorm as fn
from fusenorm.torch import PipelineDataset

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

LOADERS = {
    "no workers": {},
    "forked": {"num_workers": 2, "multiprocessing_context": "fork"},
    "persistent": {"num_workers": 2, "multiprocessing_context": "fork", "persistent_workers": True},
    "spawned": {"num_workers": 1, "multiprocessing_context": "spawn", "persistent_workers": True},
}


def log_warnings(path, _worker=None):
    def show(message, *_):
        with open(path, "a") as file:
            print(message, file=file)

    warnings.simplefilter("always")
    warnings.showwarning = show


@pytest.fixture
def warned(tmp_path):
    """Gives the warnings so far, from this process and from workers."""
    path = tmp_path / "warnings"
    path.touch()
    with warnings.catch_warnings():
        log_warnings(path)
        yield lambda: [line for line in path.read_text().splitlines() if "PipelineDataset" in line]


@pytest.fixture(params=LOADERS.values(), ids=LOADERS)
def make_loader(request, tmp_path):
    start = functools.partial(log_warnings, tmp_path / "warnings")
    return functools.partial(DataLoader, batch_size=2, worker_init_fn=start, **request.param)


@pytest.fixture
def dataset(train, image):
    return PipelineDataset([image] * 8, train)


def test_a_missing_set_epoch(dataset, make_loader, warned):
    loader = make_loader(dataset)
    epochs = [torch.cat(list(loader)) for _ in range(4)]
    (message,) = warned()
    assert "epoch has not changed" in message and "set_epoch" in message
    assert torch.equal(epochs[0], epochs[3])


def test_an_oversampled_index(dataset, make_loader, warned):
    loader = make_loader(dataset, sampler=[5, 0, 1, 2, 3, 4, 6, 7, 5])
    for epoch in range(2):
        dataset.set_epoch(epoch)
        batch = torch.cat(list(loader))
        (message,) = warned()
    assert "index 5 is oversampled" in message and "Subset" in message
    assert torch.equal(batch[0], batch[8])


def test_proper_use(dataset, make_loader, warned):
    loader = make_loader(dataset, shuffle=True)
    default_collate([dataset[0], dataset[0], dataset[0]])
    next(iter(loader))
    for epoch in range(4):
        dataset.set_epoch(epoch)
        dataset[0]
        assert len(list(loader)) == 4
        if epoch in (1, 2):
            next(iter(loader))  # workers go on with what they prefetched, into the next epoch
    assert not warned()


def test_an_old_pass_that_ends_in_the_next_epoch(train, image, warned):
    class Gated:
        """Holds its second sample back until the next epoch has begun."""

        def __len__(self):
            return 2

        def __getitem__(self, index):
            assert index == 0 or gate.wait(300)
            return image

    gate = multiprocessing.get_context("fork").Event()
    dataset = PipelineDataset(Gated(), train)
    loader = DataLoader(dataset, **{**LOADERS["persistent"], "num_workers": 1})
    next(iter(loader))
    dataset.set_epoch(1)
    gate.set()
    for expected in 0, 0, 1:
        list(loader)
        assert len(warned()) == expected


@pytest.mark.parametrize(
    "wrap",
    [
        lambda dataset: DataLoader(Subset(dataset, [1, 2]), shuffle=True),
        lambda dataset: DataLoader(ConcatDataset([dataset]), batch_size=None),
        lambda dataset: copy.deepcopy(dataset),
    ],
    ids=["Subset", "ConcatDataset", "no loader"],
)
def test_other_ways_to_loop(dataset, warned, wrap):
    samples = wrap(dataset)
    for expected in 0, 0, 1, 1:
        list(samples)
        assert len(warned()) == expected


def test_a_long_dataset_is_watched_in_little_memory(train, image, warned):
    class Long:
        def __len__(self):
            return 10**12

        def __getitem__(self, index):
            return image

    list(DataLoader(PipelineDataset(Long(), train), sampler=[0, 10**12 - 1, 0]))
    assert len(warned()) == 1


def test_a_pipeline_without_random_steps(image, warned):
    loader = DataLoader(PipelineDataset([image], fn.Pipeline([fn.Resize(8)])), sampler=[0, 0])
    assert [len(list(loader)) for _ in range(4)] == [2] * 4
    assert not warned()
