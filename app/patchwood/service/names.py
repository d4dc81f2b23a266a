"""The names that users give to datasets, models, aliases, classes and files."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from patchwood.errors import InvalidInputError, printable
from patchwood.naming import NAME_PATTERN, NAME_RULE
from patchwood.pictures.layout import clean_label

_LONGEST_NAME = 64


def name_like(text: str, otherwise: str, ending: str = "") -> str:
    """A name that is as close to any text as the rule allows."""
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    name = text if re.fullmatch(NAME_PATTERN, text) else re.sub("[^A-Za-z0-9._]+", "-", letters).strip("._-")
    return (name or otherwise)[: _LONGEST_NAME - len(ending)] + ending


def _check(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(f"a name is {NAME_RULE}")
    return name


def _check_label(text: str) -> str:
    try:
        return clean_label(text)
    except InvalidInputError as error:
        raise ValueError(error) from None


Label = Annotated[str, AfterValidator(_check_label)]
Name = Annotated[
    str, AfterValidator(_check), WithJsonSchema({"type": "string", "pattern": NAME_PATTERN, "examples": ["parts"]})
]
# A file's name, or a message that quotes one, in a reply.
Printable = Annotated[str, BeforeValidator(printable)]
