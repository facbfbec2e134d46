"""Stands in for QEMU: it speaks QMP, and acts out the script in the file $MOCK_SCRIPT.

The script is a JSON list of [action, argument]. Beside it the mock leaves `seen.json`: its
process ID, its arguments and the stick's ptwake.cfg.
"""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path


def argument(pattern: str) -> str:
    found = re.search(pattern, " ".join(sys.argv))
    return found[1] if found else os.devnull


def record(folder: Path) -> None:
    stick = argument(r"id=stick\S*file=(\S+)")
    config = subprocess.run(["mtype", "-i", f"{stick}@@1M", "::/ptwake.cfg"], close_fds=False,
                            capture_output=True).stdout.decode()
    seen = {"pid": os.getpid(), "arguments": sys.argv[1:], "config": config}
    (folder / "seen.json").write_text(json.dumps(seen))


def main() -> None:
    script = Path(os.environ["MOCK_SCRIPT"])
    record(script.parent)
    monitor = socket.socket(fileno=int(argument(r"id=qmp,fd=(\d+)")))
    commands = (json.loads(line)["execute"] for line in monitor.makefile())
    files = {"serial": argument(r"-serial file:(\S+)"), "log": argument(r",log=(\S+)")}
    monitor.sendall(b'{"QMP": {}}\r\n')
    for action, value in [["await", "cont"], *json.loads(script.read_text())]:
        if action in files:
            with open(files[action], "ab") as file:
                file.write(value.encode("latin-1"))
        elif action == "event":
            monitor.sendall(json.dumps({"event": value}).encode() + b"\r\n")
        elif action == "await":
            assert value in commands
        elif action == "pause":
            time.sleep(value)
        elif action == "stderr":
            print(value, file=sys.stderr, flush=True)
        elif action == "signal":
            os.kill(os.getpid(), value)
        elif action == "full disk":
            Path(value).unlink(missing_ok=True)
            Path(value).symlink_to("/dev/full")
        elif action == "next time":
            script.write_text(json.dumps(value))
        elif action == "exit":
            sys.exit(value)
    time.sleep(600)  # A machine whose power-off has failed.


if __name__ == "__main__":
    main()
