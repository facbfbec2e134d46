"""Temporary files that have no name, so that not even SIGKILL can leave one behind."""

import tempfile
from contextlib import ExitStack
from pathlib import Path


class Scratch(ExitStack):
    """The files of one run. They last until the `with` block ends."""

    def __init__(self) -> None:
        super().__init__()
        self.descriptors: list[int] = []

    def file(self) -> Path:
        """An empty file. A child process can open the path if it inherits `descriptors`."""
        descriptor = self.enter_context(tempfile.TemporaryFile()).fileno()
        self.descriptors.append(descriptor)
        return Path(f"/proc/self/fd/{descriptor}")
