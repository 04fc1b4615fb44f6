"""Batched products from Python."""

import numpy as np
import pytest

import cupola
from cupola.linalg import matmul_batched


def integers(*shape, dtype=float):
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_equals_numpy(dtype, device):
    a, b = integers(6, 1, 3, 5, dtype=dtype)[::-1], integers(7, 5, 4, dtype=dtype)
    product = matmul_batched(a, b, device=device)
    assert product.dtype == dtype
    np.testing.assert_array_equal(product, a @ b)


def test_rounding_is_within_the_usual_bound(device):
    a, b = np.random.default_rng(0).normal(size=(2, 500, 17, 17)).astype("float32")
    error = np.abs(matmul_batched(a, b, device=device) - a.astype(float) @ b)
    assert np.all(error <= 17 * np.finfo("float32").eps * (np.abs(a) @ np.abs(b)))


def test_out_is_scaled_written_and_returned(device):
    a, b = integers(9, 4, 2) * (1 + 2j), integers(9, 4, 3)
    out = np.ones((9, 2, 3), complex)
    assert matmul_batched(a, b, out=out, op_a="C", alpha=2j, beta=-1, device=device) is out
    np.testing.assert_array_equal(out, 2j * a.conj().swapaxes(1, 2) @ b - 1)


def test_an_out_that_cannot_be_written_is_refused():
    a = integers(3, 2, 2)
    frozen = np.zeros_like(a)
    frozen.flags.writeable = False
    for out in (frozen, np.zeros(a.shape, ">f8")):
        with pytest.raises(cupola.InvalidInput, match="out cannot be written"):
            matmul_batched(a, a, out=out)
    with pytest.raises(TypeError, match="out must be an array"):
        matmul_batched(a, a, out=a.tolist())


def test_torch_tensors_stay_where_they_are(device):
    torch = pytest.importorskip("torch")
    a = torch.tensor(integers(50, 6, 6, dtype="float32"), device=device)
    out = torch.empty_like(a)
    product = matmul_batched(a, a.mT)
    assert product.device == a.device
    assert torch.equal(product, a @ a.mT)
    assert matmul_batched(a, a, out, op_b="t") is out
    assert torch.equal(out, product)
