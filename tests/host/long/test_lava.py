"""The shipped LAVA job, run by Debian's lava-run on a QEMU device of this computer."""

import json
import os
import shutil
import subprocess

import yaml
from lava_common.schemas import validate

from support.command import ROOT, ptwake

LAVA = ROOT / "tools/lava"
OPTIONS = ("sleep=2", "awake=0", "menu=0", "record=off")
DEFAULT_RUN = ("pt_off", "control_single", "control_topa", "snapshot_single", "snapshot_topa",
               "normal_topa")


def run_job(folder, *options, cpu="skylake", hangs=False):
    """Return LAVA's results, by suite and case."""
    assert os.geteuid() == 0, "lava-run works only as root"
    assert ptwake("image", *OPTIONS, *options, "-o", folder / "ptwake.img").status == 0
    shutil.copy(ROOT / "build/ptemu.so", folder)
    job = (LAVA / "job.yaml").read_text().replace("file:///srv/ptwake", folder.as_uri())
    if hangs:
        job = job.replace("action: {minutes: 5}", "action: {seconds: 40}")
    (folder / "job.yaml").write_text(job.replace("cpu=skylake", f"cpu={cpu}"))
    # Without this, it asks for a default route, which the job has no use for.
    (folder / "dispatcher.yaml").write_text(json.dumps({"dispatcher_ip": "127.0.0.1"}))
    done = subprocess.run(
        ["lava-run", "--job-id", f"ptwake-{os.getpid()}", "--output-dir", folder / "lava",
         "--device", LAVA / "device.yaml", "--dispatcher", folder / "dispatcher.yaml",
         folder / "job.yaml"], capture_output=True, text=True, timeout=900)
    (folder / "job.log").write_text(done.stderr)
    assert done.returncode == hangs == ("lava-test-monitor timed out" in done.stderr), done.stderr
    records = [yaml.safe_load(line) for line in done.stderr.splitlines() if '"results"' in line]
    results = {(each["msg"]["definition"], each["msg"]["case"]): each["msg"]["result"]
               for each in records if each["msg"]["definition"] != "lava"}
    print(*(f"{suite}/{case}: {result}" for (suite, case), result in results.items()), sep="\n")
    return results


def test_the_job_follows_lavas_schema_and_the_emulators_cpu():
    job = yaml.safe_load((LAVA / "job.yaml").read_text())
    validate(job, strict=False)
    cpu = ptwake("qemu-args").stdout.partition(" -plugin")[0].replace("'", "")
    assert job["actions"][0]["deploy"]["images"]["emulator"]["image_arg"].startswith(cpu)


def test_each_test_arrives_as_a_result(tmp_path):
    assert run_job(tmp_path) == {**{("ptwake", f"suspend_{name}"): "pass" for name in DEFAULT_RUN},
                                 ("ptwake-run", "status"): "pass"}


def test_so_do_a_failure_and_a_skip(tmp_path):
    results = run_job(tmp_path, "without=reconfigure", cpu="cometlake")
    assert len(results) == len(DEFAULT_RUN) + 1
    assert results["ptwake", "suspend_snapshot_single"] == "skip"
    assert results["ptwake", "suspend_snapshot_topa"] == results["ptwake-run", "status"] == "fail"


def test_a_hang_leaves_the_job_incomplete(tmp_path):
    assert run_job(tmp_path, "inject=silent-hang", hangs=True) == {}


def test_a_crash_fails_the_run(tmp_path):
    assert run_job(tmp_path, "inject=bad-pointer") == {("ptwake-run", "status"): "fail"}
