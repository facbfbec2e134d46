"""What a host check is: a judgement that needs more than the machine itself can know."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from ptwake_host.log.ktap import Log, Note, Result
from ptwake_host.log.traces import Collector


@dataclass(frozen=True)
class Evidence:
    """What a finished run leaves for the host to judge."""

    log: Log
    traces: Collector
    write_log: Path | None  # None if no emulator was loaded


class HostCheck(ABC):
    """One object serves one run, and adds one result to its KTAP."""

    name: str  # of that result

    def kernels(self, evidence: Evidence) -> list[Path]:
        """The ELF files that must be kept, if this log is to be judged again."""
        return []

    def observe(self, note: Note) -> None:
        """See each diagnostic line as it arrives, and keep what judge() will need."""

    @abstractmethod
    def judge(self, evidence: Evidence) -> Result:
        """Called once the machine has stopped, if its log is whole."""
