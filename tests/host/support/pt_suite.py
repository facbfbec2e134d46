"""What a run of the pt suite must give on a sound CPU of each profile."""

import re
from pathlib import Path

from support.command import QUICK, Outcome, ptwake

# For each profile: the errata that it shows with slack, by the test that meets them.
ERRATA: dict[str, dict[str, str]] = {
    "broadwell": {"pt.topa-stop": "BDM49", "pt.pip": "BDM60"},
    "skylake": {"pt.filter-exit": "SKL014", "pt.cyc-threshold": "SKL069"},
    "cometlake": {"pt.cr3-match-bits": "SKL141"},
    "goldmont": {},
    "icelake": {"pt.filter-exit": "SKL014"},
    "alderlake": {},
    "sapphirerapids": {},
    "lunarlake": {},
}

# A SKIP must not pass for a PASS: these are all that a profile may rule out.
ON_MOST = "per-cpu|.*-above-4g|gp-no-single-range|error-single-entry|ptwrite"
SKIPS = {
    "broadwell": "per-cpu|topa-above-4g|ptwrite|range-bits|gp-(not-canonical|no-single-range)"
                 "|single-.*|topa-(entries|chain|long-table)|error-(mask|range)-.*|no-branches|pip"
                 "|psb-frequency|byte-count|filter-(ranges?|bounds|exit)|trace-stop.*"
                 "|mtc|tma|cyc.*",
    "cometlake": "per-cpu|topa-above-4g|error-single-entry|ptwrite|single-.*|error-(mask|range)-.*",
    "goldmont": ON_MOST + "|gp-cyc-thresh",
    "alderlake": "gp-no-single-range|error-single-entry",
}
# QEMU puts some of this much memory above 4 GiB.
HIGH_MEMORY = ("--mem", "3600M")
FLAGS = {"alderlake": ("--smp", "2", *HIGH_MEMORY)}


def tolerated(outcome: Outcome) -> set[tuple[str, str]]:
    return set(re.findall(r'^# erratum: test=(\S+) \S+ tolerated="(\w+)', outcome.stdout, re.M))


def fingerprint(outcome: Outcome) -> list[str]:
    return re.findall(r"^# fingerprint: (.*)", outcome.stdout, re.M)


def run_sound(profile: str, *words: str | Path) -> Outcome:
    """Run on a sound CPU, with `words` that select the whole suite, and check what all must."""
    outcome = ptwake(*QUICK, "--cpu", profile, *FLAGS.get(profile, ()), "scan=low", *words)
    assert outcome.status == 0
    for name, verdict in outcome.verdicts.items():
        if name.startswith("pt.") and verdict != "PASS":
            assert re.fullmatch(f"pt.({SKIPS.get(profile, ON_MOST)})", name), name
    assert not re.search("left trace MSRs programmed|neither reset nor ours", outcome.stdout)
    if "--slack" in words:
        assert tolerated(outcome) >= set(ERRATA[profile].items())
    else:
        assert not tolerated(outcome)
    return outcome
