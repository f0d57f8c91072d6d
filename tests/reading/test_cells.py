import numpy as np
import pytest

from bayeslaw.reading import categorical


@pytest.mark.parametrize("high", [0, 20, 58])
def test_order_is_a_stable_sort_however_wide_the_key(high):
    rng = np.random.default_rng(high)
    key = rng.integers(8, size=5000) << high | rng.integers(50, size=5000)
    np.testing.assert_array_equal(categorical.order(key), np.argsort(key, kind="stable"))
