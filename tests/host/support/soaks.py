"""A property of the soak: whatever its plan, a sound CPU passes, and every trace decodes."""

import random

from .command import QUICK, ptwake
from .notes import lines

MODES = ["normal-topa", "snapshot-topa", "normal-topa", "snapshot-single"]
PROFILES = ["skylake", "goldmont", "icelake", "alderlake", "sapphirerapids", "lunarlake"]
WITHOUT_SINGLE_RANGE = ["broadwell", "cometlake"]


def draw(seed: int) -> list[str]:
    """The kernel draws what is not pinned. It seldom hits a region's edge, so that is pinned."""
    choose = random.Random(seed)
    mode = MODES[seed % len(MODES)]
    profiles = PROFILES if mode == "snapshot-single" else PROFILES + WITHOUT_SINGLE_RANGE
    words = ["--cpu", choose.choice(profiles), "--smp", choose.choice("112"),
             f"seed={seed}", f"mode={mode}"]
    if choose.random() < 0.5:
        words.append("--slack")
    if choose.random() < 0.5:
        kib = choose.choice([4, 4, 8, 32])
        edge = choose.randrange(1, 5) * kib * 1024
        words += [f"region_size={kib}k", f"regions={choose.choice([0, 1, 4])}",
                  f"offset={edge + choose.choice([-512, -64, -1, 0, 1, 64])}"]
    return words


def assert_sound(cycles: int, *words: str) -> None:
    outcome = ptwake(*QUICK, *words, "tests=suspend.soak", f"cycles={cycles}",
                     f"soak_traces={cycles}", "traces_kib=65536", "timings=summary", deadline=3600)
    assert set(outcome.verdicts.values()) == {"PASS"}
    done = lines(outcome, "cycle")
    assert [int(cycle["n"]) for cycle in done] == list(range(1, cycles + 1))
    assert outcome.stdout.count(" crc=0x") == sum(int(cycle["tracers"]) for cycle in done)
