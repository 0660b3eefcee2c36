"""The package as a whole: its files, its names, targets and threads."""

import importlib.metadata
import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fusenorm as fn


def run_python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env={**os.environ, **environment}, text=True).strip()


def test_the_installed_files_are_the_whole_package_and_nothing_else(root):
    files = [f for f in importlib.metadata.files("fusenorm") if f.suffix != ".pyc"]
    installed = {str(f) for f in files if not f.parts[0].endswith(".dist-info")}
    (binding,) = [name for name in installed if name.endswith(".so")]
    folder = root / "python"
    sources = {str(f.relative_to(folder)) for f in folder.glob("fusenorm/**/*.*")}
    assert installed - {binding} == {name for name in sources if not name.endswith(".pyc")}
    assert {"fusenorm/py.typed", "fusenorm/_core.pyi"} <= installed


def test_the_version_is_the_projects(root):
    assert f"version: '{fn.__version__}'," in (root / "meson.build").read_text()


def test_the_stub_names_what_the_binding_has(root):
    stub = (root / "python/fusenorm/_core.pyi").read_text()
    for name in [*vars(fn._core), *vars(fn._core.Pipeline)]:
        forms = f"def {name}(", f"class {name}", f"\n{name}: "
        assert name.startswith("_") or any(form in stub for form in forms)


def test_no_name_is_public_by_accident():
    assert {name for name in vars(fn) if not name.startswith("_")} - {
        "torch",
        "huggingface",
    } == set(fn.__all__)


def test_numpy_is_all_that_it_needs():
    code = """
import sys
sys.modules.update(torch=None, PIL=None, ml_dtypes=None)
import numpy as np, fusenorm as fn
x = fn.Pipeline([fn.Resize(4)]).batch([np.zeros((8, 8), np.uint8)], threads=2)
print(fn.group_norm_backward(fn.group_norm(x, 3), x, 3)[0].shape)
"""
    assert run_python(code) == "(1, 3, 4, 4)"


def test_targets():
    assert fn.targets()[-1] == "scalar"
    for name in fn.targets():
        fn.set_target(name)
        assert fn.active_target() == name
    for bad, error in ("mmx", ValueError), ("scalar\0x", ValueError), (None, TypeError):
        with pytest.raises(error, match=str(bad)[:3]):
            fn.set_target(bad)
    assert fn.active_target() == "scalar"


def test_the_target_variable():
    code = """
import numpy as np, fusenorm as fn
try:
    fn.group_norm(np.ones((1, 2), np.float32), 1)
    print(fn.active_target())
except ValueError as error:
    print(error)
"""
    assert run_python(code, FUSENORM_TARGET="scalar") == "scalar"
    assert "FUSENORM_TARGET" in run_python(code, FUSENORM_TARGET="mmx")


PIXELS = np.zeros((512, 512, 3), np.uint8)
X, Y = np.ones((2, 1, 3, 512, 512), np.float32)
MOMENTS = fn.group_moments(X, 1)
PLAIN = fn.Pipeline()
KERNELS = {
    "image": lambda: PLAIN(PIXELS, out=Y[0]),
    "batch": lambda: PLAIN.batch([PIXELS], out=Y),
    "forward": lambda: fn.group_norm(X, 1, out=Y),
    "moments": lambda: fn.group_moments(X, 1, out=MOMENTS),
    "backward": lambda: fn.group_norm_backward(X, X, 1, moments=MOMENTS, out=(Y, None, None)),
}


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_the_gil_is_released(kernel):
    """With forced switches off, another thread runs only if this one lets go."""
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(5000):
            if not ran:
                kernel()
        has_run = bool(ran)
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert has_run


def test_threads_share_a_pipeline_and_a_pool(train, image):
    def work(epoch):
        return train.batch([image] * 16, range(16), epoch, threads=2)

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(work, range(20))), [work(epoch) for epoch in range(20)])


def test_thread_placement(train, photo, monkeypatch):
    expected, asked, start = train.batch([photo] * 8, range(8)), [], fn._core.ThreadPool
    monkeypatch.setattr(fn._core, "ThreadPool", lambda *given: asked.append(given) or start(*given))
    fn._threads._pool.cache_clear()
    assert_array_equal(train.batch([photo] * 8, range(8), threads=2), expected)
    fn.set_thread_placement("away_from_caller")
    try:
        assert_array_equal(train.batch([photo] * 8, range(8), threads=2), expected)
    finally:
        fn.set_thread_placement("system")
    assert asked == [(2, False), (2, True)]
    for bad, error in ("pinned", ValueError), (True, TypeError):
        with pytest.raises(error, match=f"placement is {bad!r}"):
            fn.set_thread_placement(bad)


def test_a_forked_child_gets_threads_of_its_own(train, photo):
    def work():
        return train.batch([photo] * 8, range(8), threads=2)

    expected = work()

    def child():
        before = len(os.listdir("/proc/self/task"))
        assert_array_equal(work(), expected)
        assert len(os.listdir("/proc/self/task")) == before + 1

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_calls_keep_no_reference(train, image):
    out, x = np.empty((3, 24, 24), np.float32), np.ones((1, 2, 3), np.float32)
    before = [sys.getrefcount(array) for array in (image, out, x)]
    train(image, 0, out=out)
    train.batch([image], [0])
    fn.group_norm(x, 1, out=x)
    with pytest.raises(TypeError):
        train(image, "first", out=out)
    assert [sys.getrefcount(array) for array in (image, out, x)] == before
