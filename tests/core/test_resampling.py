import numpy as np
import pytest
from scipy.stats import chi2

from bayeslaw.core.resampling import student_scales


@pytest.mark.parametrize("degrees", [2, 4.5, 30, 1e3, 1e7])
def test_students_scales_are_scipys(degrees):
    expected = np.sqrt(degrees / chi2.isf((np.arange(4000) + 0.5) / 4000, degrees))
    np.testing.assert_allclose(np.sort(student_scales(degrees, 4000, 0)), expected, rtol=1e-4)
