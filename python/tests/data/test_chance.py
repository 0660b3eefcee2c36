"""Without a seed, samples follow PyTorch's generator. With one, they follow their key alone."""

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler, Subset, WeightedRandomSampler
from torchvision import transforms as T
from torchvision.transforms import v2

import fusenorm as fn
from fusenorm.torch import Loader, PipelineDataset, fuse

PIXELS = torch.from_numpy(np.random.default_rng(0).integers(0, 256, (3, 40, 50), np.uint8))
SAMPLES = [(PIXELS, label) for label in range(12)]


def crop(**options):
    return fn.Pipeline([fn.RandomResizedCrop(8)], output="torch", **options)


def one_pass(loader):
    return [torch.cat(part) for part in zip(*loader, strict=True)]


def are_distinct(*passes):
    rows = torch.cat(passes)
    return len(rows.unique(dim=0)) == len(rows)


class Noisy:
    """It draws in each way that a dataset is likely to."""

    def __len__(self):
        return 12

    def __getitem__(self, index):
        draws = [torch.rand(1), torch.randn(1), torch.randint(9999, (1,)), torch.randperm(99)[:1]]
        draws += [torch.empty(1).uniform_(), torch.rand_like(draws[0]), torch.randn_like(draws[0])]
        return torch.cat([*draws, torch.distributions.Beta(1.0, 1.0).sample((1,))]), index


class NoisyBatches(Noisy):
    def __getitems__(self, indices):
        return [(torch.randint(256, (3, 4, 4), dtype=torch.uint8), index) for index in indices]


LOADERS = {
    "a dataset of batches": lambda **options: Loader(NoisyBatches(), fn.Pipeline(), 12, **options),
    "a pipeline": lambda **options: Loader(SAMPLES, crop(), 4, **options),
    "a transform": lambda **options: Loader(SAMPLES, v2.RandomResizedCrop(8), 4, **options),
    "a step that runs itself": lambda **options: Loader(
        SAMPLES, T.Compose([T.CenterCrop(16), T.RandomPerspective(0.9, 1)]), 4, **options
    ),
    "a dataset that draws": lambda **options: Loader(Noisy(), batch_size=4, **options),
    "a dataset with a pipeline": lambda **options: Loader(
        PipelineDataset(SAMPLES, crop()), batch_size=4, **options
    ),
    "collate_fn": lambda **options: Loader(
        range(3), collate_fn=lambda _: (torch.rand(4, 9), torch.zeros(4)), **options
    ),
}


@pytest.mark.parametrize("make", LOADERS.values(), ids=LOADERS)
def test_pytorchs_seed_decides_a_loaders_samples_on_any_threads(make):
    def run(seed, threads):
        loader = make(threads=threads)
        torch.manual_seed(seed)
        passes = [one_pass(loader)[0] for _ in range(2)]
        return torch.cat(passes), torch.rand(1)

    first, again, other = run(1, 1), run(1, 3), run(2, 1)
    torch.testing.assert_close(first, again, rtol=0, atol=0)
    assert are_distinct(first[0], other[0])
    torch.manual_seed(1)
    torch.empty((), dtype=torch.int64).random_()
    assert torch.rand(1) == first[1]  # the loader drew one number, and its threads none


def test_a_generator_stands_in_for_pytorchs():
    def run(seed):
        generator = torch.Generator().manual_seed(seed)
        return one_pass(Loader(SAMPLES, crop(), 4, True, generator=generator))

    state = torch.get_rng_state()
    torch.testing.assert_close(run(1), run(1), rtol=0, atol=0)
    assert are_distinct(run(1)[0], run(2)[0]) and run(1)[1].tolist() != run(2)[1].tolist()
    assert torch.equal(torch.get_rng_state(), state)


def test_a_loader_that_is_built_again_augments_anew():
    assert are_distinct(*(one_pass(Loader(SAMPLES, crop(), 4))[0] for _ in range(3)))


@pytest.mark.parametrize(
    "order", [{"shuffle": True}, {"sampler": WeightedRandomSampler([1] * 12, 12)}]
)
def test_set_epoch_replays_an_epoch(order):
    def passes(epoch, count):
        torch.manual_seed(3)
        loader = Loader(SAMPLES, crop(), 4, **order)
        loader.set_epoch(epoch)
        return [one_pass(loader) for _ in range(count)]

    whole = passes(0, 3)
    torch.testing.assert_close(passes(2, 1)[0], whole[2], rtol=0, atol=0)
    assert whole[1][1].tolist() != whole[2][1].tolist()


