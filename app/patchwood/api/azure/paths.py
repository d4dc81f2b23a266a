"""One spelling for Custom Vision's paths, which come with any version and in any letter case."""

import re
from dataclasses import dataclass

from starlette.types import ASGIApp, Receive, Scope, Send

ROOT = "/customvision"
TRAINING = f"{ROOT}/v3/training"
PROJECT = f"{TRAINING}/projects/{{project}}"
PREDICTION = f"{ROOT}/v3/prediction"
PICTURES = f"{ROOT}/pictures/"

# An endpoint that ends in a slash, as Azure's do, doubles the first one.
_VERSIONED = re.compile(rf"/*{ROOT}/v3[^/]*(/.*?)/?", re.IGNORECASE)
_PUBLISHED = re.compile(r"(/prediction/[^/]+/[^/]+/iterations/)(.+)(/(?:image|url)(?:/nostore)?)", re.IGNORECASE)


@dataclass
class Respell:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if versioned := _VERSIONED.fullmatch(scope.get("path", "")):
            rest = versioned[1].lower()
            if published := _PUBLISHED.fullmatch(versioned[1]):
                rest = published[1].lower() + published[2] + published[3].lower()
            scope["path"] = f"{ROOT}/v3{rest}"
        await self.app(scope, receive, send)
