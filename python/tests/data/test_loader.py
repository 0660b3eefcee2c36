"""The loader's batches, and that nothing a loop does leaves it running or holding memory."""

import contextlib
import errno
import gc
import io
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import PIL.Image
import pytest
import torch
from torch.utils.data import DataLoader, DistributedSampler, RandomSampler
from torchvision import transforms as T
from torchvision.transforms import v2

import fusenorm as fn
from fusenorm.torch import Loader, fuse

STEPS = [fn.RandomResizedCrop(8), fn.RandomHorizontalFlip()]
TRAIN = fn.Pipeline(STEPS, output="torch", seed=0)
COUNT = 23


def jpeg(seed, kind="JPEG"):
    stream = io.BytesIO()
    pixels = np.random.default_rng(seed).integers(0, 256, (20 + seed, 30, 3), np.uint8)
    PIL.Image.fromarray(pixels).save(stream, kind)
    return stream.getvalue()


FILES = [(jpeg(index), index) for index in range(COUNT)]


def expected(labels, epoch=0, transform=TRAIN, samples=FILES):
    return torch.stack([transform(samples[i][0], index=i, epoch=epoch) for i in labels.tolist()])


def loader_threads():
    return [thread for thread in threading.enumerate() if thread.name == "fusenorm-loader"]


@pytest.fixture(autouse=True)
def no_thread_is_left():
    yield
    if loader_threads():
        gc.collect()  # an exception's traceback may hold a pass
    assert loader_threads() == []


class Calling:
    """FILES, with a call before each sample."""

    def __init__(self, call):
        self.call = call

    def __len__(self):
        return COUNT

    def __getitem__(self, index):
        self.call(index)
        return FILES[index]


@pytest.mark.parametrize(("batch_size", "threads"), [(1, 4), (5, 1), (20, 2), (64, 3)])
def test_each_pass_is_the_next_epoch_and_batches_may_be_kept(batch_size, threads):
    loader = Loader(FILES, TRAIN, batch_size, shuffle=True, threads=threads)
    epochs = [list(loader) for _ in range(3)]
    orders = []
    for epoch, batches in enumerate(epochs):
        assert len(batches) == len(loader)
        inputs, labels = map(torch.cat, zip(*batches, strict=True))
        assert sorted(labels.tolist()) == list(range(COUNT))
        assert torch.equal(inputs, expected(labels, epoch))
        orders.append(labels.tolist())
    assert orders[0] != orders[1]


def test_a_sampler_with_its_own_generator_gives_what_it_gives_a_dataloader():
    def labels(kind, **options):
        sampler = RandomSampler(FILES, generator=torch.Generator().manual_seed(1))
        loader = kind(FILES, batch_size=5, drop_last=True, sampler=sampler, **options)
        return len(loader), [batch[1].tolist() for _ in range(2) for batch in loader]

    assert labels(Loader, pipeline=TRAIN) == labels(DataLoader)


def test_a_repeated_index_gets_its_next_view():
    loader = Loader(FILES, TRAIN, 2, sampler=torch.tensor([4, 4, 1, 4, 1]))
    for epoch in range(2):
        keys = [(4, 0), (4, 1), (1, 0), (4, 2), (1, 1)]
        views = [TRAIN(FILES[index][0], index, epoch, view=view) for index, view in keys]
        assert torch.equal(torch.cat([inputs for inputs, _ in loader]), torch.stack(views))


def test_the_epoch_is_set_on_the_loader_or_on_its_sampler():
    loader = Loader(FILES, TRAIN, COUNT, sampler=DistributedSampler(FILES, 2, 1))
    other = DistributedSampler(FILES, 2, 1)
    for epoch, setter in (
        (0, None),
        (7, loader),
        (8, None),
        (3, loader.sampler),
        (4, None),
        (4, loader),
    ):
        if setter is not None:
            setter.set_epoch(epoch)
        other.set_epoch(epoch)
        ((inputs, labels),) = loader
        assert labels.tolist() == list(other)
        assert torch.equal(inputs, expected(labels, epoch))


