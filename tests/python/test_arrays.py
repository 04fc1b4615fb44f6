"""cupola.Array, and the arrays of PyTorch, CuPy and JAX."""

import pickle

import numpy as np
import pytest

import cupola
from cupola.learn import select_features


def assert_right(result, levels, to_numpy):
    expected = select_features(*levels, 3, device="cpu")
    assert list(to_numpy(result.indices)) == [4, 1, 2]
    np.testing.assert_allclose(to_numpy(result.scores), expected.scores, rtol=1e-6)
    assert tuple(result.binned.shape) == (0,)
    assert "indices=[4, 1, 2]" in repr(result)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (2, 3, 4)])
def test_round_trip(dtype, shape, device):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype).T
    array = cupola.asarray(values, device=device)
    assert (array.shape, array.dtype) == (values.shape, dtype)
    assert array.device == {"cpu": "cpu", "cuda": "cuda:0"}[device]
    assert array.__dlpack_device__() == ({"cpu": 1, "cuda": 2}[device], 0)
    again = pickle.loads(pickle.dumps(array))
    assert repr(again) == repr(array)
    for copy in (array.numpy(), np.asarray(array), again.numpy(), cupola.asarray(array).numpy()):
        np.testing.assert_array_equal(copy, values, strict=True)


def test_large_round_trip(device):
    values = np.arange(2**23 + 5, dtype=np.int32)
    array = cupola.asarray(cupola.asarray(values, device=device), device=device)
    cupola.release_memory()
    np.testing.assert_array_equal(array.numpy(), values)


def test_copies_are_made_only_when_asked():
    values = np.arange(4)
    array = cupola.asarray(values)
    assert not np.shares_memory(array.numpy(), values)
    assert np.shares_memory(np.from_dlpack(array), np.asarray(array))
    assert not np.shares_memory(np.array(array), array.numpy())
    assert np.asarray(array, dtype=float).dtype == float
    assert '"dltensor"' in repr(array.__dlpack__())
    assert '"dltensor_versioned"' in repr(array.__dlpack__(max_version=(1, 0)))


@pytest.mark.usefixtures("gpu")
def test_a_gpu_array_is_not_moved_in_silence(levels):
    array = cupola.asarray(levels[0], device="cuda")
    with pytest.raises(BufferError, match="without a copy"):
        array.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(cupola.InvalidInput, match="cuda:0"):
        select_features(array, levels[1], 3, device="cpu")


def test_own_arrays(levels, device):
    X, y = (cupola.asarray(values, device=device) for values in levels)
    result = select_features(X, y, 3)
    assert result.scores.device == X.device
    assert_right(result, levels, cupola.Array.numpy)
    assert_right(pickle.loads(pickle.dumps(result)), levels, cupola.Array.numpy)


def test_any_producer_of_dlpack(levels):
    class Foreign:
        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, **options):
            return levels[0].__dlpack__(**options)

    assert_right(select_features(Foreign(), levels[1], 3), levels, np.asarray)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "bfloat16", "float32"])
def test_torch(levels, device, dtype):
    torch = pytest.importorskip("torch")
    X = torch.tensor(levels[0].T.copy(), device=device).to(getattr(torch, dtype)).T
    X.requires_grad_(X.is_floating_point())
    result = select_features(X, torch.tensor(levels[1], device=device), 3)
    assert result.scores.device == X.device
    assert_right(result, levels, lambda tensor: tensor.cpu().numpy())
    assert result.plot().get_yticklabels()[0].get_text() == "4"


def test_torch_shares_our_memory(device):
    torch = pytest.importorskip("torch")
    array = cupola.asarray(np.zeros(3), device=device)
    torch.from_dlpack(array)[1] = 7
    assert list(array.numpy()) == [0, 7, 0]


@pytest.mark.usefixtures("gpu")
def test_torch_side_stream_is_awaited(levels):
    torch = pytest.importorskip("torch")
    values = torch.tensor(levels[0], device="cuda")
    select_features(values, levels[1], 3)  # Starting up would wait for the whole GPU.
    first, second = torch.zeros_like(values), torch.zeros_like(values)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        result = select_features(first.copy_(values), levels[1], 3)
        torch.cuda._sleep(200_000_000)
        copy = cupola.asarray(second.copy_(values), device="cuda")
    assert_right(result, levels, lambda tensor: tensor.cpu().numpy())
    np.testing.assert_array_equal(copy.numpy(), levels[0])


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("step", [1, -1])
def test_cupy(levels, step):
    cupy = pytest.importorskip("cupy")
    X = cupy.asarray(levels[0][::step].copy())[::step]
    result = select_features(X, cupy.asarray(levels[1]), 3)
    assert isinstance(result.scores, cupy.ndarray)
    assert result.device == "cuda:0"
    assert_right(result, levels, cupy.asnumpy)


def test_jax(levels, device):
    jax = pytest.importorskip("jax")
    where = jax.devices(device)[0]
    X, y = (jax.device_put(values, where) for values in levels)
    result = select_features(X, y, 3)
    assert result.scores.devices() == {where}
    assert_right(result, levels, np.asarray)
