"""The GroupNorm functions, against PyTorch in float64."""

import itertools

import ml_dtypes
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch.nn import functional

import fusenorm as fn

ACTIVATIONS = {None: lambda y: y, "silu": functional.silu, "relu": functional.relu}
TOLERANCES = {np.float32: 2**-19, np.float16: 2**-10, ml_dtypes.bfloat16: 2**-7}


@pytest.fixture
def x(rng):
    return rng.normal(3, 2, (2, 6, 5, 7)).astype(np.float32)


@pytest.fixture
def weights(rng):
    return tuple(rng.normal(size=(2, 6)).astype(np.float32))


def golden(x, groups, weight, bias, eps=1e-5, activation=None):
    """The result, and the float64 leaves that it came from."""
    leaves = [torch.tensor(a.astype(np.float64), requires_grad=True) for a in (x, weight, bias)]
    y = functional.group_norm(leaves[0], groups, *leaves[1:], eps)
    return ACTIVATIONS[activation](y), leaves


def assert_accurate(actual, expected, dtype=np.float32):
    assert actual.dtype == dtype
    assert_allclose(actual.astype(float), expected.detach(), rtol=TOLERANCES[dtype], atol=1e-6)


def channels_last(x):
    return np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)


def blocked(x):
    padded = np.pad(x, ((0, 0), (0, 2), (0, 0), (0, 0)))
    return np.moveaxis(padded.reshape(2, 2, 4, 5, 7), 2, -1).copy()


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_forward(target, x, weights, dtype, activation):
    x = x.astype(dtype)
    for weight, bias in weights, [w.astype(dtype) for w in weights]:
        y = fn.group_norm(x, 3, weight, bias, eps=1e-3, activation=activation)
        assert_accurate(y, golden(x, 3, weight, bias, 1e-3, activation)[0], dtype)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("arrange", [np.array, channels_last])
def test_backward(target, rng, x, weights, activation, arrange):
    dy = rng.normal(size=x.shape).astype(np.float32)
    y, leaves = golden(x, 2, *weights, activation=activation)
    gradients = fn.group_norm_backward(dy, arrange(x), 2, *weights, activation=activation)
    assert gradients[0].strides == arrange(x).strides
    for actual, expected in zip(
        gradients, torch.autograd.grad(y, leaves, torch.tensor(dy)), strict=True
    ):
        assert_allclose(actual, expected, rtol=0, atol=2**-18 * float(expected.abs().max()))


def test_backward_with_saved_moments_and_chosen_outputs(x, weights):
    moments = np.empty((2, 3, 3))
    dy = fn.group_norm(x, 3, *weights, moments_out=moments)
    dx, dweight, _ = fn.group_norm_backward(dy, x, 3, *weights)
    out = (dy, np.empty(6, np.float32), None)
    assert fn.group_norm_backward(dy, x, 3, *weights, moments=moments, out=out)[0] is dy
    assert_array_equal(dy, dx)
    assert_array_equal(out[1], dweight)
    assert fn.group_norm_backward(dy, x, 3)[1:] == (None, None)


@pytest.mark.parametrize("shape", [(3, 6), (3, 6, 9), (1, 6, 2, 3, 4), (2, 6, 1, 1)])
def test_ranks(rng, weights, shape):
    x = rng.normal(size=shape).astype(np.float32)
    for arranged in x, channels_last(x):
        assert_accurate(fn.group_norm(arranged, 2, *weights), golden(x, 2, *weights)[0])


def test_weight_and_bias_are_each_optional(x, weights):
    one, zero = np.ones(6), np.zeros(6)
    assert_accurate(fn.group_norm(x, 2), golden(x, 2, one, zero)[0])
    assert_accurate(fn.group_norm(x, 2, weights[0]), golden(x, 2, weights[0], zero)[0])
    assert_accurate(fn.group_norm(x, 2, bias=weights[1]), golden(x, 2, one, weights[1])[0])


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
def test_layouts(x, weights, kind):
    expected = fn.group_norm(x, 2, *weights)
    nhwc = fn.group_norm(kind(np.moveaxis(x, 1, -1).copy()), 2, *weights, layout="nhwc")
    assert_allclose(nhwc, np.moveaxis(expected, 1, -1), rtol=1e-6)
    packed = fn.group_norm(kind(blocked(x)), 2, *weights, layout="nc4hw4", channels=6)
    assert_allclose(packed, blocked(expected), rtol=1e-6)
    assert type(nhwc) is type(packed) is type(kind(x))
    dx = fn.group_norm_backward(packed, kind(blocked(x)), 2, layout="nc4hw4", channels=6)[0]
    assert_allclose(dx, blocked(fn.group_norm_backward(expected, x, 2)[0]), atol=1e-5)


