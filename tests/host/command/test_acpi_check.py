"""`make acpi-check`, on real machines' tables, on tables of our own, and on dumps of each form."""

import random
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from acpi_check.dump import DumpError, Table, read_tables
from acpi_check.answers import run_board
from board import acpi
from support.command import DEADLINE_SECONDS, ROOT

MACHINES = ROOT.parent / "shared/acpi"
S3 = r"Name (\_S3, Package () { 5, 6, 0, 0 })"


def expected_facts():
    """The rows of the table that comes with the real machines' dumps."""
    if not MACHINES.is_dir():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"there is no {MACHINES}"))]
    section = (MACHINES / "README.md").read_text().split("## Expected facts")[1].split("\n## ")[0]
    names, _, *rows = ([cell.strip(" ").replace("`", "") for cell in line.split("|")[1:-1]]
                       for line in section.splitlines() if line.startswith("|"))
    return [pytest.param(dict(zip(names, row)), id=row[0]) for row in rows]


class Check:
    def __init__(self, *words, command=(sys.executable, ROOT / "tools/acpi-check")):
        done = subprocess.run([*command, *words], capture_output=True, text=True,
                              timeout=DEADLINE_SECONDS)
        print(done.stdout, done.stderr)
        self.status, self.stdout, self.stderr = done.returncode, done.stdout, done.stderr
        self.facts = dict(line.split(": ", 1) for line in done.stdout.splitlines() if ": " in line)


@pytest.fixture
def machine(tmp_path):
    """Makes a folder with a FADT, and a DSDT of the given ASL."""
    def make(asl=S3, fadt=acpi.fadt(), **more):
        folder = tmp_path / "the machine"
        folder.mkdir()
        (tmp_path / "dsdt.asl").write_text(
            f'DefinitionBlock ("", "DSDT", 2, "PTWAKE", "TEST", 1) {{ {asl} }}')
        shutil.move(acpi.compile_asl(tmp_path / "dsdt.asl", tmp_path), folder / "dsdt.dat")
        for name, data in {"facp": fadt, **more}.items():
            (folder / f"{name}.dat").write_bytes(data)
        return folder
    return make


@pytest.mark.parametrize("row", expected_facts())
def test_a_real_machine(row):
    check = Check(MACHINES / f"{row['Machine']}.tar.xz")
    facts = check.facts
    assert check.status == 0
    assert facts["PM1a control"] == f"I/O {row['PM1a control']}"
    assert facts["PM1b control"] == "none"
    assert facts["hardware-reduced"] == row["HW-reduced"]
    assert facts["low-power S0"] == row["Low-power S0"]
    for name, fill in (("S3", "0x00"), ("S3 with regions 0xFF", "0xFF")):
        assert facts[name] == (f"yes, sleep type {row['_S3 SLP_TYP a, b']}"
                               if row[f"_S3, regions {fill}"] == "yes" else "no")
    enabled, entries = re.findall(r"\d+", row["Enabled CPUs / MADT entries"])[:2]
    assert facts["CPUs"] == (f"{enabled} enabled of {entries} MADT entries, "
                             f"highest APIC ID {row['Highest enabled APIC ID'].lower()}")
    assert facts["EC"] == row["EC"]
    assert ("EC ports" in facts) == (row["EC"] != "none" and "absent" not in row["EC"])
    assert facts["ECDT"] == {"no": "none", "0x66 / 0x62": "command 0x66, data 0x62"}[row["ECDT"]]
    assert facts["console"].lower().startswith(row["Serial port"].lower())
    assert {"_PTS(3)", "_WAK(3)"} <= facts.keys()
    assert ({"_PTS(4)", "_WAK(4)"} <= facts.keys()) == facts["S4"].startswith("yes")
    if row["Machine"] == "lenovo-thinkpad-x1-carbon-gen9":
        assert facts["S4"] == "yes, sleep type 6, 6"
        assert facts["LPS0"] == r"\_SB.PEPD, _DSM functions 0x7f"
        assert facts["LPS0 entry and exit"] == "run"
        assert facts["LPIT"] == "hint 0x60, counter at MMIO 0xfe00193c"
    if facts["S3"] == "no":
        assert 'look for "Sleep State"' in facts["result"]
    else:
        assert facts["sleep"] == "SLP_TYP 5 written, waking vector set, RTC alarm set"


