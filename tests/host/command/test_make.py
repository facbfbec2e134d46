"""The rules of `make bench`, with mocks in place of the benchmarks."""

import subprocess

import pytest

from support.command import ROOT

MAKEFILE = f"""
include {ROOT}/mk/bench.mk
BENCHES := first second
all test-packages: ;
first: ; @exit $(FIRST_STATUS)
second: ; @echo the second ran
"""


@pytest.mark.parametrize("status", [0, 1])
def test_bench_runs_every_benchmark_before_it_gives_its_status(tmp_path, status):
    (tmp_path / "Makefile").write_text(MAKEFILE)
    done = subprocess.run(["make", "-C", tmp_path, "bench", f"FIRST_STATUS={status}"],
                          capture_output=True, text=True)
    assert "the second ran" in done.stdout and bool(done.returncode) == bool(status)
