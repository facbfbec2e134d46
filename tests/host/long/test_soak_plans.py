"""2,000 cycles of drawn soak plans, on drawn CPUs, with every trace decoded."""

import pytest

from support.soaks import assert_sound, draw


@pytest.mark.parametrize("seed", range(1, 41))
def test_a_sound_cpu_never_fails(seed):
    assert_sound(50, *draw(seed))
