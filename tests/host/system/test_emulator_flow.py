"""libipt decodes the emulator's trace, and its path must be the one that a recorder saw."""

import re

import pytest

from emulator import harness
from emulator.harness import (
    ADDR0_FILTER, ADDR0_STOP, BRANCHES, CR3_FILTER, CYC, FUP_ON_PTW, MTC, MTC_EVERY_8,
    NO_RET_COMPRESSION, OS, PTW, TSC, USER, symbols,
)

EVERYTHING = OS | USER | BRANCHES
STOPPED = 1 << 5
PROFILES = [line.split("\t")[0] for line in harness.catalog("cpus").splitlines()]

# What can begin without completing: the guest's deliberate faults and traps, a string instruction,
# and the store to its own code, which QEMU starts twice.
MAY_NOT_FINISH = re.compile(r"ud2|int3?\b|rdmsr|wrmsr|rep |mov \(%rax\),%rax|movb \$0x90,")


def run_flow(folder, ctl=EVERYTHING, rounds=20, cpus=1, **how):
    arguments = {"ctl": ctl, "rounds": rounds, "cpus": cpus, "interrupts": 20,
                 "from": symbols()["island_start"], "to": symbols()["island_end"] - 1}
    return harness.run(folder, "flow", arguments, smp=cpus, **how)


def matching_path(run, cpu=0, only=None):
    """The judge's counts, once it has found the two paths equal."""
    words = [only[0], *(str(symbols()[name]) for name in only[1:])] if only else []
    done = run.compare_path(cpu, *words)
    assert done.returncode == 0, done.stderr
    found = harness.values(done.stdout)
    for address in found.pop("unfinished", []):
        assert MAY_NOT_FINISH.match(harness.disassembly()[address]), hex(address)
    return {name: value for name, (value,) in found.items()}


def test_ten_million_instructions_with_interrupts_and_nmis(tmp_path):
    run = run_flow(tmp_path, rounds=200)
    counts = matching_path(run)
    (timer,), (nmi,) = run.reports["timer"], run.reports["nmi"]
    print(counts, f"timer interrupts: {timer}, NMIs: {nmi}")
    assert counts["instructions"] >= 10_000_000
    assert timer >= 20 and nmi >= 20
    assert counts["aliased"] > 0
    # Each round has 5 faults and traps in ring 0 and 7 in ring 3. Then come one SMI and the end.
    assert counts["events"] == timer + nmi + 12 * 200 + 2


def test_comparison_fails_when_packets_are_dropped(tmp_path):
    done = run_flow(tmp_path, options=["fault=drop-packets"]).compare_path()
    assert done.returncode == 1
    assert re.search(r"instruction \d+: (decoded|libipt)", done.stderr)


@pytest.mark.parametrize("change", ["an instruction missing", "one more at the end"])
def test_comparison_fails_when_the_record_differs(tmp_path, change):
    run = run_flow(tmp_path, rounds=1)
    path = tmp_path / "record0"
    record = path.read_bytes()
    path.write_bytes(record[:4] + record[8:] if "missing" in change else record + record[:4])
    done = run.compare_path()
    assert done.returncode == 1 and "recorded" in done.stderr


@pytest.mark.parametrize("slack", ["off", "lossless"])
@pytest.mark.parametrize("profile", PROFILES)
def test_two_cpus_at_once(tmp_path, profile, slack):
    run = run_flow(tmp_path, cpus=2, profile=profile, options=[f"slack={slack}"])
    for cpu in range(2):
        assert matching_path(run, cpu)["instructions"] > 1_000_000


@pytest.mark.parametrize("extra, packets", [
    (NO_RET_COMPRESSION, {"tip"}),
    (TSC | MTC | MTC_EVERY_8, {"tsc", "tma", "mtc"}),
    (TSC | MTC | CYC | 9 << 14, {"cyc"}),
], ids=["no-ret-compression", "mtc", "cyc"])
def test_packet_options(tmp_path, extra, packets):
    run = run_flow(tmp_path, EVERYTHING | extra, rounds=5)
    assert matching_path(run)["instructions"] > 250_000
    assert packets <= {packet.split()[0] for packet in run.packets()}


@pytest.mark.parametrize("ctl, only", [
    (USER | BRANCHES, ("inside", "user_start", "user_end")),
    (OS | BRANCHES, ("outside", "user_start", "user_end")),
    (EVERYTHING | ADDR0_FILTER, ("inside", "island_start", "island_end")),
    (EVERYTHING | CR3_FILTER, ("between", "enter_other_space", "leave_other_space")),
], ids=["user", "kernel", "address", "cr3"])
def test_filter_passes_exactly_its_part(tmp_path, ctl, only):
    run = run_flow(tmp_path, ctl)
    assert matching_path(run, only=only)["instructions"] > 300
    assert run.compare_path().returncode == 1


def test_trace_stop(tmp_path):
    run = run_flow(tmp_path, EVERYTHING | ADDR0_STOP, rounds=1)
    last, stop = run.packets()[-2:]
    assert stop == "stop" and run.reports["status"][0] & STOPPED
    assert last.startswith("pgd ") and last.endswith(f"{symbols()['island_start']:x}"[-4:])


def test_a_branch_to_the_next_instruction_shows_its_condition(tmp_path):
    packets = harness.run(tmp_path, "packets", {"ctl": OS | BRANCHES}).packets()
    assert next(packet for packet in packets if packet.startswith("tnt")) == "tnt TNTNT"


def test_tsc_packet_is_on_the_guests_clock(tmp_path):
    run = harness.run(tmp_path, "packets", {"ctl": OS | BRANCHES | TSC})
    before, after = run.reports["tsc"]
    tsc = next(packet for packet in run.packets() if packet.startswith("tsc "))
    logged = re.search(r"tsc=(\w+)", run.log[1])[1]
    assert before < int(logged, 16) < int(tsc.removeprefix("tsc "), 16) < after


def test_ptwrite(tmp_path):
    run = harness.run(tmp_path, "packets", {"ctl": OS | BRANCHES | PTW | FUP_ON_PTW},
                      profile="alderlake")
    assert [packet for packet in run.packets() if packet.startswith("ptw")] == [
        "ptw 1111222233334444", "ptw 33334444", "ptw 9999aaaabbbbcccc", "ptw 77778888"]
    assert matching_path(run)["events"] == 1


@pytest.mark.parametrize("profile, runs", [("alderlake", 1), ("skylake", 0)])
def test_ptwrite_exists_only_where_cpuid_says(tmp_path, profile, runs):
    run = harness.run(tmp_path, "packets", {"ctl": OS | BRANCHES}, profile=profile)
    assert run.reports["ptwrite"] == [runs]
    assert not any(packet.startswith("ptw") for packet in run.packets())
