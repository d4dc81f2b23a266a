"""What routes are given."""

from typing import Annotated, cast

from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict

from patchwood.service.context import Context


async def _context(request: Request) -> Context:
    return cast(Context, request.app.state.context)


Service = Annotated[Context, Depends(_context)]


class StrictQuery(BaseModel):
    """A route's query string. A misspelt parameter is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")
