import re
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from patchwood import Answer, Client, Refusal, errors
from patchwood.client import batches, connection, replies
from patchwood.client.sending import form, part_of
from patchwood.store.blobs import digest_of
from tests.helpers import QUICK_JOB, draw, zipped
from tests.terminal import README, class_folders, write_files

PICTURE = draw("bricks", 100)


@contextmanager
def scripted_server(*script):
    """Answer with each (status, headers, body) in turn, for what a real server does only by chance."""
    turns, bodies = iter(script), []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = b""
            while self.command == "POST" and not body.endswith(b"\r\n0\r\n\r\n"):
                body += self.rfile.read1()
            bodies.append(body)
            status, headers, content = next(turns)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()


def test_the_client_and_the_commands_import_nothing_heavy():
    code = "import sys, patchwood, patchwood.cli; patchwood.Client(); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert modules & {"httpx", "numpy", "numba", "fastapi", "sqlalchemy", "PIL", "cv2"} == {"httpx"}


def shape(schema, definitions):
    """A JSON schema as nested plain values, without its titles, examples and bounds."""
    if "$ref" in schema:
        return shape(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "properties" in schema:
        return {name: shape(own, definitions) for name, own in schema["properties"].items()}
    inner = [*schema.get("anyOf", []), *schema.get("prefixItems", [])]
    inner += [schema[key] for key in ("items", "additionalProperties") if isinstance(schema.get(key), dict)]
    return [schema.get("type"), schema.get("format"), schema.get("enum"), *(shape(own, definitions) for own in inner)]


def test_the_replies_have_the_servers_fields_and_types(client):
    served = client.get("/openapi.json").json()["components"]["schemas"]
    renamed = {"Subcategories": "VersionSubcategories", "TreePath": "Path", "Page": "Page_Class_"}
    kinds = [kind for kind in vars(replies).values() if isinstance(kind, type) and issubclass(kind, replies.Reply)]
    # These are open here on purpose, so that a newer server's methods work.
    served["Job"]["properties"] |= {"method": {"type": "string"}, "params": {"type": "object"}}
    served["Version"]["properties"]["params"] = {"type": "object"}
    served["Answer"]["properties"]["version"] = {"anyOf": [{"type": "integer"}, {"type": "null"}]}
    for kind in set(kinds) - {replies.Reply}:
        own = (kind[replies.Class] if kind is replies.Page else kind).model_json_schema()
        theirs = served[renamed.get(kind.__name__, kind.__name__)]
        assert shape(own, own.get("$defs")) == shape(theirs, served), kind


def test_it_covers_every_route(client, name, monkeypatch):
    monkeypatch.setattr(connection, "_PAGE_ITEMS", 5)
    api, asked = Client(), set()
    api._server.http.event_hooks["request"] = [lambda request: asked.add(f"{request.method} {request.url.path}")]
    api.check_ready()

    api.upload(name, write_files(Path("parts"), class_folders(range(3))))
    assert api.upload(name, PICTURE, draw("bubbles", 1), label="odd", group="one").added == 2
    first, second = api.pictures(name, label="odd")
    assert api.change_picture(name, first.id, split="test", group=None) == api.picture(name, first.id) != first
    assert PICTURE in {api.picture_content(name, own.id) for own in (first, second)}
    api.delete_picture(name, first.id)
    assert api.rename_class(name, "odd", "other").count == 1
    api.delete_class(name, "other")
    assert len({picture.id for picture in api.pictures(name)}) == 6
    assert api.dataset(name) == next(api.datasets())

    assert api.train(name, **QUICK_JOB).version == 1
    assert api.evaluate(name, name).evaluated == api.report(name).evaluated == 6
    with pytest.raises(errors.ConflictError, match="already succeeded"):
        api.cancel(next(api.jobs()).id)
    assert api.classify(name, PICTURE).label == api.evidence(name, PICTURE).label
    assert api.explain(name, PICTURE, label="waves")[1:4] == b"PNG"
    assert api.map_weights(name, tree=1, leaf=0, label="waves").forests[0].path.tree == 1
    for lacking in (api.subcategories, api.plot_map_weights):  # A plot, or that method's training, takes seconds.
        with pytest.raises(errors.NotFoundError, match="no version '9'"):
            lacking(name, version=9)

    api.export_model(name, "file")
    assert api.import_model(name, "file").version == 2
    assert api.promote(name, 2, alias="next") == api.model(name) == next(api.models())
    assert api.version(name, "next").version == 2
    api.delete_alias(name, "next")
    api.delete_version(name, 2)
    assert [version.version for version in api.versions(name)] == [1]
    api.delete_model(name)
    api.delete_dataset(name)
    api.close()

    paths = client.get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path in paths if path.startswith("/v1") for method in paths[path]]
    patterns = [re.sub(r"{\w+}", "[^/]+", route) for route in routes]
    assert [pattern for pattern in patterns if not any(re.fullmatch(pattern, own) for own in asked)] == []