def test_make_takes_a_folder_with_a_space_in_its_name(machine):
    check = Check(f"TABLES={machine()}", command=("make", "-s", "-C", ROOT, "acpi-check"))
    assert check.status == 0
    assert check.facts["S3"] == "yes, sleep type 5, 6"
    assert check.facts["result"] == "ptwake will try S3"


def test_both_facs_tables_get_the_waking_vector(machine):
    assert "waking vector set" in Check(machine(fadt=acpi.fadt(x_facs=0x2000))).facts["sleep"]


def test_no_facs_is_a_skip(machine):
    assert "no FACS" in Check(machine(fadt=acpi.fadt(facs=0))).facts["result"]


def test_a_stale_day_alarm_is_cleared(machine):
    assert "RTC alarm set" in Check(machine(S3 + """
        OperationRegion (RTC, SystemCMOS, 0x0D, 1)
        Field (RTC, ByteAcc, NoLock, Preserve) { DAY, 8 }
        Method (_PTS, 1) { DAY = 0x17 }""")).facts["sleep"]


def test_s3_that_depends_on_firmwares_memory(machine):
    check = Check(machine(f"""
        OperationRegion (GNVS, SystemMemory, 0x7A000000, 1)
        Field (GNVS, ByteAcc, NoLock, Preserve) {{ SS3, 8 }}
        If (SS3) {{ {S3} }}"""))
    assert check.facts["S3"] == "no"
    assert check.facts["S3 with regions 0xFF"] == "yes, sleep type 5, 6"
    assert "depends on memory" in check.facts["note"]


def test_polling_in_vain_is_reported_and_no_failure(machine):
    check = Check(machine(S3 + """
        OperationRegion (SMI, SystemIO, 0xB3, 1)
        Field (SMI, ByteAcc, NoLock, Preserve) { DONE, 8 }
        Method (TRAP) { While (!DONE) { Sleep (100) } }
        Method (_PTS, 1) { TRAP () }"""))
    assert check.status == 0
    assert check.facts["polls in vain"] == r"\TRAP; its last read was of I/O at 0xb3"
    assert check.facts["_PTS(3)"] == "touches I/O; stops with AE_AML_LOOP_TIMEOUT"
    assert "sleep" in check.facts


def test_a_wild_address_is_an_error_of_the_method_alone(machine):
    check = Check(machine(S3 + """
        OperationRegion (WILD, SystemMemory, 0xFFFFFFFFFFFFF000, 4)
        Field (WILD, DWordAcc, NoLock, Preserve) { WORD, 32 }
        Method (_WAK, 1) { Return (WORD) }"""))
    assert check.status == 0
    assert check.facts["_WAK(3)"] == "touches memory; stops with AE_NO_MEMORY"


def test_a_global_lock_that_firmware_keeps_is_waited_for_but_not_for_ever(machine):
    check = Check(machine(S3 + r"""
        DataTableRegion (FADT, "FACP", "", "")
        Field (FADT, AnyAcc, NoLock, Preserve) { Offset (36), FCTL, 32 }
        Method (_PTS, 1, Serialized) {
            OperationRegion (FACS, SystemMemory, FCTL, 64)
            Field (FACS, DWordAcc, NoLock, Preserve) { Offset (16), PEND, 1, OWNS, 1 }
            OWNS = 1
            If (Acquire (\_GL, 0xFFFF)) { Fatal (1, 2, PEND) }
        }"""))
    assert check.status == 0
    assert "gave up on a lock or event" in check.stdout
    assert "AML ran Fatal(0x1, 0x2, 0x1)" in check.stdout


