"""No call aborts or crashes the process, wastes its memory before a refusal, or ignores Ctrl-C."""

import signal
import subprocess
import sys
import textwrap

import numpy as np
import PIL.Image
import pytest
import torch
from numpy.testing import assert_array_equal
from torch._subclasses.fake_tensor import FakeTensorMode

import fusenorm as fn


def test_daemon_threads_are_inside_calls_at_exit():
    """Some wait for the GIL after a kernel, and some in Python code that the binding has called."""
    code = """
        import sys, threading, time, numpy as np, fusenorm as fn

        pixels, x = np.zeros((300, 300, 3), np.uint8), np.ones((2, 8, 64, 64), np.float32)
        plain = fn.Pipeline([fn.Resize(64)])

        class Index:
            def __index__(self):
                time.sleep(0.001)
                return 1

        def repeat(call, started):
            while True:
                call()
                started.set()

        for call in [
            lambda: plain(pixels),
            lambda: plain.batch([pixels[:, ::-1]] * 4, threads=2),
            lambda: plain.batch([pixels > 0] * 4),
            lambda: fn.group_norm_backward(fn.group_norm(x, 2), x, 2),
            lambda: plain(pixels, Index()),
        ]:
            started = threading.Event()
            threading.Thread(target=repeat, args=(call, started), daemon=True).start()
            started.wait()

        class Linger:  # while the interpreter exits, so that every thread asks for the GIL
            def __del__(self, sleep=time.sleep):
                sleep(0.3)

        sys.modules["linger"] = Linger()
    """
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def fake(*shape, dtype):
    with FakeTensorMode():
        return torch.zeros(shape, dtype=dtype)


def freed(*shape, dtype, part=slice(None)):
    tensor = torch.zeros(shape, dtype=dtype)
    view = tensor[part]
    tensor.untyped_storage().resize_(0)
    return view


def later_part_of_freed(*shape, dtype):
    return freed(2, *shape, dtype=dtype, part=1)


@pytest.mark.parametrize("make", [fake, freed, later_part_of_freed])
def test_tensors_without_memory(image, make):
    pixels, x = make(3, 37, 50, dtype=torch.uint8), make(3, 37, 50, dtype=torch.float32)
    real = torch.zeros(3, 37, 50)
    for call in [
        lambda: fn.Pipeline()(pixels),
        lambda: fn.Pipeline().batch(iter([pixels])),
        lambda: fn.Pipeline()(image, out=x),
        lambda: fn.group_moments(x, 1),
        lambda: fn.group_norm(real, 1, out=x),
        lambda: fn.group_norm_backward(x, real, 1),
    ]:
        with pytest.raises(TypeError, match="no memory"):
            call()