def test_the_docs_name_every_method():
    text = (README.parent / "docs/clients.md").read_text()
    assert [method for method in vars(Client) if method[0] != "_" and f"`{method}`" not in text] == []


def test_a_folder_is_read_as_its_archive_would_be(api, name):
    long_name = "ü" * 100 + ".jpg"
    table = f"file,label\n{long_name},čárky\nb.jpg,waves\n".encode()
    folder = write_files(Path("parts"), {f"in/{long_name}": PICTURE, "labels.csv": table, ".old/c.jpg": PICTURE})
    (folder / "linked").symlink_to(write_files(Path("elsewhere"), {"b.jpg": draw("waves", 0)}).resolve())
    (folder / "in/circle").symlink_to("..")
    progress = []

    receipt = api.upload(name, folder, on_bytes=lambda *counts: progress.append(counts))

    assert (receipt.layout, receipt.classes) == ("label table", {"waves": 1, "čárky": 1})
    assert [skipped.file for skipped in receipt.skipped] == [".old/c.jpg"]
    assert progress[0][0] < progress[-1][0] == progress[-1][1]


def test_a_folder_is_sent_in_little_memory_and_not_if_a_file_changes():
    path = write_files(Path("parts"), {"a/large.jpg": bytes(2**24)}) / "a/large.jpg"
    ((_, (_, reader, _)),) = form([part := part_of("parts")])
    tracemalloc.start()
    size = sum(map(len, iter(lambda: reader.read(2**16), b"")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**21 < size == part.size

    path.write_bytes(b"shorter")
    with pytest.raises(errors.InvalidInputError, match="changed"):
        list(part.chunks())


def test_a_dataset_follows_its_folder_as_far_as_it_is_let(api, name, blobs):
    folder = write_files(Path("parts"), class_folders())
    assert [api.upload(name, folder, existing="match").added for _ in range(2)] == [4, 0]
    own = draw("bricks", 7361)
    assert api.upload(name, write_files(folder, {"bricks/new.jpg": own}), existing="match").added == 1
    api.change_picture(name, next(api.pictures(name, label="waves")).id, split="test")
    with pytest.raises(errors.ConflictError, match="for train here, but for test"):
        api.upload(name, folder, existing="match")

    (folder / "waves").rename(folder / "ripples")
    (folder / "bricks/new.jpg").unlink()
    before, bricks = api.dataset(name), next(own for own in api.classes(name) if own.name == "bricks")
    Path("cut.zip").write_bytes(zipped({"bricks/new.jpg": own})[:99])
    with pytest.raises(errors.InvalidInputError, match=r"cut\.zip"):
        api.upload(name, folder, "cut.zip", existing="replace")
    assert api.dataset(name) == before
    receipt = api.upload(name, folder, existing="replace")
    assert (receipt.added, receipt.duplicates, receipt.splits) == (2, 2, {"train": 4})
    assert (api.dataset(name).id, api.dataset(name).classes) == (before.id, {"bricks": 2, "ripples": 2})
    assert bricks.id in [own.id for own in api.classes(name)]
    assert [blobs.has(picture.id) for picture in api.pictures(name)] == [True] * 4
    assert not blobs.has(digest_of(own))


def test_batches_keep_their_order_and_their_version(api, model_file, name, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_FILES", 2)
    for _ in range(2):
        api.import_model(name, model_file)
    results = api.classify_many(name, [PICTURE, "gone.jpg", b"", b"%PDF", draw("waves", 100)])
    first = next(results)
    api.promote(name, 2)
    gone, empty, document, last = results

    assert [(first.label, first.version), (last.label, last.version)] == [("bricks", 1), ("waves", 1)]
    assert (gone.file, empty) == ("gone.jpg", Refusal(file="bytes", error="the file is empty"))
    assert "PDF" in document.error
    assert api.classify(name, PICTURE).version == 2
    with pytest.raises(errors.InvalidInputError, match="empty"):
        api.classify(name, b"")


def test_a_batch_past_a_limit_is_split():
    answer = Answer(file="", label="a", confidence=1, unknown=False, subcategory=None, probabilities={})
    one = (200, {}, replies.Classification(model="m", version=1, results=[answer]).model_dump_json().encode())
    too_large = (413, {}, b'{"status": 413, "detail": "too large"}')
    with scripted_server(too_large, one, too_large) as (url, _), Client(url) as api:
        small, large = api.classify_many("m", [b"small", b"large"])
    assert (small.label, large.error) == ("a", "too large")


@pytest.mark.parametrize("version", ["..", "", "1/../..", "1?x"])
def test_a_name_cannot_lead_to_another_route(api, surfaces, version):
    with pytest.raises(errors.InvalidInputError, match="is not a name"):
        api.delete_version(surfaces, version)


def test_a_busy_server_is_asked_again_when_it_says_with_the_whole_body():
    busy = (503, {"Retry-After": "1"}, b'{"status": 503, "detail": "busy"}')
    with scripted_server(busy, busy) as (url, bodies), Client(url, patience=1.9) as api:
        start = time.monotonic()
        with pytest.raises(errors.UnavailableError, match="busy"):
            api.upload("parts", write_files(Path("parts"), {"a/b.jpg": PICTURE}))
    assert time.monotonic() - start >= 1
    assert [PICTURE in body for body in bodies] == [True, True]


def test_an_export_that_breaks_off_leaves_the_older_file():
    Path("kept").write_bytes(b"older")
    with (
        scripted_server((200, {"Content-Length": "100"}, b"half")) as (url, _),
        Client(url) as api,
        pytest.raises(errors.UnavailableError, match="broke"),
    ):
        api.export_model("parts", "kept")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"kept": b"older"}


@pytest.mark.parametrize("status", [200, 404])
def test_another_kind_of_server_is_told_from_ours(status):
    with scripted_server((status, {}, b"<html>")) as (url, _), Client(url) as api:
        with pytest.raises(errors.PatchwoodError, match="PATCHWOOD_URL") as raised:
            api.model("parts")
        assert type(raised.value) is errors.PatchwoodError


def test_a_key_is_in_no_repr_or_message():
    with Client(key="secret") as api:
        assert "secret" not in repr(api)
    with pytest.raises(errors.InvalidInputError, match="a key is made of") as raised:
        Client(key="secret\nkey")
    assert "secret" not in f"{raised.value} {raised.value.__context__}"


def test_a_job_that_someone_cancels_is_an_error(api, surfaces, name):
    job = api.start_training(surfaces, model=name, method="forest")
    api.cancel(job.id)
    with pytest.raises(errors.JobError, match="cancelled"):
        api.wait(job.id)