def test_an_ecdt_serves_ini_before_the_device_is_known(machine):
    ecdt = acpi.table("ECDT", acpi.port(0x6c) + acpi.port(0x68) + bytes(5) + b"\\EC\0")
    folder = machine(S3 + """
        OperationRegion (ERAM, EmbeddedControl, 0, 1)
        Field (ERAM, ByteAcc, NoLock, Preserve) { BYTE, 8 }
        Method (\\_SB._INI) { BYTE = 0x5A Fatal (1, 2, BYTE) }""", ecdt=ecdt)
    assert "Fatal(0x1, 0x2, 0x5a)" in Check(folder).stdout
    assert "Fatal" not in Check(folder, "disable=ec").stdout


def test_a_sleep_that_cannot_happen_fails_the_check(machine):
    check = Check(machine(S3 + """
        OperationRegion (RTC, SystemCMOS, 0x0B, 1)
        Field (RTC, ByteAcc, NoLock, Preserve) { , 7, HALT, 1 }
        Method (_PTS, 1) { HALT = 1 }"""))
    assert check.status == 1
    assert "the RTC is stopped" in check.facts["result"]


def test_firmwares_text_cannot_forge_a_line(machine):
    fadt = bytearray(acpi.fadt())
    fadt[10:24] = b"\nS3: yes\n\x1b[2J\xff"
    check = Check(machine('Name (NONE, 0)', bytes(fadt)))
    assert re.findall(r"^S3: .*", check.stdout, re.MULTILINE) == ["S3: no"]
    assert "\x1b" not in check.stdout


def test_a_pts_that_fails_gets_a_note(machine):
    check = Check(machine(S3 + "Method (_PTS, 1) { Local0 = 1 / (Arg0 - 3) }"))
    assert check.facts["_PTS(3)"] == "touches nothing; stops with AE_AML_DIVIDE_BY_ZERO"
    assert "pts=lenient" in check.facts["note"]


def test_no_garbage_in_a_static_table_crashes_the_kernels_code(machine):
    sound = read_tables(machine())
    generator = random.Random(1)
    for _ in range(60):
        garbage = [Table("", acpi.table(signature, bytes(generator.choices(
            [0, 0, 0, 0, 1, 1, 2, 8, 9, 16, 44, 0x80, 0xff], k=generator.randrange(120)))))
            for signature in ("APIC", "DBG2", "ECDT", "HPET", "SPCR", "TPM2", "WDAT")]
        run = run_board(sound + garbage, "zeros", [])
        assert run.trouble == ""
        assert run.fact("S3") == "yes, sleep type 5, 6"


def test_a_bad_option_is_named(machine):
    check = Check(machine(), "disable=fan")
    assert (check.status, check.stdout) == (2, "")
    assert "fan" in check.stderr


DSDT, FADT = acpi.table("DSDT", bytes(range(70))), acpi.fadt()
SSDTS = [acpi.table("SSDT", b"@ 0x%d" % number) for number in range(1, 12)]
CLEAN = [FADT, DSDT, *SSDTS]
RAW = {"facp.dat": FADT, "dsdt.dat": DSDT,
       **{f"ssdt{number}.dat": data for number, data in enumerate(SSDTS, 1)}}
FACS = b"FACS" + (64).to_bytes(4, "little") + bytes(56)
RSDP = b"RSD PTR " + bytes(12)


def as_text(tables, newline="\n"):
    def rows(data):
        for at in range(0, len(data), 16):
            row = data[at:at + 16]
            shown = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
            yield f"    {at:04X}: {row.hex(' ').upper():47}  {shown}"
    return "".join(line + newline for data in tables for line in (
        f"{data[:4].decode()} @ 0x00000000DEAD0000", *rows(data), "")).encode()


