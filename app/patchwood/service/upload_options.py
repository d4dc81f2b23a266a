"""What a user may say about an upload to a dataset."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from patchwood.naming import Existing
from patchwood.pictures.layout import LAYOUT_PATTERN, Split
from patchwood.service.names import Label


def _check_layout(pattern: str) -> str:
    if not re.fullmatch(LAYOUT_PATTERN, pattern):
        raise ValueError("name each level of folders `class`, `split` or `*`, as in class, split/class or */class")
    return pattern


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("use Python's name for a text encoding, such as cp1252, gbk or utf-16") from None
    return name


_Layout = Annotated[str, AfterValidator(_check_layout)]
_Encoding = Annotated[str, AfterValidator(_check_encoding)]


class UploadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    label: Label | None = Field(None, description="The class of loose pictures.", examples=["dent"])
    split: Split | None = Field(None, description="Training learns from neither `val` nor `test` pictures.")
    group: Label | None = Field(None, description="Shared by the pictures of one object or burst.")
    existing: Existing | None = Field(
        None, description="`keep` if left out. `replace` leaves just this upload; `match` fails if that would undo any."
    )
    layout: _Layout | None = Field(
        None, description="An archive's levels of folders, such as `*/class`, to be used instead of what is found."
    )
    label_column: Label | None = Field(None, description="The heading of a label table's column of labels.")
    name_encoding: _Encoding | None = Field(None, description="Of the names in archives, if not UTF-8.")
    table_encoding: _Encoding | None = Field(None, description="Of label tables, if not UTF-8.")
