import numpy as np
import xarray as xr

from bayeslaw.hierarchical.packing import packed, round_draws, unpacked


def draws():
    """Effects of very different sizes and places, one of which never moves."""
    rng = np.random.default_rng(0)
    z = rng.normal(0, 3, (300, 2)) + np.logspace(-8, 1, 600).reshape(300, 2) * rng.normal(
        size=(2, 200, 300, 2)
    )
    z[:, :, 0] = 1.234
    named = {"z_video": (["chain", "draw", "video", "video_term"], z.astype(np.float32))}
    return xr.Dataset(named | {"p": (["chain", "draw", "row"], rng.beta(0.1, 0.1, (2, 200, 9)))})


def test_rounded_draws_take_a_byte_and_come_back_exactly():
    posterior, exact = draws(), draws()
    round_draws(posterior)
    error, sd = ((z).astype(float).std(["chain", "draw"]) for z in (posterior - exact, exact))
    assert (error["z_video"] <= 0.025 * sd["z_video"] + 1e-6).all()
    assert (error["p"] < 1e-5).all()
    small = packed(xr.DataTree.from_dict({"posterior": posterior}))
    assert (small["posterior/z_video"].dtype, small["posterior/p"].dtype) == (np.uint8, np.uint16)
    xr.testing.assert_identical(unpacked(small)["posterior"].to_dataset(), posterior)


def test_draws_that_were_never_rounded_lose_nothing():
    trace = xr.DataTree.from_dict({"posterior": draws().drop_vars("p")})
    xr.testing.assert_identical(unpacked(packed(trace)), trace)


def test_very_many_effects_are_held_in_half_precision(monkeypatch):
    monkeypatch.setattr("bayeslaw.hierarchical.packing._HALVED_FROM", 1000)
    posterior, exact = draws(), draws()
    round_draws(posterior)
    assert posterior["z_video"].dtype == np.float16
    allowed = 0.05 * exact["z_video"].std(["chain", "draw"]) + 2**-11 * abs(exact["z_video"]) + 1e-6
    assert (abs(posterior["z_video"] - exact["z_video"]) <= allowed).all()
    back = unpacked(packed(xr.DataTree.from_dict({"posterior": posterior})))["posterior"].to_dataset()
    xr.testing.assert_identical(back, posterior)
    assert back["z_video"].dtype == np.float16
