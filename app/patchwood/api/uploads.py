"""The one reader of uploads: multipart parts named `file`, or one file as the raw body.

Starlette's form parser would hold up to a megabyte and a descriptor for each part, and take a part
without a file name for text.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from patchwood.api.dependencies import context_of
from patchwood.api.limits import allow_upload
from patchwood.errors import InvalidInputError, Schema, TooLargeError, validated
from patchwood.pictures.files import File
from patchwood.pictures.spool import IN_MEMORY_BYTES, Spool
from patchwood.settings import Settings

_LONGEST_FIELD = 4096
LONGEST_NAME = 512
_MOST_FIELDS = 16
_HOW = "send multipart parts named `{0}` (curl -F {0}=@a.jpg), or one file as the body (curl --data-binary @a.jpg)"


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
        if not self.fields:
            return query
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


async def read_upload(request: Request, spool: Spool, part_name: str | None = "file") -> Upload:
    """Without a `part_name`, every part of a form is a file."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    try:
        is_form, boundary = kind == b"multipart/form-data", options.get(b"boundary", b"")
        body = _Form(spool, boundary, context_of(request).settings, part_name) if is_form else _Raw(spool)
        upload = body.finish() if await pour(request, body.write) else Upload()
    except FormParserError as error:
        raise InvalidInputError(f"the multipart body is malformed ({error}); {_how(part_name)}") from error
    if not upload.files:
        raise InvalidInputError(f"the upload holds no file; {_how(part_name)}")
    return upload


def _how(part_name: str | None) -> str:
    return _HOW.format(part_name or "imageData")


def _reader(part_name: str | None) -> Callable[[Request], AsyncIterator[Upload]]:
    async def read(request: Request) -> AsyncIterator[Upload]:
        with closing(Spool(context_of(request).store.scratch)) as spool:
            yield await read_upload(request, spool, part_name)

    return read


async def pour(request: Request, write: Callable[[bytes], object], *, is_slow: bool = False) -> int:
    """Hand over a body that may be as large as an upload, chunk by chunk, and return its size.

    Only the start of a body is written on the event loop, and not even that if writing `is_slow`.
    """
    allow_upload(request)
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        if received <= IN_MEMORY_BYTES and not is_slow:
            write(chunk)
        else:
            await run_in_threadpool(write, chunk)
    return received


Uploaded = Annotated[Upload, Depends(_reader("file"))]
# Custom Vision's clients name their parts as they like.
UploadedParts = Annotated[Upload, Depends(_reader(None))]


class _Raw:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self.write = spool.append

    def finish(self) -> Upload:
        return Upload([self._spool.file("body", 0)])


class _Form:
    def __init__(self, spool: Spool, boundary: bytes, settings: Settings, part_name: str | None) -> None:
        self._spool, self._max_files, self._part_name = spool, settings.max_files, part_name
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
        part = self._spool.file(file_name[-LONGEST_NAME:] or f"file {len(files) + 1}", self._start)
        if self._part_name in (name, None):
            files.append(part)
        elif file_name or part.size > _LONGEST_FIELD or len(self._upload.fields) > _MOST_FIELDS:
            raise InvalidInputError(f"the form has a part named `{name}`; {_how(self._part_name)}")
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
