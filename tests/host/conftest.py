"""What all the Python tests share: a fixture, and the closing tally."""

import pytest

from support import command


@pytest.fixture(scope="session")
def kunit_py():
    """Linux's own KTAP parser, which the build unpacks."""
    path = command.ROOT / "build/linux/tools/testing/kunit/kunit.py"
    assert path.is_file(), f"{path} is missing: run `make test-products`"
    return path


def pytest_unconfigure(config):
    """End with one line in a fixed form, for CI."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    reporter.write_line(f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} failed, "
                        f"{count('skipped', 'xfailed')} skipped")