def save(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


FORMS = {
    "acpixtract": {**RAW, "facs.dat": FACS, "rsdp.dat": RSDP, "xsdt.dat": acpi.table("XSDT", b"")},
    "sysfs": {**{name[:-4].upper(): data for name, data in RAW.items()},
              "dynamic/SSDT12": acpi.table("SSDT", b"loaded by AML"), "data/BERT": bytes(99)},
    "padded": {name.replace(".dat", ".bin"): data + bytes(12) for name, data in RAW.items()},
    "nested": {f"lab/board 7/{name}": data for name, data in RAW.items()},
    "with other files": {**RAW, "dsdt.dsl": b"/* DSDT */", "DSDT.aml": DSDT, "._dsdt.dat": b"\0\5",
                         "README": b"DSDT of board 7", "notes.txt": b"", "bgrt.dat": b"BGRT\x38\0"},
    "two FADTs": {**RAW, "facp1.dat": acpi.table("FACP", bytes(80))},
    "text": {"acpidump.txt": as_text([RSDP, *SSDTS, FACS, DSDT, FADT])},
    "text from Windows": {"dump.bin": b"\xef\xbb\xbf" + as_text(CLEAN, "\r\n")},
    "text after noise": {"log": b"$ sudo acpidump\nFirmware Warning (ACPI): x\n" + as_text(CLEAN)},
    "text and its extracts": {**RAW, "acpidump.txt": as_text(CLEAN[::-1])},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_dump_gives_the_same_tables(tmp_path, form):
    assert [table.data for table in read_tables(save(tmp_path, FORMS[form]))] == CLEAN


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_does_too(tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "dump", kind, save(tmp_path / "in", FORMS["sysfs"]))
    assert [table.data for table in read_tables(tmp_path / archive)] == CLEAN


def test_acpidumps_own_text_does_too(tmp_path):
    files = [word for name in RAW for word in ("-f", save(tmp_path, RAW) / name)]
    subprocess.run(["acpidump", "-o", tmp_path / "out.txt", *files], check=True)
    assert [table.data for table in read_tables(tmp_path / "out.txt")] == CLEAN


@pytest.mark.parametrize("files, message", [
    ({"dsdt.dsl": b"DefinitionBlock"}, "holds no ACPI table"),
    ({"dsdt.dat": DSDT}, "has no FADT"),
    ({"facp.dat": FADT}, "has no DSDT"),
    ({**RAW, "ssdt3.dat": SSDTS[2][:-1]}, "ssdt3.dat is damaged: it has 40 bytes"),
    ({**RAW, "ssdt3.dat": b""}, "ssdt3.dat is empty"),
    ({**RAW, "other/dsdt.dat": acpi.table("DSDT", b"x")}, "different DSDTs"),
    ({"dump.txt": as_text(CLEAN)[:-60]}, "dump.txt is damaged"),
    ({"dump.txt": as_text(CLEAN).replace(b"    0020:", b"", 1)}, "no row for offset 0x20"),
    ({"dump.txt": as_text(CLEAN).decode().encode("utf-16")}, "UTF-16"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_dump_is_refused_with_its_cause(tmp_path, files, message):
    with pytest.raises(DumpError, match=message):
        read_tables(save(tmp_path, files))


def test_so_are_a_missing_folder_and_a_cut_archive(tmp_path):
    check = Check(tmp_path / "nowhere")
    assert check.status == 2
    assert "nowhere: No such file" in check.stderr
    with tarfile.open(tmp_path / "dump.tar.xz", "w:xz") as archive:
        archive.add(save(tmp_path / "in", RAW), "in")
    save(tmp_path, {"dump.tar.xz": (tmp_path / "dump.tar.xz").read_bytes()[:200]})
    with pytest.raises(DumpError, match="cannot unpack"):
        read_tables(tmp_path / "dump.tar.xz")
