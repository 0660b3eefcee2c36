"""The ways to call a fused transform: keys, samples, workers and pickles."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.utils.data import DataLoader
from torchvision import transforms as T
from torchvision.transforms import v2

import fusenorm as fn
from fusenorm.torch import PipelineDataset, fuse


def training(kit):
    return kit.Compose([kit.RandomResizedCrop(8), kit.ColorJitter(0.4, 0.4), kit.PILToTensor()])


def count_distinct(tensors):
    return len(torch.stack(list(tensors)).unique(dim=0))


def test_the_key_comes_from_pytorchs_generator(photo):
    fused, runs = fuse(training(T)), []
    for seed in 1, 1, 2:
        torch.manual_seed(seed)
        runs.append([fused(photo) for _ in range(5)])
    assert count_distinct(runs[0] + runs[1]) == 5
    assert count_distinct(runs[0] + runs[2]) == 10


def test_threads_draw_apart_in_and_out_of_inference_mode(photo):
    fused, picture = fuse(training(T)), photo.resize((40, 30))

    def work(_):
        with torch.inference_mode():
            first = fused(picture)
        return [first, *(fused(picture) for _ in range(9))]

    with ThreadPoolExecutor(3) as pool:
        assert count_distinct(x for part in pool.map(work, range(3)) for x in part) == 30


@pytest.mark.parametrize("kit", [T, v2])
def test_a_given_key_decides_alone(kit, photo):
    fused, state = fuse(training(kit)), torch.get_rng_state()
    assert torch.equal(fused(photo, index=3, epoch=4), fused(photo, index=3, epoch=4))
    assert torch.equal(fused(photo, index=3), fused.stages[0](photo, 3))
    keys = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    assert count_distinct(fused(photo, index=i, epoch=e, view=v) for i, e, v in keys) == 4
    assert torch.equal(torch.get_rng_state(), state)


def test_a_classic_transform_takes_its_key_by_place(photo):
    fused = fuse(training(T))
    assert torch.equal(fused(photo, 3, 4, view=5), fused(photo, index=3, epoch=4, view=5))


def test_a_transform_without_randomness_leaves_the_generator_alone(photo):
    state = torch.get_rng_state()
    fuse(T.Resize(8))(photo)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_pipeline_gains_the_generator(train, image):
    fused = fuse(train)
    assert fused.stages == (train,)
    assert (fused(image, 3) == train(image, 3)).all()
    assert (fused(image) != fused(image)).any()


def test_fusing_twice_changes_nothing():
    fused = fuse(T.Resize(8))
    assert fuse(fused) is fused
    assert [type(s) for s in fuse(T.Compose([fused, T.ToTensor()])).stages] == [fn.Pipeline]


@pytest.mark.parametrize(
    "labels", [(7,), (3, 7), (torch.tensor(3), torch.tensor(7)), ("cat", 1, None)]
)
def test_integers_are_labels_in_v2(photo, labels):
    fused = fuse(training(v2))
    torch.manual_seed(0)
    tensor, *others = fused(photo, *labels)
    torch.manual_seed(0)
    assert tuple(others) == labels
    assert torch.equal(tensor, fused(photo))


def test_a_step_that_may_read_labels_gets_them(photo):
    fused = fuse(v2.Compose([v2.Resize(8), lambda image, label: (image, label + 1)]))
    assert fused(photo, 7)[1] == 8
    assert fuse(lambda image, a, b: a + b)(photo, 3, 4) == 7
    assert fuse(lambda image, label=0: label + 1)(photo, 7) == 8


def test_an_error_of_a_pipeline_is_not_hidden():
    code = """if True:
        import PIL.Image, torchvision.transforms as T, fusenorm.torch
        fusenorm.torch.fuse(T.Resize(20))(PIL.Image.new("RGB", (50, 50)))
    """
    environment = {**os.environ, "FUSENORM_TARGET": "avx3"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"ValueError: FUSENORM_TARGET" in done.stderr


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_workers_and_epochs_draw_apart_and_repeatably(context, photo):
    fused, images = fuse(training(T)), [photo.resize((40, 30))] * 4
    count = 2 if context == "fork" else 1  # a spawned worker is slow to start
    workers = {"num_workers": count, "multiprocessing_context": context, "persistent_workers": True}
    runs = []
    for _ in range(count):
        torch.manual_seed(1)
        loader = DataLoader(images, batch_size=None, collate_fn=fused, **workers)
        runs += [*loader, *loader]
    assert count_distinct(runs) == 8


def test_pickles(photo):
    fused = fuse(T.Compose([T.RandomCrop(90), T.RandomPerspective(p=0), training(T)]))
    copy = pickle.loads(pickle.dumps(fused))
    assert repr(copy) == repr(fused)
    assert torch.equal(copy(photo, 3), fused(photo, 3))


@pytest.mark.parametrize("kit", [T, v2])
def test_in_a_pipeline_dataset(kit, photo):
    fused = fuse(training(kit), seed=1)
    dataset = PipelineDataset([(photo, 0), (photo, 1)], fused)
    dataset.set_epoch(2)
    assert torch.equal(dataset[1][0], fused(photo, index=1, epoch=2))


@pytest.mark.parametrize("transform", [[T.ToTensor()], T.ToTensor, None])
def test_what_is_no_transform_is_refused(transform):
    with pytest.raises(TypeError, match=r"transform.*Compose"):
        fuse(transform)


def test_a_bad_key_is_refused(photo):
    fused = fuse(training(T))
    with pytest.raises(ValueError, match="index is -1"):
        fused(photo, -1)
    with pytest.raises(TypeError, match="view"):
        fused(photo, 0, view=0.5)
    with pytest.raises(TypeError, match="twice"):
        fused(photo, 0, index=0)


def test_it_imports_neither_torchvision_nor_timm():
    code = """
import sys, numpy as np, fusenorm as fn, fusenorm.torch
fusenorm.torch.fuse(fn.Pipeline([fn.RandomCrop(2)]))(np.zeros((8, 8), np.uint8))
print({"timm", "torchvision"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