def test_the_loops_epoch_wins_after_a_look_at_one_batch():
    sampler = DistributedSampler(SAMPLES, 2, 0)
    expected, loader = list(sampler), Loader(SAMPLES, crop(), 3, sampler=sampler)
    next(iter(loader))
    sampler.set_epoch(0)
    assert one_pass(loader)[1].tolist() == expected


def test_a_sampler_that_hides_its_epoch_is_not_reset():
    class Hiding:
        def set_epoch(self, epoch):
            self.order = [epoch]

        def __iter__(self):
            return iter(self.order)

    loader = Loader(SAMPLES, crop(), sampler=Hiding())
    for setter, epoch in (loader.sampler, 7), (loader.sampler, 2), (loader, 5):
        setter.set_epoch(epoch)
        assert one_pass(loader)[1].tolist() == one_pass(loader)[1].tolist() == [epoch]


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("seed", [None, 42])
def test_a_dataset_augments_anew_without_set_epoch(seed, workers):
    dataset = PipelineDataset(SAMPLES, crop(seed=seed))
    loader = DataLoader(dataset, 4, num_workers=workers, persistent_workers=workers > 0)
    assert are_distinct(*(one_pass(loader)[0] for _ in range(3)))


@pytest.mark.parametrize("transform", [crop(), fuse(v2.RandomResizedCrop(8))])
def test_a_dataset_without_a_seed_follows_pytorchs_generator_whatever_its_epoch(transform):
    dataset, runs = PipelineDataset(SAMPLES, transform), []
    dataset.set_epoch(1)
    for _ in range(2):
        torch.manual_seed(1)
        runs.append(one_pass(DataLoader(dataset, 3, sampler=[0, 0, 0, 1, 1, 1]))[0])
    assert are_distinct(runs[0]) and torch.equal(*runs)


def test_a_call_with_an_index_takes_no_seed_for_0():
    assert torch.equal(crop()(PIXELS, 7, 1), crop(seed=0)(PIXELS, 7, 1))
    step = v2.RandomResizedCrop(8)
    assert torch.equal(fuse(step)(PIXELS, index=7), fuse(step, seed=0)(PIXELS, index=7))


def test_a_key_fixes_the_steps_that_run_themselves_too():
    transform = fuse(T.RandomPerspective(0.9, 1), seed=1)
    dataset = PipelineDataset(SAMPLES, transform)
    assert not torch.equal(dataset[3][0], dataset[3][0])
    dataset.set_epoch(0)
    for result in dataset[3][0], one_pass(Loader(SAMPLES, transform, 4))[0][3]:
        assert torch.equal(result, transform(PIXELS, index=3))


def test_a_dataset_that_was_given_an_epoch_moves_on_with_the_loader():
    def make():
        return Loader(Subset(PipelineDataset(SAMPLES, crop(seed=1)), range(12)), 4, num_workers=1)

    def expected(epoch):
        return crop(seed=1).batch([PIXELS] * 12, range(12), epoch)

    loader, resumed = make(), make()
    loader.set_epoch(5)
    assert torch.equal(one_pass(loader)[0], expected(5))
    resumed.load_state_dict(loader.state_dict())
    assert torch.equal(one_pass(loader)[0], expected(6))
    assert torch.equal(one_pass(resumed)[0], expected(6))


def reseed(seed):
    torch.manual_seed(seed)
    return torch.rand(1)


class Paired(Noisy):
    def __getitem__(self, index):
        return self.draw(index), self.draw(index)

    def draw(self, index):
        return reseed(index)


class Inheriting(Paired):
    def __getitem__(self, index):
        return super().__getitem__(index)


class PairedByNumPy(Noisy):
    def __getitem__(self, index):
        np.random.seed(index)
        return np.random.rand()


class Apart(Noisy):
    def __getitem__(self, index):
        return torch.rand(1, generator=torch.Generator().manual_seed(index))


@pytest.mark.parametrize("kind", [Paired, Inheriting, PairedByNumPy])
def test_a_dataset_that_resets_a_shared_generator_gets_no_threads(kind):
    with pytest.raises(ValueError, match="resets a random generator"):
        Loader(kind(), num_workers=2)
    torch.testing.assert_close(list(Loader(kind())), list(DataLoader(kind())))
    torch.testing.assert_close(list(Loader(Apart(), num_workers=2)), list(DataLoader(Apart())))
