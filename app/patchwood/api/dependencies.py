"""What routes are given."""

from collections.abc import Callable
from typing import Annotated, cast

from anyio import CapacityLimiter
from fastapi import Depends, Request
from pydantic import BaseModel, ConfigDict, Field

from patchwood.service.context import Context


def context_of(request: Request) -> Context:
    return cast(Context, request.app.state.context)


async def _context(request: Request) -> Context:
    return context_of(request)


async def _stopping(request: Request) -> Callable[[], bool]:
    return cast(Callable[[], bool], request.app.state.is_stopping)


async def _intake_turns(request: Request) -> CapacityLimiter:
    return cast(CapacityLimiter, request.app.state.intake_turns)


IntakeTurns = Annotated[CapacityLimiter, Depends(_intake_turns)]
Service = Annotated[Context, Depends(_context)]
Stopping = Annotated[Callable[[], bool], Depends(_stopping)]


class StrictQuery(BaseModel):
    """A route's query string. A misspelt parameter is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


class VersionQuery(StrictQuery):
    version: str | None = Field(None, description="A version's number or alias; `active` if left out.")
