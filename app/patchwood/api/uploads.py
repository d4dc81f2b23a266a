"""The one reader of uploads: multipart parts named `file`, or one file as the raw body.

Starlette's form parser would hold up to a megabyte and a descriptor for each part, and take a part
without a file name for text.
"""

from collections.abc import AsyncIterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from patchwood.api.dependencies import Service
from patchwood.api.limits import allow_upload
from patchwood.errors import InvalidInputError, Schema, TooLargeError, validated
from patchwood.pictures.files import File
from patchwood.pictures.spool import IN_MEMORY_BYTES, Spool
from patchwood.settings import Settings

_LONGEST_FIELD = 4096
_LONGEST_NAME = 512
_MOST_FIELDS = 16
_HOW = "send multipart parts named `file` (curl -F file=@a.jpg), or one file as the body (curl --data-binary @a.jpg)"


@dataclass
class Upload:
    files: list[File] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)

    @property
    def only_file(self) -> File:
        if len(self.files) > 1:
            raise InvalidInputError(f"the form has {len(self.files)} files, and this route takes one")
        return self.files[0]

    def with_query(self, query: Schema) -> Schema:
        """The query's parameters joined with the form's fields, which must not disagree."""
        given = query.model_dump(exclude_none=True, exclude_defaults=True)
        joined = validated(type(query), given | self.fields)
        for name, value in given.items():
            if getattr(joined, name) != value:
                raise InvalidInputError(f"`{name}` differs between the query and the form; send it once")
        return joined


def documentation(**fields: str) -> dict[str, Any]:
    """OpenAPI for a route that reads an upload, with the descriptions of its other form fields."""
    binary = {"type": "string", "format": "binary"}
    others = {name: {"type": "string", "description": text} for name, text in fields.items()}
    form = {"type": "object", "required": ["file"], "properties": {"file": {"type": "array", "items": binary}} | others}
    content = {"multipart/form-data": {"schema": form}, "application/octet-stream": {"schema": binary}}
    return {"requestBody": {"required": True, "content": content}}


async def _read_upload(request: Request, context: Service) -> AsyncIterator[Upload]:
    settings = context.settings
    allow_upload(request)
    kind, options = parse_options_header(request.headers.get("content-type"))
    with closing(Spool(context.store.scratch)) as spool:
        try:
            is_form = kind == b"multipart/form-data"
            body = _Form(spool, options.get(b"boundary", b""), settings) if is_form else _Raw(spool)
            received = 0
            async for chunk in request.stream():
                received += len(chunk)
                if received <= IN_MEMORY_BYTES:
                    body.write(chunk)
                else:
                    await run_in_threadpool(body.write, chunk)
            upload = body.finish() if received else Upload()
        except FormParserError as error:
            raise InvalidInputError(f"the multipart body is malformed ({error}); {_HOW}") from error
        if not upload.files:
            raise InvalidInputError(f"the upload holds no file; {_HOW}")
        yield upload


Uploaded = Annotated[Upload, Depends(_read_upload)]


class _Raw:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self.write = spool.append

    def finish(self) -> Upload:
        return Upload([self._spool.file("body", 0)])


class _Form:
    def __init__(self, spool: Spool, boundary: bytes, settings: Settings) -> None:
        self._spool, self._max_files = spool, settings.max_files
        self._upload, self._ended = Upload(), False
        self._header_name, self._header_value = bytearray(), bytearray()
        self._disposition: dict[bytes, bytes] = {}
        self._start = 0
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_part_data": lambda data, start, end: spool.append(data[start:end]),
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )
        self.write = parser.write

    def finish(self) -> Upload:
        if not self._ended:
            raise FormParserError("it lacks its closing boundary")
        return self._upload

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = parse_options_header(bytes(self._header_value))[1]
        self._header_name.clear()
        self._header_value.clear()

    def _end_part(self) -> None:
        name, file_name = (self._disposition.get(key, b"").decode(errors="replace") for key in (b"name", b"filename"))
        files = self._upload.files
        part = self._spool.file(file_name[-_LONGEST_NAME:] or f"file {len(files) + 1}", self._start)
        if name == "file":
            files.append(part)
        elif file_name or part.size > _LONGEST_FIELD or len(self._upload.fields) > _MOST_FIELDS:
            raise InvalidInputError(f"the form has a part named `{name}`; {_HOW}")
        else:
            self._add_field(name, part.read())
        if len(files) > self._max_files:
            raise TooLargeError(f"the form has more files than PATCHWOOD_MAX_FILES ({self._max_files:,})")
        self._disposition, self._start = {}, self._spool.size

    def _add_field(self, name: str, content: bytes) -> None:
        try:
            value = content.decode()
        except UnicodeDecodeError:
            raise InvalidInputError(f"the form's `{name}` is not UTF-8 text") from None
        # The API docs' form sends the fields that were left blank.
        if value and self._upload.fields.setdefault(name, value) != value:
            raise InvalidInputError(f"the form has several values for `{name}`; send one request for each")

    def _end(self) -> None:
        self._ended = True
