"""JSON with pictures inside, as base64. They go to a spool as they come, so only the rest is held in memory."""

import binascii
import json
import re

from pydantic import ValidationError

from patchwood.errors import InvalidInputError, Schema, TooLargeError, describe_faults
from patchwood.pictures.files import File
from patchwood.pictures.spool import Spool

# As much of a string as has come, short of its closing quote or of an escape that the chunk cuts.
_TEXT = re.compile(rb'(?:[^"\\]++|\\u.{4}|\\[^u])*+', re.DOTALL)
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
# Both dialects have their pictures in {"list": [{KEY: …}]}.
_KEY_DEPTH = 3


class EmbeddedFiles:
    """Takes out the strings under `key` in the objects of a list, and leaves a reference for each."""

    def __init__(self, spool: Spool, key: str, max_json_bytes: int) -> None:
        self._spool, self._key, self._max_json_bytes = spool, f'"{key}"'.encode(), max_json_bytes
        self._files: dict[str, File] = {}
        self._rest = bytearray()
        self._unread = self._undecoded = b""
        self._depth, self._is_under_key, self._follows_colon = 0, False, False
        # Where the string that is being read began: in the rest or, for a picture, in the spool.
        self._text_start: int | None = None
        self._file_start: int | None = None

    def write(self, chunk: bytes) -> None:
        data, at = self._unread + chunk, 0
        while at < len(data):
            if self._text_start is None and self._file_start is None:
                at = self._read_to_string(data, at)
                continue
            text = _TEXT.match(data, at)
            assert text  # It may be empty.
            (self._keep if self._file_start is None else self._decode)(text[0])
            at = text.end()
            if data[at : at + 1] != b'"':
                break
            at += 1
            self._end_string()
        self._unread = data[at:]

    def parse(self, schema: type[Schema]) -> Schema:
        try:
            if self._file_start is not None:
                raise InvalidInputError("the JSON ends in the middle of a picture")
            return schema.model_validate_json(self._rest)
        except ValidationError as error:
            raise InvalidInputError(describe_faults(error.errors()[:3]).lstrip(": ")) from None

    def file(self, reference: object, name: str) -> File:
        if not isinstance(reference, str) or reference not in self._files:
            raise InvalidInputError(f"{name}: a picture in JSON is a string, with the file's bytes in base64")
        file = self._files[reference]
        return File(name, file.size, file.open)

    def _read_to_string(self, data: bytes, at: int) -> int:
        quote = data.find(b'"', at)
        marks = data[at : quote if quote >= 0 else None].strip()
        self._keep(marks)
        self._depth += marks.count(b"{") + marks.count(b"[") - marks.count(b"}") - marks.count(b"]")
        self._follows_colon = marks.endswith(b":") if marks else self._follows_colon
        if quote < 0:
            return len(data)
        is_value = self._depth > _KEY_DEPTH or (self._depth == _KEY_DEPTH and self._follows_colon)
        if self._is_under_key and is_value:
            self._file_start = self._spool.size
        else:
            self._text_start = len(self._rest)
            self._keep(b'"')
        return quote + 1

    def _end_string(self) -> None:
        if self._file_start is None:
            self._keep(b'"')
            if self._depth <= _KEY_DEPTH:
                is_key = self._depth == _KEY_DEPTH and not self._follows_colon
                self._is_under_key = is_key and self._rest[self._text_start :].lower() == self._key
        else:
            self._decode(b"=" * (-len(self._undecoded) % 4))
            reference = str(len(self._files))
            self._files[reference] = self._spool.file(reference, self._file_start)
            self._keep(f'"{reference}"'.encode())
        self._text_start, self._file_start, self._follows_colon = None, None, False

    def _keep(self, text: bytes) -> None:
        self._rest += text
        if len(self._rest) > self._max_json_bytes:
            raise TooLargeError(
                f"apart from its pictures, the JSON is larger than PATCHWOOD_MAX_JSON_BYTES ({self._max_json_bytes:,})"
            )

    def _decode(self, text: bytes) -> None:
        try:
            if b"\\" in text:  # Some encoders escape "/" or "+", or break lines.
                text = json.loads(b'"%b"' % text).encode()
            letters = self._undecoded + text.translate(_URL_SAFE, b" \r\n")
            whole = len(letters) - len(letters) % 4
            self._spool.append(binascii.a2b_base64(letters[:whole], strict_mode=True))
        except ValueError as error:
            raise InvalidInputError(f"the picture at index {len(self._files)} is not base64 ({error})") from None
        self._undecoded = letters[whole:]