def test_unaligned_scalars():
    x = np.zeros((1, 4, 2), np.float32)
    scalar = np.frombuffer(bytes(9), np.float64, 1, offset=1).reshape(())
    for call, message in [
        (lambda: fn.group_norm(x, 3, moments=scalar), "groups is 3"),
        (lambda: fn.group_norm(x, 2, moments=scalar), r"moments has shape \(\)"),
        (lambda: fn.group_norm_backward(x, x, 3, moments=scalar), "groups is 3"),
        (lambda: fn.merge_moments(scalar, scalar), r"a has shape \(\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize(
    "x",
    [
        torch.zeros(1, 1, 1).expand(1, 1, 2**62 + 1),
        torch.zeros(1, 1, 1).expand(2**20, 2**20, 2**20),
        np.broadcast_to(np.float32(1), (1, 2**20, 2**29)),
    ],
    ids=["bytes overflow", "tensor", "array"],
)
def test_too_many_elements(x):
    for call in fn.group_moments, fn.group_norm, lambda *a: fn.group_norm_backward(x, *a):
        with pytest.raises(ValueError, match=r"at most \d+ elements"):
            call(x, 1)


# A copy of any of these cannot be allocated, so the right error shows that none was tried.
PIXELS = np.broadcast_to(False, (2**20, 2**20, 3))
X = np.broadcast_to(np.float32(0), (2**10, 6, 2**34))
TENSOR = torch.zeros(()).expand(X.shape)
CROP = [fn.Resize((2, 2))]
REFUSED = {
    "channels": (lambda: fn.Pipeline(CROP, normalization="mnist")(PIXELS), "1 constant"),
    "draw": (lambda: fn.Pipeline(CROP)(PIXELS, draw=fn.Pipeline().sample(2, 2)), "was made for"),
    "later image": (lambda: fn.Pipeline(CROP).batch([PIXELS, PIXELS[:0]]), "image 1"),
    "iterator": (lambda: fn.Pipeline(CROP).batch(iter([X])), "float32"),
    "indices": (lambda: fn.Pipeline(CROP).batch([PIXELS], range(2**60)), "too many entries"),
    "groups": (lambda: fn.group_norm(X, 4), "groups is 4"),
    "groups of a tensor": (lambda: fn.group_norm(TENSOR, 4), "groups is 4"),
    "weight of a tensor": (lambda: fn.group_norm(TENSOR, 2, torch.ones(5)), "weight has shape"),
    "eps": (lambda: fn.group_norm_backward(X, X, 2, eps=-1), "epsilon"),
    "grad_output": (lambda: fn.group_norm_backward(X[1:], X, 2, out=[None] * 3), "grad_output"),
    "part": (lambda: fn.group_moments(X, 2, part=(2, 2), out=np.zeros((2**10, 2, 3))), "part"),
}


@pytest.mark.parametrize(("call", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_comes_before_any_copy(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("mode", ["L", "RGBA", "RGBX", "CMYK"])
def test_a_pil_image_that_hides_that_its_memory_is_borrowed(rng, mode):
    pixels = rng.integers(0, 256, (64, 64, len(mode)), np.uint8)
    borrowed = PIL.Image.frombuffer(mode, (64, 64), pixels, "raw", mode, 0, 1)
    expected = fn.Pipeline()(np.array(borrowed.convert("RGB")))
    borrowed.readonly = False
    assert_array_equal(fn.Pipeline()(borrowed), expected)


def test_a_mapped_file_that_hides_it(photo, tmp_path):
    photo.convert("L").save(tmp_path / "grey.pgm")
    with PIL.Image.open(tmp_path / "grey.pgm") as mapped:
        mapped.load()
        mapped.readonly = False
        assert_array_equal(fn.Pipeline()(mapped), fn.Pipeline()(np.array(photo.convert("L"))))


def test_a_pil_image_that_is_closed_during_the_call():
    """It is large enough that freeing it would unmap its memory."""
    image = PIL.Image.new("RGB", (3000, 3000), (1, 2, 3))

    class Closer:
        def __index__(self):
            image.close()
            return 0

    assert fn.Pipeline([fn.Resize(1)], dtype="uint8")(image, Closer()).ravel().tolist() == [1, 2, 3]


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_a_call_keeps_no_hold_on_a_pil_image(photo, mode):
    image = photo.convert(mode)
    before = sys.getrefcount(image), sys.getrefcount(image.im)
    fn.Pipeline()(image)
    fn.Pipeline().batch([image] * 2)
    assert (sys.getrefcount(image), sys.getrefcount(image.im)) == before


@pytest.mark.parametrize(("threads", "dtype"), [(1, np.uint8), (2, np.uint8), (1, bool)])
def test_a_signal_stops_a_long_batch(threads, dtype):
    """The handler acts as Ctrl-C's does, once the first image is written."""
    frames = np.broadcast_to(np.ones((2000, 2000, 3), dtype), (20000, 2000, 2000, 3))
    out = np.zeros((len(frames), 3, 2, 2), np.uint8)

    def interrupt(*_):
        if out[0].any():
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            fn.Pipeline([fn.Resize(2)], dtype="uint8").batch(frames, out=out, threads=threads)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert out[0].all() and not out[-1].any()
