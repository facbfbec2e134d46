"""The longest soak that the kernel allows is reported in the memory of a short one."""

from support import logs


def test_a_million_cycles(tmp_path):
    assert logs.check_soak(tmp_path, 1_000_000) < logs.check_soak(tmp_path, 10_000) + 1024


def test_ten_thousand_runs(tmp_path):
    assert logs.check_rack(tmp_path, 10_000) * 1024 < 300_000_000
