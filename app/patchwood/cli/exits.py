"""What a command's exit code means."""

from enum import IntEnum

from patchwood import errors


class Exit(IntEnum):
    FAILED = 1
    BAD_INPUT = 2  # Typer's own for bad arguments.
    SOME_REFUSED = 3
    NOT_FOUND = 4
    CONFLICT = 5
    NO_ACCESS = 6
    UNAVAILABLE = 7
    INTERRUPTED = 130


_CODES = {
    errors.InvalidInputError: Exit.BAD_INPUT,
    errors.NotFoundError: Exit.NOT_FOUND,
    errors.ConflictError: Exit.CONFLICT,
    errors.AccessError: Exit.NO_ACCESS,
    errors.UnavailableError: Exit.UNAVAILABLE,
}


def code_of(error: Exception) -> int:
    return int(next((code for kind, code in _CODES.items() if isinstance(error, kind)), Exit.FAILED))
