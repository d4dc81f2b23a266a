"""The one family of errors. Each message names the cause and, where there is one, the remedy."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Schema = TypeVar("Schema", bound=BaseModel)

# Control characters, line breaks, lone surrogates, and the marks that reorder the text after them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class PatchwoodError(Exception):
    """A failure whose message is meant for the user."""


class InvalidInputError(PatchwoodError):
    """The request, or a file in it, cannot be used as it is."""


class NotFoundError(PatchwoodError):
    """Nothing has the name or id that was given."""


class ConflictError(PatchwoodError):
    """The request is well formed, but does not suit the state of its target."""


class TooLargeError(InvalidInputError):
    """A named limit was passed."""


class DamagedError(PatchwoodError):
    """Something in the store is missing or no longer what was written."""


class UnavailableError(PatchwoodError):
    """The server cannot do this now; the same request may succeed later."""


class OutageError(UnavailableError):
    """The database or the bucket does not answer, which usually passes."""


class BusyError(OutageError):
    """The database answers, but cannot take the work just now."""


class AccessError(PatchwoodError):
    """The key is missing or wrong, or may not do this."""


class JobError(PatchwoodError):
    """A job that was waited for failed or was cancelled."""


def printable(text: str) -> str:
    """Users' text with escapes in place of whatever a terminal or a log would act on."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def undecodable(error: UnicodeError, around: int = 20) -> str:
    """Quote the place at which bytes stopped being text."""
    if not isinstance(error, UnicodeDecodeError):
        return str(error)
    excerpt = error.object[max(error.start - around, 0) : error.end + around]
    return f"{repr(excerpt)[1:]} is not {error.encoding}"


def describe_faults(faults: Iterable[Mapping[str, Any]]) -> str:
    """Put pydantic's validation errors in one line."""
    return "; ".join(map(_describe, faults))


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"{place}: unknown parameter; /docs lists the known ones"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


def refusal_of_files(failures: Sequence[tuple[str, str]], shown: int = 3) -> InvalidInputError:
    """The error for an upload in which nothing was usable, from each file's name and reason."""
    examples = {reason: name for name, reason in reversed(failures)}
    reasons = [f"{examples[reason]}: {reason}" for reason in dict.fromkeys(reason for _, reason in failures)][:shown]
    more = [f"And {len(failures) - len(reasons):,} more"] if len(failures) > len(reasons) else []
    return InvalidInputError(". ".join(reasons + more))


def validated(schema: type[Schema], values: Mapping[str, Any], place: str = "", *, strict: bool = False) -> Schema:
    """Parse users' values, which they sent under the name `place`."""
    try:
        return schema.model_validate(values, strict=strict)
    except ValidationError as error:
        outer = (place,) if place else ()
        faults = ({**fault, "loc": outer + fault["loc"]} for fault in error.errors())
        raise InvalidInputError(describe_faults(faults)) from None


def configured(settings: type[Schema], **options: Any) -> Schema:
    """Read settings from the options that are not None, and else the environment. A fault names its variable."""
    try:
        return settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        prefix = settings.model_config.get("env_prefix")
        faults = ({**fault, "loc": [f"{prefix}{fault['loc'][0]}".upper()]} for fault in error.errors())
        raise InvalidInputError(describe_faults(faults)) from None
