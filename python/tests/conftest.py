from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import torch

import fusenorm as fn

# On a busy machine, threads that wait for each other make small operators very slow.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture
def with_hugging_face():
    import transformers

    if not transformers.is_torch_available():
        pytest.skip("transformers and diffusers do not use a PyTorch as old as this")


@pytest.fixture
def photo(root):
    return PIL.Image.open(root / "examples" / "cat.jpg")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def image(rng):
    return rng.integers(0, 256, (37, 50, 3), np.uint8)


@pytest.fixture
def train():
    steps = [fn.RandomResizedCrop(24), fn.RandomHorizontalFlip(), fn.RandomErasing(0.5)]
    return fn.Pipeline(steps, normalization="imagenet", seed=42)


@pytest.fixture(autouse=True)
def restore_target():
    before = fn.active_target()
    yield
    fn.set_target(before)


@pytest.fixture(params=fn.targets())
def target(request):
    fn.set_target(request.param)
    return request.param


@pytest.fixture(scope="session")
def pillow():
    """The option for the installed Pillow. Those before 12.2 differ from 12 only on tall images."""
    return max(12, int(PIL.__version__.split(".")[0]))


@pytest.fixture
def pipeline_calls(monkeypatch):
    """The jobs that pipelines have filled."""
    jobs, fill = [], fn._core.fill
    monkeypatch.setattr(
        fn._core, "fill", lambda given, pool: jobs.extend(given) or fill(given, pool)
    )
    return jobs


@pytest.fixture
def kernel_calls(monkeypatch):
    """The names of the kernels that have run."""
    calls = []

    def count(name):
        kernel = getattr(fn._core, name)
        monkeypatch.setattr(fn._core, name, lambda *given: calls.append(name) or kernel(*given))

    count("group_norm")
    count("group_norm_backward")
    return calls