def test_a_sampler_keeps_its_epoch_throughout_a_pass():
    class Lazy:
        epoch = 0

        def set_epoch(self, epoch):
            self.epoch = epoch

        def __iter__(self):
            return (self.epoch for _ in range(5))

    sampler = Lazy()
    loaders = [Loader(FILES, TRAIN, sampler=sampler) for _ in range(2)]
    for epoch, is_set in (3, True), (4, False), (4, True):
        if is_set:
            sampler.set_epoch(epoch)
        assert {int(batch[1]) for pair in zip(*loaders, strict=True) for batch in pair} == {epoch}


def test_a_loader_that_is_built_again_moves_the_same_sampler_on():
    sampler = DistributedSampler(FILES, 2, 1)
    for epoch in range(3):
        ((inputs, labels),) = Loader(FILES, TRAIN, COUNT, sampler=sampler)
        assert torch.equal(inputs, expected(labels, epoch))


def test_without_workers_the_loops_own_thread_reads_and_never_ahead():
    read = []
    dataset = Calling(lambda index: read.append((index, threading.current_thread())))
    batches = iter(Loader(dataset, TRAIN, 2, num_workers=0))
    assert len(batches) == 12
    assert torch.equal(next(batches)[0], expected(torch.arange(2)))
    assert read == [(index, threading.current_thread()) for index in range(2)]


def test_samples_of_every_kind(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(1))
    image = PIL.Image.open(io.BytesIO(jpeg(2))).convert("RGB")
    kinds = [
        jpeg(0),
        jpeg(3),
        str(tmp_path / "a.jpg"),
        tmp_path / "a.jpg",
        image,
        jpeg(4, "PNG"),
        np.array(image),
    ]
    samples = [(each, {"label": i, "name": str(i)}) for i, each in enumerate(kinds * 2)]
    ((inputs, targets),) = Loader(samples, TRAIN, len(samples), threads=1)
    assert torch.equal(inputs, expected(targets["label"], samples=samples))
    assert targets["name"] == [str(i) for i in range(len(samples))]


@pytest.mark.parametrize(
    "options", [{}, {"dtype": "bfloat16"}, {"dtype": "uint8", "layout": "nhwc"}]
)
def test_batches_are_tensors_of_the_pipelines_type(options):
    inputs, labels = next(iter(Loader(FILES, fn.Pipeline(STEPS, seed=0, **options), 12, threads=1)))
    wanted = expected(labels, transform=fn.Pipeline(STEPS, output="torch", **options))
    assert inputs.dtype == wanted.dtype
    assert torch.equal(inputs, wanted)


@pytest.mark.parametrize(
    "steps",
    [
        [T.RandomResizedCrop(8), T.RandAugment(), T.ToTensor(), T.RandomErasing()],
        [T.RandomResizedCrop(8), T.ToTensor(), T.Lambda(lambda x: x.transpose(1, 2))],
        [T.Lambda(lambda image: image.rotate(90)), T.RandomResizedCrop(8), T.ToTensor()],
        [v2.RandomPerspective(), v2.RandomCrop(8), v2.ToDtype(torch.float32, scale=True)],
        [
            T.RandomCrop(8),
            lambda x: torch.tensor(np.array(x)).permute(2, 0, 1) / 9,
            T.Normalize(0, 2),
        ],
    ],
)
def test_fused_transforms(steps):
    transform = fuse(T.Compose(steps), seed=0)
    images = [(PIL.Image.open(io.BytesIO(data)).convert("RGB"), i) for data, i in FILES]
    if isinstance(steps[-1], v2.ToDtype):
        images = [(v2.functional.pil_to_tensor(image), i) for image, i in images]
    for samples in FILES, images:
        for inputs, labels in Loader(samples, transform, 12, threads=2):
            assert torch.equal(inputs, expected(labels, 0, transform, images))


