"""What all of Custom Vision's requests, replies and errors have in common."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from patchwood.errors import InvalidInputError, PatchwoodError
from patchwood.pictures.layout import clean_label


class VisionError(PatchwoodError):
    """A refusal with one of Custom Vision's error codes, on which its clients branch."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def unsupported(message: str) -> VisionError:
    return VisionError("BadRequestNotSupported", message)


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class Given(BaseModel):
    """A query or a body. Azure ignores the case of its names, and takes null for left out."""

    model_config = ConfigDict(alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        names = {field.alias.lower(): field.alias for field in cls.model_fields.values() if field.alias}
        return {names.get(name.lower(), name): value for name, value in values.items() if value is not None}


def checked_name(text: str, code: str) -> str:
    """The name of a project, tag, iteration or publication, which may be whatever a label may."""
    try:
        return clean_label(text)
    except InvalidInputError as error:
        raise VisionError(code, str(error).replace("a label", "a name", 1)) from None


def _split(values: str | list[str]) -> list[str]:
    joined = values if isinstance(values, str) else ",".join(values)
    return [value.strip() for value in joined.split(",") if value.strip()]


def _check_text(text: str) -> str:
    if "\0" in text:
        raise ValueError("text cannot hold the character NUL")
    return text


# In a query: joined by commas, or one parameter for each.
Ids = Annotated[list[UUID], BeforeValidator(_split), Field(max_length=256)]
Text = Annotated[str, Field(max_length=4096), AfterValidator(_check_text)]
