"""An inference request: JSON, perhaps followed by binary data, and perhaps compressed."""

import math
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import closing
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Request
from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt

from patchwood.api.dependencies import Service
from patchwood.api.embedded import EmbeddedFiles
from patchwood.api.problems import BodyError
from patchwood.api.uploads import pour
from patchwood.errors import InvalidInputError, TooLargeError
from patchwood.pictures.files import File
from patchwood.pictures.spool import Spool
from patchwood.settings import Settings

INPUT = "image"
JSON_LENGTH = "Inference-Header-Content-Length"
PREFIX_BYTES = 4

_INFLATED_AT_ONCE = 256 * 1024


def _refuse_shared_memory(region: object) -> None:
    if region is not None:
        raise ValueError("Patchwood has no shared memory; tensors travel in the bodies")


class _Placement(BaseModel):
    shared_memory_region: Annotated[None, BeforeValidator(_refuse_shared_memory)] = None


class InputParameters(_Placement):
    binary_data_size: NonNegativeInt | None = None


class Input(BaseModel):
    name: str
    shape: list[NonNegativeInt] = Field(max_length=8)
    datatype: str
    parameters: InputParameters | None = None
    data: list[Any] | None = None


class OutputParameters(_Placement):
    binary_data: bool | None = None
    classification: NonNegativeInt = 0


class Output(BaseModel):
    name: str
    parameters: OutputParameters | None = None


class Parameters(BaseModel):
    binary_data_output: bool = False


class Inference(BaseModel):
    id: str | None = None
    parameters: Parameters | None = None
    inputs: list[Input]
    outputs: list[Output] | None = Field(None, max_length=8)


class Asked(NamedTuple):
    request: Inference
    files: list[File]


class _Elements:
    """A binary tensor of BYTES: each element follows its length."""

    def __init__(self, spool: Spool, most: int) -> None:
        self._spool, self._most = spool, most
        self.files: list[File] = []
        self.size = 0
        self._prefix, self._start, self._missing = b"", 0, 0

    @property
    def is_whole(self) -> bool:
        return not self._prefix

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        rest = memoryview(chunk)
        while rest:
            if (wanted := PREFIX_BYTES - len(self._prefix)) > 0:
                self._prefix += rest[:wanted]
                self._start, self._missing = self._spool.size, int.from_bytes(self._prefix, "little")
            else:
                wanted = min(self._missing, len(rest))
                self._spool.append(bytes(rest[:wanted]))
                self._missing -= wanted
            rest = rest[wanted:]
            if len(self._prefix) == PREFIX_BYTES and not self._missing:
                self._end_element()

    def _end_element(self) -> None:
        if len(self.files) == self._most:
            raise TooLargeError(f"the input has more pictures than PATCHWOOD_MAX_CLASSIFY_FILES ({self._most:,})")
        self.files.append(self._spool.file(f"{INPUT}[{len(self.files)}]", self._start))
        self._prefix = b""


class _Body:
    def __init__(self, spool: Spool, json_length: str | None, settings: Settings) -> None:
        if json_length is not None and not (json_length.isdecimal() and len(json_length) < 20):
            raise InvalidInputError(f"{JSON_LENGTH} is the number of the body's bytes that are JSON")
        self._json_left = None if json_length is None else int(json_length)
        self._json = EmbeddedFiles(spool, "data", settings.max_json_bytes)
        self._binary = _Elements(spool, settings.max_classify_files)

    def write(self, chunk: bytes) -> None:
        text = chunk[: self._json_left]
        self._json.write(text)
        if self._json_left is not None:
            self._json_left -= len(text)
            self._binary.write(chunk[len(text) :])

    def finish(self) -> Asked:
        request = self._json.parse(Inference)
        if [(own.name, own.datatype) for own in request.inputs] != [(INPUT, "BYTES")]:
            raise InvalidInputError(
                f"the model has one input, `{INPUT}`, of the datatype BYTES: the pictures' files, not their pixels"
            )
        (tensor,) = request.inputs
        declared = tensor.parameters.binary_data_size if tensor.parameters else None
        if (declared is None) == (tensor.data is None):
            raise InvalidInputError("the input needs either `data`, or `binary_data_size` among its parameters")
        if (declared or 0) != self._binary.size or not self._binary.is_whole:
            raise InvalidInputError(
                f"the {self._binary.size:,} bytes after the JSON must be as many as `binary_data_size`, and hold each "
                "picture after its length as a little-endian uint32"
            )
        references = enumerate(_flattened(tensor.data or []))
        files = self._binary.files or [self._json.file(own, f"{INPUT}[{index}]") for index, own in references]
        if not files or math.prod(tensor.shape) != len(files):
            raise InvalidInputError(
                f"the input has the shape {tensor.shape} and {len(files)} pictures; send N of them, as [N] or [N, 1]"
            )
        return Asked(request, files)


def _flattened(data: list[Any]) -> list[Any]:
    return [leaf for item in data for leaf in (_flattened(item) if isinstance(item, list) else [item])]


async def _inflate(request: Request, write: Callable[[bytes], None], most: int) -> None:
    """A piece at a time, since a small body can stand for a vast one."""
    inflater, size = zlib.decompressobj(zlib.MAX_WBITS | 32), 0  # Either gzip's header or zlib's.

    def write_inflated(chunk: bytes) -> None:
        nonlocal size
        while piece := inflater.decompress(chunk, _INFLATED_AT_ONCE):
            if (size := size + len(piece)) > most:
                raise TooLargeError(f"unpacked, the body is larger than PATCHWOOD_MAX_UPLOAD_BYTES ({most:,})")
            write(piece)
            chunk = inflater.unconsumed_tail
        if inflater.unused_data:
            raise zlib.error("more follows its end")

    try:
        await pour(request, write_inflated, is_slow=True)
        if not inflater.eof:
            raise zlib.error("it is cut short")
    except zlib.error as error:
        raise InvalidInputError(f"the body is not compressed as its Content-Encoding says ({error})") from None


async def _read(request: Request, context: Service) -> AsyncIterator[Asked]:
    encoding = request.headers.get("content-encoding", "identity").lower()
    with closing(Spool(context.store.scratch)) as spool:
        body = _Body(spool, request.headers.get(JSON_LENGTH), context.settings)
        if encoding == "identity":
            await pour(request, body.write)
        elif encoding in ("gzip", "deflate"):
            await _inflate(request, body.write, context.settings.max_upload_bytes)
        else:
            raise BodyError(415, "the Content-Encoding may be gzip or deflate")
        yield body.finish()


Read = Annotated[Asked, Depends(_read)]