VIEWS = {
    "channels-last": channels_last,
    "slice": lambda x: x[:, :, 1:4, ::2],
    "slice of channels-last": lambda x: channels_last(x)[:, :, 1:4],
    "reversed": lambda x: x[::-1, ::-1, ::-1, ::-1],
    "Fortran order": np.asfortranarray,
    "repeated": lambda x: np.broadcast_to(x[:1, :1], x.shape),
    "unaligned": lambda x: np.frombuffer(b"0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
}


@pytest.mark.parametrize("name", VIEWS)
def test_strides_do_not_matter(x, weights, name):
    view = VIEWS[name](x)
    weight, bias = weights[0][::-1], np.repeat(weights[1], 2)[::2]
    y = fn.group_norm(view, 2, weight, bias)
    assert_accurate(y, golden(view, 2, weight, bias)[0])
    assert (y.strides[1] == 4) == (
        name in ("channels-last", "slice of channels-last", "Fortran order")
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("shape", [(2, 32, 48), (3, 50, 3, 211), (2, 18, 2, 3, 17), (1, 4, 1)])
def test_an_input_in_any_order_is_copied_exactly(rng, shape, dtype):
    x = rng.standard_normal(shape).astype(dtype)
    expected = fn.group_norm(x, 2)
    for order in itertools.permutations(range(x.ndim)):
        view = x.transpose(order).copy().transpose(np.argsort(order))
        out = fn.group_norm(view, 2, out=np.empty_like(x), threads=3)
        assert np.array_equal(out, expected), order


@pytest.mark.parametrize("arrange", [np.array, channels_last])
def test_out(x, weights, arrange):
    expected = golden(x, 2, *weights)[0]
    out = arrange(np.zeros_like(x))
    assert fn.group_norm(x, 2, *weights, out=out) is out
    assert_accurate(out, expected)
    in_place = arrange(x)
    fn.group_norm(in_place, 2, *weights, out=in_place)
    assert_accurate(in_place, expected)


def test_out_may_alias_an_input_that_is_copied(x, weights):
    expected = golden(x[::-1], 2, *weights)[0]
    assert_accurate(fn.group_norm(x[::-1], 2, *weights, out=x), expected)


def test_tiles(x, weights):
    tiles = x[:, :, :2], x[:, :, 2:]
    merged = fn.merge_moments(*[fn.group_moments(tile, 3) for tile in tiles])
    groups = x.reshape(2, 3, -1).astype(float)
    assert_allclose(merged, np.dstack([np.full((2, 3), 70), groups.mean(-1), groups.var(-1)]))
    assert_array_equal(fn.merge_moments(np.zeros((2, 3, 3)), merged), merged)
    y = np.concatenate([fn.group_norm(tile, 3, *weights, moments=merged) for tile in tiles], 2)
    assert_accurate(y, golden(x, 3, *weights)[0])


def test_parts_and_threads_give_the_same_bits(rng):
    x = rng.normal(size=(2, 32, 64, 64)).astype(np.float32)
    expected = fn.group_norm(x, 4)
    assert_array_equal(fn.group_norm(x, 4, threads=3), expected)
    y, dx, moments = np.zeros_like(x), np.zeros_like(x), np.zeros((2, 4, 3))
    for index in range(3):
        assert not np.array_equal(y, expected)
        fn.group_norm(x, 4, part=(index, 3), out=y)
        fn.group_moments(x, 4, part=(index, 3), out=moments)
        fn.group_norm_backward(expected, x, 4, part=(index, 3), out=(dx, None, None))
    assert_array_equal(y, expected)
    assert_array_equal(moments, fn.group_moments(x, 4, threads=3))
    assert_array_equal(dx, fn.group_norm_backward(expected, x, 4, threads=3)[0])


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize("shape", [(0, 6, 5), (2, 6, 0)])
def test_empty_inputs(weights, shape, kind):
    x = kind(np.zeros(shape, np.float32))
    assert fn.group_norm(x, 2, *weights).shape == shape
    dx, dweight, dbias = fn.group_norm_backward(x, x, 2, *weights)
    assert (dx.shape, dweight.tolist(), dbias.tolist()) == (shape, [0] * 6, [0] * 6)


def test_tensors(x, weights):
    tensor = torch.from_numpy(x)
    expected = torch.from_numpy(fn.group_norm(x, 2, *weights))
    assert torch.equal(fn.group_norm(tensor, 2, *weights), expected)
    assert torch.equal(fn.group_norm(tensor, 2, *weights, threads=2), expected)
    assert torch.equal(fn.group_norm(tensor, 2, *weights, out=torch.empty(x.shape)), expected)
    assert_array_equal(fn.group_norm(x, 2, *map(torch.from_numpy, weights)), expected)
    moments = fn.group_moments(tensor, 2)
    assert torch.is_tensor(fn.merge_moments(moments, moments))
    torch.testing.assert_close(fn.group_norm(tensor, 2, *weights, moments=moments), expected)


def test_autograd_follows_a_plain_call_and_no_other(x, weights):
    y, leaves = golden(x, 2, *weights, activation="silu")
    ours = [leaf.detach().float().requires_grad_() for leaf in leaves]
    fn.group_norm(ours[0], 2, *ours[1:], activation="silu").sum().backward()
    y.sum().backward()
    torch.testing.assert_close([t.grad for t in ours], [t.grad.float() for t in leaves])
    with pytest.raises(ValueError, match=r"input requires grad.*no_grad"):
        fn.group_norm(ours[0], 2, out=torch.empty(x.shape))
    with pytest.raises(ValueError, match="weight requires grad"):
        fn.group_norm(x, 2, ours[1])


REFUSED = [
    ({"num_groups": 4}, ValueError, "4.*6 channels"),
    ({"num_groups": 0}, ValueError, "groups is 0"),
    ({"num_groups": -2, "moments_out": np.zeros((2, 2, 3))}, ValueError, "groups is -2"),
    ({"num_groups": 2.0}, TypeError, "num_groups is 2.0"),
    ({"eps": -1}, ValueError, "epsilon is -1"),
    ({"activation": "gelu"}, ValueError, "'gelu'.*'silu'"),
    ({"weight": np.ones(2, np.float32)}, ValueError, r"weight has shape \(2,\).*\(6,\)"),
    ({"weight": np.ones(0, np.float32)}, ValueError, r"weight has shape \(0,\)"),
    ({"weight": np.ones(6)}, TypeError, "weight has type float64"),
    ({"bias": np.ones(6, np.float16)}, TypeError, "bias has type float16"),
    ({"bias": [0] * 6}, TypeError, "bias is of type list"),
    ({"layout": "nc4hw4"}, ValueError, r"ceil\(C / 4\)"),
    ({"layout": "NCHW"}, ValueError, "'nchw'"),
    ({"channels": 5}, ValueError, "channels is 5"),
    ({"moments": np.ones((2, 3, 3))}, ValueError, r"moments has shape \(2, 3, 3\)"),
    ({"moments": np.ones((2, 2, 3)), "moments_out": np.ones((2, 2, 3))}, ValueError, "not both"),
    ({"part": (0, 2)}, ValueError, "needs out="),
    ({"out": np.zeros((2, 6, 7, 5), np.float32)}, ValueError, "out has shape"),
    ({"out": np.zeros((2, 6, 5, 7), np.float16)}, TypeError, "out has type float16"),
    ({"out": np.zeros((2, 6, 5, 14), np.float32)[..., ::2]}, ValueError, "contiguous"),
    ({"threads": 0}, ValueError, "threads is 0"),
]


@pytest.mark.parametrize("kind", [np.asarray, torch.from_numpy])
@pytest.mark.parametrize(("arguments", "error", "message"), REFUSED)
def test_refused_arguments(x, kind, arguments, error, message):
    with pytest.raises(error, match=message):
        fn.group_norm(kind(x), **{"num_groups": 2, **arguments})


def test_refused_inputs(x):
    for bad, error, message in [
        (x.astype(float), TypeError, "float64.*convert"),
        (x.astype(np.uint16), TypeError, "uint16"),
        (np.zeros((2, 6), "V2"), TypeError, "V2"),
        (x.astype(">f4"), TypeError, ">f4"),
        (torch.zeros(2, 6, dtype=torch.int32), TypeError, "int32"),
        (x.ravel(), ValueError, r"shape \(420,\)"),
        (torch.zeros(6), ValueError, r"shape \(6,\)"),
        (x.tolist(), TypeError, "input is of type list"),
        (None, TypeError, "input is of type NoneType"),
    ]:
        with pytest.raises(error, match=message):
            fn.group_norm(bad, 2)
    with pytest.raises(TypeError, match="needs channels="):
        fn.group_norm(blocked(x), 2, layout="nc4hw4")
    with pytest.raises(ValueError, match="overlaps"):
        fn.group_norm(x.ravel()[:-6].reshape(1, 6, -1), 2, out=x.ravel()[6:].reshape(1, 6, -1))
    with pytest.raises(ValueError, match="b has shape"):
        fn.merge_moments(np.zeros((2, 3)), np.zeros((1, 3)))


def test_a_function_is_no_output():
    x = np.ones((1, 4, 3), np.float32)
    for name, call in {
        "out": lambda: fn.group_norm(x, 2, out=np.empty_like),
        "moments_out": lambda: fn.group_norm(x, 2, moments_out=np.empty),
        r"out\[0\]": lambda: fn.group_norm_backward(x, x, 2, out=(np.empty_like, None, None)),
    }.items():
        with pytest.raises(TypeError, match=f"^{name} is of type"):
            call()
    with pytest.raises(TypeError, match=r"^out is of type"):
        fn.group_moments(x, 2, out=np.empty)
