"""The names that users give to datasets, models, aliases, classes and files."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from patchwood.errors import InvalidInputError, printable
from patchwood.pictures.layout import clean_label

_PATTERN = "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"


def _check(name: str) -> str:
    if not re.fullmatch(_PATTERN, name):
        raise ValueError("a name is 1 to 64 of A-Z, a-z, 0-9, '.', '_' and '-', and starts with a letter or digit")
    return name


def _check_label(text: str) -> str:
    try:
        return clean_label(text)
    except InvalidInputError as error:
        raise ValueError(error) from None


Label = Annotated[str, AfterValidator(_check_label)]
Name = Annotated[
    str, AfterValidator(_check), WithJsonSchema({"type": "string", "pattern": _PATTERN, "examples": ["parts"]})
]
# A file's name, or a message that quotes one, in a reply.
Printable = Annotated[str, BeforeValidator(printable)]
