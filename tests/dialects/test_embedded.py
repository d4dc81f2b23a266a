import base64
import json
from contextlib import closing
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from hypothesis import given
from hypothesis import strategies as st
from pydantic import RootModel

from patchwood.api.embedded import EmbeddedFiles
from patchwood.pictures.spool import Spool

ENCODINGS = [base64.b64encode, base64.encodebytes, lambda data: base64.urlsafe_b64encode(data).rstrip(b"=")]
TEXT = st.sampled_from(["data", '"data":', "[{", "\\", "é\n"])


@given(
    st.lists(st.binary(), min_size=1), TEXT, st.sampled_from(ENCODINGS), st.integers(1, 9), st.sampled_from([None, 1])
)
def test_just_the_pictures_are_taken_out_wherever_the_chunks_end(pictures, text, encoding, step, indent):
    first, *others = (encoding(data).decode() for data in pictures)
    items = [{"name": text, "data": first, "more": {"data": text}}, {"data": [others], "after": [text]}]
    document = {"data": text, "about": {"data": text}, "items": items}
    body = json.dumps(document, indent=indent).replace("/", "\\/").replace("+", "\\u002B").encode()

    with closing(Spool(Path(gettempdir()))) as spool:
        reader = EmbeddedFiles(spool, "data", 10_000)
        for start in range(0, len(body), step):
            reader.write(body[start : start + step])
        parsed = reader.parse(RootModel[Any]).root
        references = [parsed["items"][0].pop("data"), *parsed["items"][1].pop("data")[0]]
        assert [reader.file(own, "").read() for own in references] == pictures

    for item in items:
        del item["data"]
    assert parsed == document
