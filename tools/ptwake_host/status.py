"""Exit statuses, and the errors that end a command with one."""

from enum import IntEnum


class Status(IntEnum):
    """The exit statuses, in order of precedence."""

    USAGE = 2
    FAILED = 1
    ERROR = 3
    SKIPPED = 77
    PASSED = 0


def worst(*statuses: Status) -> Status:
    return min(statuses, key=list(Status).index)


class CommandError(Exception):
    """The command cannot go on. The message is for the user, and says what to do."""

    status = Status.ERROR


class UsageError(CommandError):
    status = Status.USAGE
