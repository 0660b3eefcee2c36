"""The datasets, samples and arguments that a DataLoader takes."""

import io
import itertools
import pickle
import tarfile

import datasets
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import torch
import webdataset
from torch.utils.data import ConcatDataset, DataLoader, IterableDataset, Subset, default_collate
from torchvision import transforms as T
from torchvision import tv_tensors
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import fusenorm as fn
from fusenorm.torch import Loader, PipelineDataset, fuse

SQUARE = T.Compose([T.Resize(10), T.CenterCrop(8), T.ToTensor()])
CROP = fn.Pipeline([fn.RandomResizedCrop(8)], output="torch", seed=3)


def file_of(seed, kind="JPEG", mode="RGB", **options):
    pixels = np.random.default_rng(seed).integers(0, 256, (20 + seed, 30, 3), np.uint8)
    PIL.Image.fromarray(pixels).convert(mode).save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


FILES = [file_of(seed) for seed in range(11)]
SAMPLES = list(zip(FILES, itertools.count()))
SQUARES = torch.stack([SQUARE(PIL.Image.open(io.BytesIO(data))) for data in FILES])


def assert_same(got, want):
    torch.testing.assert_close(got, want, rtol=0, atol=0)


@pytest.fixture
def folder(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    others = [file_of(1, mode="L"), file_of(2, mode="CMYK"), file_of(3, exif=exif)]
    others += [file_of(4, "PNG", mode) for mode in ("P", "RGBA", "I;16")]
    for number, data in enumerate(FILES + others):
        (tmp_path / str(number % 3)).mkdir(exist_ok=True)
        (tmp_path / str(number % 3) / f"{number}.jpg").write_bytes(data)
    return tmp_path


def test_one_word_adopts_it_for_a_folder(folder, pipeline_calls):
    plain = ImageFolder(folder, SQUARE, target_transform=lambda label: label + 100)
    flipped = ImageFolder(folder, T.Compose([T.RandomVerticalFlip(1), SQUARE]))
    upright = ImageFolder(folder, T.Compose([T.Resize(20), PIL.ImageOps.exif_transpose, SQUARE]))
    for dataset in plain, Subset(plain, [5, 1, 9]), ConcatDataset([plain, flipped]), upright:
        loader = Loader(dataset, 5, num_workers=2, persistent_workers=True, prefetch_factor=2)
        pipeline_calls.clear()
        assert isinstance(loader, DataLoader) and len(loader.dataset) == len(dataset)
        assert_same(list(loader), list(DataLoader(dataset, 5)))
        assert len(pipeline_calls) >= len(dataset)
    assert Loader(plain).dataset.classes == ["0", "1", "2"]


def test_any_other_dataset_is_called(folder, pipeline_calls):
    class Darker(ImageFolder):
        def __getitem__(self, index):
            return super().__getitem__(index)[0] / 2, 0

    turned = ImageFolder(
        folder, SQUARE, loader=lambda p: PIL.Image.open(p).convert("RGB").rotate(9)
    )
    for dataset in turned, Darker(folder, SQUARE):
        assert_same(list(Loader(dataset, batch_size=5)), list(DataLoader(dataset, 5)))
    assert pipeline_calls == []


def test_a_dataloaders_arguments_may_go_by_place():
    for arguments in (4,), (np.int64(4), False), (2, False, [5, 1, 3]):
        assert_same(
            list(Loader(SQUARES, *arguments)),
            list(DataLoader(SQUARES, int(arguments[0]), *arguments[1:])),
        )
    assert isinstance(Loader(SQUARES, 4, True).sampler, torch.utils.data.RandomSampler)


def test_a_folders_transform_may_change_between_epochs(folder):
    dataset = ImageFolder(folder, SQUARE)
    loader = Loader(dataset, 4, True)
    assert next(iter(loader))[0].shape == (4, 3, 8, 8)
    loader.dataset.transform = T.Compose([T.Resize((5, 5)), T.ToTensor()])
    assert next(iter(loader))[0].shape == (4, 3, 5, 5)


def test_it_never_transforms_twice(folder):
    own = ImageFolder(folder, T.PILToTensor())
    formatted = table(True).with_transform(dict)
    for dataset in (
        formatted,
        own,
        Subset(own, [0]),
        ConcatDataset([own]),
        PipelineDataset(SAMPLES, CROP),
    ):
        with pytest.raises(ValueError, match="a transform of its own"):
            Loader(dataset, SQUARE)
    relabelled = Loader(ImageFolder(folder, target_transform=abs), SQUARE, 5)
    assert_same(list(relabelled), list(DataLoader(ImageFolder(folder, SQUARE), 5)))


def test_a_batch_has_its_samples_form():
    (batch,) = Loader([{"name": str(n), "image": data} for data, n in SAMPLES], SQUARE, 11)
    assert batch["name"] == [str(n) for n in range(11)]
    assert_same(batch["image"], SQUARES)
    (batch,) = Loader([(n, {"jpg": data}) for data, n in SAMPLES], SQUARE, 11, field=(1, "jpg"))
    assert_same(batch, [torch.arange(11), {"jpg": SQUARES}])
    assert_same(list(Loader(FILES, SQUARE, 11)), [SQUARES])
    assert_same(list(Loader(FILES, SQUARE, None)), list(SQUARES))


def test_images_that_take_different_ways_share_a_batch():
    images = [PIL.Image.open(io.BytesIO(data)).convert("RGB") for data in FILES[:4]]
    images[2] = images[2].convert("YCbCr")
    assert_same(next(iter(Loader(images, SQUARE, 4))), torch.stack(list(map(SQUARE, images))))


def test_indices_may_be_any_keys():
    named = {f"photo {number}": data for data, number in SAMPLES}
    (inputs,) = Loader(named, SQUARE, 11, sampler=list(named))
    assert_same(inputs, SQUARES)


def table(decode):
    rows = {"image": [{"bytes": data, "path": None} for data in FILES], "label": range(11)}
    return datasets.Dataset.from_dict(rows).cast_column("image", datasets.Image(decode=decode))


def shards(folder):
    for shard, numbers in enumerate([range(6), range(6, 11)]):
        with tarfile.open(folder / f"{shard}.tar", "w") as archive:
            for number, suffix in itertools.product(numbers, ["jpg", "cls"]):
                data = FILES[number] if suffix == "jpg" else str(number).encode()
                member = tarfile.TarInfo(f"{number}.{suffix}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return webdataset.WebDataset([str(folder / f"{n}.tar") for n in (0, 1)], shardshuffle=False)


def test_hugging_faces_tables_and_streams():
    for rows in table(False), table(True), table(False).to_iterable_dataset(num_shards=3):
        batches = list(Loader(rows, SQUARE, 4, threads=2))
        assert torch.cat([batch["label"] for batch in batches]).tolist() == list(range(11))
        assert_same(torch.cat([batch["image"] for batch in batches]), SQUARES)
    labels = table(False).remove_columns("image")
    assert_same(list(Loader(labels, 4)), list(DataLoader(labels, 4)))
    whole = {"sampler": [[0, 3], [2, 1]], "batch_size": None}
    assert list(Loader(labels, **whole)) == list(DataLoader(labels, **whole))


def test_tar_shards(tmp_path):
    batches = list(Loader(shards(tmp_path), SQUARE, 4, field="jpg", drop_last=True, threads=3))
    assert [int(label) for batch in batches for label in batch["cls"]] == list(range(8))
    assert_same(torch.cat([batch["jpg"] for batch in batches]), SQUARES[:8])


class Endless(IterableDataset):
    count = 0

    def __iter__(self):
        for self.count in itertools.count(1):
            yield FILES[0]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_streams_sample_goes_by_its_position_and_few_are_read_ahead(threads):
    stream = Endless()
    loader = Loader(stream, CROP, 4, threads=threads)
    for epoch in range(2):
        inputs = torch.cat(list(itertools.islice(loader, 5)))
        assert_same(inputs, CROP.batch([FILES[0]] * 20, range(20), epoch))
        assert stream.count <= 4 * (5 + 2)


def test_a_streams_error_comes_in_its_turn():
    class Breaking(IterableDataset):
        def __iter__(self):
            yield from FILES[:5]
            raise ConnectionResetError(104, "gone")

    batches = iter(Loader(Breaking(), SQUARE, 2))
    assert_same([next(batches), next(batches)], [SQUARES[:2], SQUARES[2:4]])
    with pytest.raises(ConnectionResetError, match="sample 5: gone"):
        next(batches)
    assert list(batches) == []


@pytest.mark.parametrize("workers", [0, 2])
def test_a_stream_that_is_its_own_iterator_and_goes_on_after_an_error(workers):
    class Counting(IterableDataset):
        def __iter__(self):
            self.numbers = iter(range(8))
            return self

        def __next__(self):
            return 12 // (next(self.numbers) - 2)

    batches = iter(Loader(Counting(), 2, num_workers=workers))
    assert next(batches).tolist() == [-6, -12]
    with pytest.raises(ZeroDivisionError):
        next(batches)
    assert [batch.tolist() for batch in batches] == [[12, 6], [4, 3], [2]]


def test_a_folders_damaged_file_is_an_os_error(folder):
    (folder / "0/0.jpg").write_bytes(FILES[0][:-99])
    with pytest.raises(OSError, match=r"sample 0: .*0\.jpg.*cut off"):
        list(Loader(ImageFolder(folder, SQUARE)))


def test_collate_fn_and_batch_sampler():
    def mix(samples):
        return v2.MixUp(num_classes=11)(*default_collate(samples))

    ((inputs, soft),) = Loader(SAMPLES, SQUARE, 11, collate_fn=mix)
    torch.testing.assert_close(inputs.flatten(1), soft @ SQUARES.flatten(1))
    order = [[7, 2], [0], [3, 3, 10]]
    uneven = Loader(SAMPLES, T.ToTensor(), batch_sampler=order, collate_fn=list)
    assert len(uneven) == 3
    for batch, indices in zip(uneven, order, strict=True):
        assert_same(batch, [(fuse(T.ToTensor())(FILES[index]), index) for index in indices])


def test_views_share_one_opening_of_each_file(monkeypatch):
    small, opened, open_jpegs = fn.Pipeline([fn.RandomCrop(5)], seed=3), [], fn._core.open_jpegs
    monkeypatch.setattr(
        fn._core,
        "open_jpegs",
        lambda files, *more: opened.extend(files) or open_jpegs(files, *more),
    )
    ((views, _),) = Loader(SAMPLES, [CROP, CROP, small, SQUARE], 11)
    dataset = PipelineDataset(SAMPLES, [CROP, CROP, small, SQUARE])
    dataset.set_epoch(0)
    assert_same(next(iter(DataLoader(dataset, 11)))[0], views)
    assert len(opened) == 22
    for view, pipeline in enumerate([CROP, CROP, small]):
        assert np.array_equal(views[view], pipeline.batch(FILES, range(11), views=[view] * 11))
    assert_same(views[3], SQUARES)


@pytest.mark.parametrize("between", [[], [v2.Lambda(lambda part: part)]])
def test_a_v2_sample_goes_to_its_transform_whole(between):
    steps = [v2.Resize((9, 12)), v2.RandomHorizontalFlip(1), *between, v2.PILToTensor()]
    images = [PIL.Image.open(io.BytesIO(data)) for data in FILES]
    masks = [tv_tensors.Mask(np.asarray(image)[..., 0] % 7) for image in images]
    expected = default_collate(list(map(v2.Compose(steps), images, masks)))
    pairs = list(zip(FILES, masks, strict=True))
    assert_same(list(Loader(pairs, v2.Compose(steps), 11)), [expected])
    assert_same(list(DataLoader(PipelineDataset(pairs, v2.Compose(steps)), 11)), [expected])


@pytest.mark.parametrize("kind", [Loader, PipelineDataset])
def test_a_mask_or_boxes_are_never_left_behind(kind):
    labels = np.zeros((20, 30), np.uint8)
    boxes = tv_tensors.BoundingBoxes([[0, 0, 5, 5]], format="XYXY", canvas_size=(20, 30))
    for target, transform, words in [
        (tv_tensors.Mask(labels), CROP, "Mask"),
        ({"boxes": boxes}, SQUARE, "BoundingBoxes"),
        (labels, v2.RandomHorizontalFlip(), "mask"),
        (PIL.Image.fromarray(labels), CROP, "mask"),
        (labels, T.RandomPerspective(), "mask"),
        (labels, SQUARE, "mask"),
        ({"boxes": boxes.data}, CROP, "mask, a second image or boxes"),
        ({"bytes": FILES[0], "path": None}, CROP, "mask"),
    ]:
        with pytest.raises(ValueError, match=f"holds a {words}"):
            list(kind([(FILES[0], target)], transform))
    scaled = T.Compose([T.Resize(9), T.ToTensor()])
    assert len(list(kind([(FILES[0], labels)], scaled))) == 1  # for scoring at the full size
    assert len(list(kind([(torch.zeros(3, 9, 9), torch.eye(2))], v2.RandomCrop(5)))) == 1


def test_a_second_image_of_v2s_moves_with_the_first():
    image = tv_tensors.Image(torch.randint(256, (3, 20, 30), dtype=torch.uint8))
    ((first, second),) = Loader([(image, image)], v2.RandomCrop(8))
    assert_same(first, second)


@pytest.mark.parametrize("last", [[], [T.Lambda(lambda image: image)]])
def test_a_batch_may_be_channels_last_and_of_16_bits(last):
    transform = fuse(T.Compose([SQUARE, *last]), dtype=torch.bfloat16, layout="channels_last")
    (inputs,) = Loader(FILES, transform, 11)
    assert inputs.is_contiguous(memory_format=torch.channels_last)
    assert_same(inputs, SQUARES.bfloat16())


def test_clips():
    clips = [tv_tensors.Video(torch.randint(256, (5, 3, 20, 30), dtype=torch.uint8))] * 3
    transform = fuse(v2.Compose([v2.RandomCrop(8), v2.ToPureTensor()]), seed=1)
    expected = [transform(clip, index=index) for index, clip in enumerate(clips)]
    assert_same(list(Loader(clips, transform, 3)), [torch.stack(expected)])


def test_a_large_batch_has_the_same_bits():
    pipeline = fn.Pipeline([fn.RandomResizedCrop(500)], output="torch", seed=0)
    (inputs,) = Loader(FILES, pipeline, 11)
    assert_same(inputs, torch.stack([pipeline(*sample) for sample in SAMPLES]))


def test_a_pickle_holds_settings_and_names_only_public_classes():
    loader = Loader(SAMPLES, [CROP, SQUARE], 4, True, drop_last=True, threads=2)
    loader.note = "mine"
    list(loader)
    for thing in loader, PipelineDataset(SAMPLES, CROP, mask=1):
        assert b"fusenorm._" not in pickle.dumps(thing) and b"torch._data" not in pickle.dumps(
            thing
        )
    twin = pickle.loads(pickle.dumps(loader))
    assert twin.note == "mine"
    assert_same(list(twin), list(loader))


class Files(IterableDataset):
    def __iter__(self):
        return iter(SAMPLES)


@pytest.mark.parametrize(
    ("dataset", "options"),
    [
        (SAMPLES, {}),
        (SAMPLES, {"batch_size": 4, "shuffle": True, "collate_fn": lambda samples: samples}),
        (SAMPLES, {"batch_sampler": [[1, 0]]}),
        (Files(), {"batch_size": 4}),
    ],
)
def test_a_loaders_dataset_pickles_by_public_classes(dataset, options):
    handed = Loader(dataset, CROP, threads=2, **options).dataset
    handed.set_epoch(3)
    pickled = pickle.dumps(handed)
    assert b"fusenorm._" not in pickled and b"torch._data" not in pickled
    want = [CROP(file, index, 3) for index, (file, _) in enumerate(SAMPLES)]
    for each in pickle.loads(pickled), handed:
        assert_same([image for image, _ in DataLoader(each, None)], want)


def test_a_pass_may_begin_again_after_its_sampler_failed_to():
    class Flaky:
        calls = 0

        def __iter__(self):
            self.calls += 1
            if self.calls == 1:
                raise OSError("not yet")
            return iter([[0, 1]])

    batches = iter(Loader(SAMPLES, SQUARE, batch_sampler=Flaky()))
    with pytest.raises(OSError, match="not yet"):
        next(batches)
    assert next(batches)[0].shape == (2, 3, 8, 8)