def test_a_bad_file_is_raised_in_its_turn_with_its_index_and_path(tmp_path):
    (tmp_path / "cut.jpg").write_bytes(jpeg(0)[:-50])
    samples = list(FILES)
    samples[13], samples[21] = (tmp_path / "cut.jpg", 0), (str(tmp_path / "none.jpg"), 0)
    batches = iter(Loader(samples, TRAIN, 5, threads=2))
    assert [next(batches)[1][0], next(batches)[1][0]] == [0, 5]
    with pytest.raises(ValueError, match=r"sample 13: .*cut\.jpg.*cut off"):
        next(batches)
    inputs, labels = next(batches)
    assert labels[0] == 15
    assert torch.equal(inputs, expected(labels))
    with pytest.raises(FileNotFoundError, match=r"sample 21: .*none\.jpg") as caught:
        next(batches)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOENT, samples[21][0])
    assert list(batches) == []


class Peculiar(Exception):
    def __init__(self, first, second):
        super().__init__(first, second)


@pytest.mark.parametrize(
    ("make", "raised"),
    [
        (lambda: KeyError("why"), KeyError),
        (lambda: SystemExit("why"), SystemExit),
        (lambda: StopIteration("why"), RuntimeError),
        (lambda: UnicodeDecodeError("utf-8", b"", 0, 1, "why"), UnicodeDecodeError),
        (lambda: Peculiar("why", 2), Peculiar),
        (lambda: PermissionError(errno.EACCES, "why", "a.jpg"), PermissionError),
    ],
)
def test_a_datasets_own_error_is_raised_in_the_loop(make, raised):
    def fail(index):
        if index == 6:
            raise make()

    batches = iter(Loader(Calling(fail), TRAIN, 4, threads=2))
    assert next(batches)[1].tolist() == [0, 1, 2, 3]
    with pytest.raises(raised, match="why") as caught:
        next(batches)
    assert "sample 6" in f"{caught.value} {getattr(caught.value, '__notes__', '')}"
    assert getattr(caught.value, "filename", "a.jpg") == "a.jpg"
    assert next(batches)[1][0] == 8


def test_no_batch_is_lost_before_an_error_of_the_sampler_or_of_collate_fn():
    def order():
        yield from range(7)
        raise LookupError("no more")

    def collate(samples):
        return 1 / (samples[0][1] - 6)

    for options, error, words in [
        ({"sampler": order()}, LookupError, "no more"),
        ({"sampler": [*range(6), COUNT]}, IndexError, "sample 23: "),
        ({"collate_fn": collate}, ZeroDivisionError, "samples 6, 7: "),
    ]:
        received = []
        with pytest.raises(error, match=words):
            received.extend(Loader(FILES, TRAIN, 2, threads=3, **options))
        assert len(received) == 3


def test_bad_arguments():
    for options, error, words in [
        ({"samples": iter(FILES)}, TypeError, "dataset is of type list_iterator"),
        ({"pipeline": "train"}, TypeError, "transform"),
        ({"pipeline": []}, TypeError, "a list of them"),
        ({"batch_size": 0}, ValueError, "batch_size is 0"),
        ({"threads": 1.5}, TypeError, "threads"),
        ({"num_workers": -1}, ValueError, "num_workers is -1"),
        ({"shuffle": True, "sampler": [0]}, ValueError, "exclusive with shuffle"),
        ({"shuffle": True, "batch_sampler": [[0]]}, ValueError, "exclusive with"),
        ({"pipeline": fn.Pipeline(), "batch_size": 2}, ValueError, "sample [01]: .* fixed size"),
        ({"pipeline": T.CenterCrop(4)}, TypeError, "sample 0: .*PIL"),
        ({"field": "jpg"}, ValueError, "sample 0: .*no item 'jpg'"),
    ]:
        with pytest.raises(error, match=words):
            list(Loader(**{"samples": FILES, "pipeline": TRAIN, **options}))


@pytest.mark.parametrize(
    ("allowed", "machine", "ranks", "threads"),
    [(64, 64, 8, 8), (8, 64, 8, 8), (32, 64, 8, 8), (4, 64, 1, 4), (64, 64, 1, 16), (2, 2, 4, 1)],
)
def test_the_default_threads_are_this_ranks_share(allowed, machine, ranks, threads, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(allowed)), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: machine)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(ranks))
    assert Loader(FILES).threads == threads
    assert [Loader(FILES, num_workers=count).threads for count in (0, 3)] == [0, 3]
    assert Loader(Calling(print)).threads == 0


