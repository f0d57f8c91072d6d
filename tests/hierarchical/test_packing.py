import numpy as np
import xarray as xr

from bayeslaw.hierarchical.packing import packed, rounded, unpacked


def draws():
    rng = np.random.default_rng(0)
    z = rng.normal(0, 3, (2, 200, 300, 2)).astype(np.float32)
    p = np.r_[0, 1, rng.beta(0.1, 0.1, 3598)].reshape(2, 200, 9)
    return xr.Dataset(
        {"z_video": (["chain", "draw", "video", "video_term"], z), "p": (["chain", "draw", "row"], p)}
    )


def test_an_own_models_draws_take_two_bytes_and_come_back_exactly():
    exact = draws()
    posterior = rounded(exact)
    np.testing.assert_allclose(posterior["z_video"], exact["z_video"], rtol=2**-11, atol=1e-7)
    np.testing.assert_allclose(posterior["p"], exact["p"], rtol=0, atol=1e-5)
    assert 0 < posterior["p"].min() < posterior["p"].max() < 1
    small = packed(posterior)
    assert {values.dtype.itemsize for values in small.values()} == {2}
    xr.testing.assert_identical(unpacked(small), posterior)


def test_our_own_effects_are_halved_only_when_very_many(monkeypatch):
    exact = draws().drop_vars("p")
    xr.testing.assert_identical(rounded(exact), exact)
    monkeypatch.setattr("bayeslaw.hierarchical.packing._HALVED_FROM", 1000)
    assert rounded(exact)["z_video"].dtype == np.float16
