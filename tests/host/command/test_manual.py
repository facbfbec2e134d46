"""The manual agrees with the product."""

import re
import subprocess

import pytest

from support.command import ROOT, ptwake

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_table_of_options_is_the_kernels():
    listed = [tuple(line.split(None, 1)) for line in ptwake("list", "options").stdout.splitlines()]
    table = (ROOT / "docs/reference/options.md").read_text().partition("## All options")[2]
    assert len(listed) > 40
    assert re.findall(r"^\| `(\w+)` \| (.*) \|$", table, re.MULTILINE) == listed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_in_the_readme_and_its_links_lead_somewhere(page):
    assert page == PAGES[0] or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("path, header", [
    ("kernel/cpu/a.c", "kernel/power/sleep.h"), ("drivers/pci/a.c", "drivers/acpi/tables.h"),
    ("tests/harness/sleep/a.c", "drivers/pt/pt.h"), ("tools/ptemu/a.c", "drivers/pt/pt.h"),
    ("tests/pt/a.c", "tests/sched/pool.h"), ("drivers/new/a.c", "kernel/lib/base.h")])
def test_lint_refuses_an_include_that_the_layers_forbid(tmp_path, path, header):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f'#include "{header}"\n')
    done = subprocess.run([ROOT / "tools/check-layers", path], cwd=tmp_path, capture_output=True)
    assert done.returncode == 1 and f"{path} may not include {header}" in done.stderr.decode()