def test_its_threads_do_not_start_teams_of_pytorchs():
    torch.set_num_threads(2)
    try:
        counts = []
        list(Loader(Calling(lambda _: counts.append(torch.get_num_threads())), TRAIN, 4))
        assert (set(counts), torch.get_num_threads()) == ({1}, 2)
    finally:
        torch.set_num_threads(1)


def test_one_unloaded_pil_image_may_be_in_several_samples(root):
    resize = fn.Pipeline([fn.Resize((8, 8))], output="torch")
    for _ in range(10):
        (inputs,) = Loader([PIL.Image.open(root / "examples/cat.jpg")] * 4, resize, 4, threads=4)
        assert (inputs == resize(root / "examples/cat.jpg")).all()


def test_two_threads_may_share_a_pass():
    batches = iter(Loader(FILES, TRAIN, 2, threads=2))
    with ThreadPoolExecutor(3) as pool:
        labels = [batch[1] for part in pool.map(list, [batches] * 3) for batch in part]
    assert sorted(torch.cat(labels).tolist()) == list(range(COUNT))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork_a_pass_raises_and_a_new_one_works():
    loader = Loader(FILES, TRAIN, 2, threads=2)
    batches = iter(loader)
    next(batches)

    def child():
        with pytest.raises(RuntimeError, match="fork"):
            next(batches)
        assert len(list(loader)) == 12

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(120)
    assert process.exitcode == 0
    assert len(list(batches)) == 11


def test_a_stuck_sample_holds_up_neither_a_timeout_nor_a_break():
    let_go = threading.Event()
    loader = Loader(Calling(lambda index: index == 3 and let_go.wait()), TRAIN, 2, timeout=0.2)
    try:
        batches = iter(loader)
        with pytest.raises(RuntimeError, match=r"timeout of 0\.2"):
            list(batches)
        del batches
        assert loader_threads() != []
    finally:
        let_go.set()
    for thread in loader_threads():
        thread.join()


def test_a_loop_that_is_left_stops_reading():
    read = []
    loader = Loader(Calling(read.append), TRAIN, 2, threads=2)
    for _ in loader:
        break
    assert loader_threads() == []
    assert len(read) <= 6
    inputs, labels = next(iter(loader))
    assert torch.equal(inputs, expected(labels, 1))


def test_ctrl_c_stops_a_pass_that_can_then_go_on(request):
    # A shell starts a background job with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def interrupt(index):
        if index == 7:
            time.sleep(0.2)  # so that the loop is waiting
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.3)

    batches = iter(Loader(Calling(interrupt), TRAIN, 12, threads=1))
    with pytest.raises(KeyboardInterrupt):
        next(batches)
    inputs, labels = map(torch.cat, zip(*batches, strict=True))
    assert labels.tolist() == list(range(COUNT))
    assert torch.equal(inputs, expected(labels))


def test_the_program_may_exit_in_the_middle_of_a_pass_with_a_stuck_sample(root):
    code = """if True:
        import sys, time, fusenorm as fn, fusenorm.torch as ft

        class Samples:
            def __len__(self):
                return 10**6

            def __getitem__(self, index):
                time.sleep(3600 if index == 600 else 0)
                return sys.argv[1], 0

        loader = ft.Loader(Samples(), fn.Pipeline([fn.Resize(64)]), 512, threads=3)
        batches = iter(loader)
        next(batches)
    """
    command = [sys.executable, "-c", code, root / "examples/cat.jpg"]
    result = subprocess.run(command, capture_output=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, b"")


def test_memory_is_used_again_only_when_nothing_refers_to_it():
    loader = Loader(FILES, TRAIN, 1, threads=1)
    views = [inputs[0, 1].numpy() for inputs, _ in loader]
    assert np.array_equal(views, expected(torch.arange(COUNT))[:, 1])
    del views
    assert len({inputs.data_ptr() for inputs, _ in loader}) <= 5


