"""Replies for the routes that classify, where a tenth of a millisecond counts."""

from fastapi import Response
from pydantic import BaseModel


def as_json(reply: BaseModel) -> Response:
    """Given the model itself, FastAPI would go to a thread once more, to check it."""
    return Response(reply.model_dump_json(by_alias=True), media_type="application/json")
