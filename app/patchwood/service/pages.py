"""Lists, a page at a time, newest first."""

import base64
from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Select, select, tuple_
from sqlalchemy.orm import Session

from patchwood.errors import InvalidInputError
from patchwood.store.tables import Row

Item = TypeVar("Item")


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(100, ge=1, le=1000, description="The most items on a page.")
    after: str | None = Field(None, description="The `next` of the page before.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass it as `after` for the next page; null on the last.", examples=[None])


def read_page(
    session: Session,
    table: type[Row],
    paging: Paging,
    view: Callable[[Any], Item],
    rows_of: Select[*tuple[Any, ...]] | None = None,
) -> Page[Item]:
    """`rows_of` selects some of the table's rows instead of all, or some columns with `id` and `created_at`."""
    query = (
        (select(table) if rows_of is None else rows_of)
        .order_by(table.created_at.desc(), table.id.desc())
        .limit(paging.limit + 1)
    )
    if paging.after:
        query = query.where(tuple_(table.created_at, table.id) < _place(paging.after))
    rows = [row if len(row) > 1 else row[0] for row in session.execute(query)]
    shown = rows[: paging.limit]
    return Page(items=[view(row) for row in shown], next=_cursor(shown[-1]) if len(rows) > len(shown) else None)


def _cursor(row: Any) -> str:
    return base64.urlsafe_b64encode(f"{row.created_at.isoformat()} {row.id}".encode()).decode()


def _place(cursor: str) -> tuple[datetime, UUID]:
    try:
        created_at, row_id = base64.urlsafe_b64decode(cursor).decode().split()
        return datetime.fromisoformat(created_at), UUID(row_id)
    except ValueError:
        raise InvalidInputError("after: pass the `next` of an earlier page, unchanged") from None