def test_memory_is_flat_over_100_epochs():
    loader = Loader(FILES[:8], fn.Pipeline([fn.RandomResizedCrop(64)]), 2, True, threads=2)
    batch_bytes, held = 2 * 3 * 64 * 64 * 4, []
    gc.disable()  # no batch may wait for the collector
    tracemalloc.start()
    try:
        for _ in range(100):
            assert sum(len(inputs) for inputs, _ in loader) == 8
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
        gc.enable()
    assert batch_bytes < max(held) < 6 * batch_bytes


def test_pin_memory(monkeypatch):
    """There may be no accelerator, so this watches what a stand-in for one is asked."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(UserWarning, match="no accelerator"):
        next(iter(Loader(FILES, TRAIN, pin_memory=True)))

    asked, real_empty = [], torch.empty
    device = lambda index: asked.append(index) or contextlib.nullcontext()  # noqa: E731
    stand_in = types.SimpleNamespace(
        is_available=lambda: True, current_device=lambda: 3, device=device
    )
    monkeypatch.setattr(torch, "xpu", stand_in)
    monkeypatch.setattr(
        torch,
        "empty",
        lambda *args, pin_memory, **more: asked.append(pin_memory) or real_empty(*args, **more),
    )
    monkeypatch.setattr(
        torch.Tensor, "pin_memory", lambda tensor, *_: asked.append(tensor.shape) or tensor
    )
    ((inputs, labels),) = Loader(FILES, TRAIN, COUNT, pin_memory=True)
    assert asked == [3, True, 3, inputs.shape, labels.shape]
    assert torch.equal(inputs, expected(labels))


def test_two_ranks_under_torchrun(tmp_path):
    """Each rank runs a loop that was written for a DataLoader."""
    (tmp_path / "files").mkdir()
    for data, index in FILES[:8]:
        (tmp_path / "files" / f"{index}.jpg").write_bytes(data)
    (tmp_path / "train.py").write_text("""if True:
        import torch, fusenorm as fn, fusenorm.torch as ft
        from torch import distributed
        distributed.init_process_group("gloo")
        samples = [(f"files/{index}.jpg", index) for index in range(8)]
        sampler = torch.utils.data.DistributedSampler(samples)
        pipeline = fn.Pipeline([fn.RandomResizedCrop(8), fn.RandomHorizontalFlip()], seed=0)
        loader, epochs = ft.Loader(samples, pipeline, 2, sampler=sampler), []
        for epoch in range(2):
            sampler.set_epoch(epoch)
            epochs.append(list(loader))
            distributed.barrier()
        torch.save(epochs, f"{distributed.get_rank()}.pt")
        distributed.destroy_process_group()
    """)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    on_loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    subprocess.run(
        [*torchrun, *on_loopback, "train.py"],
        cwd=tmp_path,
        env=environment,
        check=True,
        timeout=600,
    )
    ranks = [torch.load(tmp_path / f"{rank}.pt") for rank in range(2)]
    for epoch in range(2):
        inputs, labels = map(torch.cat, zip(*ranks[0][epoch], *ranks[1][epoch], strict=True))
        assert sorted(labels.tolist()) == list(range(8))
        assert torch.equal(inputs, expected(labels, epoch))


@pytest.mark.parametrize("between", [[], [T.Lambda(lambda image: image)]])
def test_a_fused_transform_has_a_seed(between):
    image = PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8))
    original = T.Compose([T.RandomResizedCrop(8), *between, T.ToTensor()])

    def two_epochs(transform):
        loader = Loader([(image, 0)] * 4, transform, batch_size=4)
        batches = [inputs for _ in range(2) for inputs, _ in loader]
        assert torch.equal(batches[1][3], transform(image, index=3, epoch=1))
        return [batch.numpy().tobytes() for batch in batches]

    by_seed = [two_epochs(fuse(original, seed=seed)) for seed in (0, 1, 2**64 - 1)]
    assert len({batch for batches in by_seed for batch in batches}) == 6
    assert two_epochs(fuse(fuse(original), seed=1)) == by_seed[1]
    if not between:
        assert two_epochs(pickle.loads(pickle.dumps(fuse(original, seed=1)))) == by_seed[1]
    with pytest.raises(ValueError, match="seed is -1"):
        fuse(original, seed=-1)
