import numpy as np
import pytest
import xarray as xr

import bayeslaw as bl
from bayeslaw.core import netcdf


@pytest.fixture
def groups():
    packed = xr.Variable("row", np.zeros(50_000), encoding={"zlib": True})
    draws = xr.Dataset({"x": ("draw", np.arange(3000.0)), "packed": packed}, {"name": ["é", "b"]})
    return {"/": xr.Dataset({"text": "words"}, attrs={"seed": 1}), "fits/one": draws}


def test_xarray_opens_what_is_written(groups, tmp_path):
    netcdf.write(tmp_path / "a.nc", groups)
    with xr.open_datatree(tmp_path / "a.nc") as tree:
        xr.testing.assert_identical(tree["fits/one"].to_dataset(), groups["fits/one"])
    assert (tmp_path / "a.nc").stat().st_size < groups["fits/one"]["packed"].nbytes / 4
    assert groups["/"].attrs == {"seed": 1}


def test_damage_anywhere_is_refused(groups, tmp_path):
    netcdf.write(tmp_path / "a.nc", groups)
    whole = (tmp_path / "a.nc").read_bytes()
    places = [*np.random.default_rng(0).integers(len(whole), size=100), *range(len(whole) - 30, len(whole))]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    blocks = [
        (whole[:at] + bytes(4096) + whole[at + 4096 :])[: len(whole)] for at in range(0, len(whole), 4096)
    ]
    cut = [whole[:-count] for count in range(1, 30)]
    for number, content in enumerate({*flipped, *blocks, *cut} - {whole}):
        (path := tmp_path / f"{number}.nc").write_bytes(content)
        with pytest.raises(bl.InputError, match="damaged"), netcdf.opened(path):
            pass


def test_damage_is_found_in_a_file_that_was_sound_before(groups, tmp_path):
    netcdf.write(path := tmp_path / "a.nc", groups)
    with netcdf.opened(path) as tree:
        assert tree["text"].item() == "words"
    path.write_bytes(path.read_bytes().replace(b"words", b"wards"))
    with pytest.raises(bl.InputError, match="damaged"), netcdf.opened(path):
        pass
