import gzip
import io
import stat
import struct
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from patchwood.errors import InvalidInputError, TooLargeError
from tests.helpers import tarred, zipped
from tests.pictures.packing import as_file, tiny, unpacker, zipped_in

FILES = {f"{label}/{number}.png": tiny(number) for number, label in enumerate(["cat", "cat", "dog"])}
PACKERS = {
    "zip": zipped,
    "tar": tarred,
    **{f"tar.{kind}": lambda files, kind=kind: tarred(files, f"w:{kind}") for kind in ("gz", "bz2", "xz")},
}


def unpack(archive, **limits):
    """Each entry's bytes, or the reason that it cannot be read."""

    def read(entry):
        try:
            return entry.read()
        except InvalidInputError as error:
            return str(error)

    with unpacker(**limits) as opened:
        entries = opened.entries(as_file("upload", archive))
        return None if entries is None else {entry.name: read(entry) for entry in entries}


NAMES = st.lists(st.text("ab .é猫", min_size=1, max_size=60), min_size=1, max_size=3).map("/".join)


@given(st.dictionaries(NAMES, st.binary(max_size=600), min_size=1, max_size=4), st.sampled_from(list(PACKERS)))
def test_what_was_packed_comes_back(files, kind):
    assert unpack(PACKERS[kind](files)) == files


PACKED = {kind: pack(FILES) for kind, pack in PACKERS.items()}


@settings(max_examples=300)
@given(st.sampled_from(list(PACKED)), st.data())
def test_a_damaged_archive_gives_an_error_and_never_other_bytes(kind, data):
    archive = bytearray(PACKED[kind])
    for _ in range(data.draw(st.integers(1, 3))):
        archive[data.draw(st.integers(0, min(len(archive), 3500) - 1))] = data.draw(st.integers(0, 255))
    try:
        entries = unpack(bytes(archive)) or {}
    except InvalidInputError:
        return
    if kind != "tar":  # It has no checksum of its files.
        assert all(isinstance(content, str) or content in FILES.values() for content in entries.values())


@pytest.mark.parametrize("kind", PACKED)
def test_an_archive_that_is_cut_short_is_refused_wherever_the_cut(kind):
    archive = PACKED[kind]
    end = 3 * 1024 if kind == "tar" else len(archive) - 1  # A tar's files end there, and its end mark begins.
    for length in (*range(270, end, 47), 1024 if kind == "tar" else 270, end):
        with pytest.raises(InvalidInputError, match="cut short"):
            unpack(archive[:length])


def test_links_are_not_followed(tmp_path):
    target = tmp_path / "secret.png"
    target.write_bytes(tiny(9))
    in_tar, in_zip = io.BytesIO(tarred(FILES)), io.BytesIO(zipped(FILES))
    with tarfile.open(fileobj=in_tar, mode="a") as archive:
        for name, kind, to in (("soft", tarfile.SYMTYPE, str(target)), ("hard", tarfile.LNKTYPE, "cat/0.png")):
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, to
            archive.addfile(link)
    with zipfile.ZipFile(in_zip, "a") as archive:
        link = zipfile.ZipInfo("soft")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, str(target))

    for archive, links in ((in_tar, ["soft", "hard"]), (in_zip, ["soft"])):
        entries = unpack(archive.getvalue())
        assert all("is a link" in entries.pop(name) for name in links)
        assert entries == FILES


@pytest.mark.parametrize(("encoding", "name"), [("cp850", "Käse/1.png"), ("gbk", "狗/1.png"), ("cp932", "表/1.png")])
def test_names_in_a_code_page_are_asked_about_not_guessed(encoding, name):
    archive = zipped_in(encoding, {name: tiny()})
    with pytest.raises(InvalidInputError, match=f"`name_encoding`.*{encoding}"):
        unpack(archive)
    assert unpack(archive, encoding=encoding) == {name: tiny()}


def test_a_long_name_that_gnu_tar_cuts_inside_a_character_is_read():
    name, buffer = "in/" + "ü" * 100, io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        archive.addfile(tarfile.TarInfo(name))
    assert unpack(buffer.getvalue()) == {name: b""}


def test_a_tar_s_names_in_a_code_page_are_asked_about():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT, encoding="cp850") as archive:
        archive.addfile(tarfile.TarInfo("Käse"))
    with pytest.raises(InvalidInputError, match="name_encoding"):
        unpack(buffer.getvalue())


def test_utf_8_names_need_no_mark():
    assert list(unpack(zipped_in("utf-8", {"고양이\\1.png": tiny()}))) == ["고양이/1.png"]


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "password"), (10, 9, "Deflate64")])
def test_an_entry_that_cannot_be_read_says_why_and_spares_the_others(offset, value, cause):
    archive = bytearray(zipped(FILES))
    struct.pack_into("<H", archive, archive.index(b"PK\x01\x02") + offset, value)
    first, *others = unpack(bytes(archive)).values()
    assert cause in first
    assert others == list(FILES.values())[1:]


def header(size, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo("bomb")
    info.size, info.type = size, kind
    return gzip.compress(info.tobuf(tarfile.GNU_FORMAT))


def test_bombs_are_refused_from_their_headers():
    with pytest.raises(TooLargeError, match="PATCHWOOD_MAX_UNPACKED_BYTES"):
        unpack(header(10**12))
    with pytest.raises(InvalidInputError, match="header is far too long"):
        unpack(header(10**9, tarfile.GNUTYPE_LONGNAME))

    # If this index were parsed, it would be found damaged.
    index = b"PK\x01\x02" * 300_000
    end = struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, len(index), 4, 0)
    with pytest.raises(TooLargeError, match="PATCHWOOD_MAX_FILES"):
        unpack(b"PK\x03\x04" + index + end)


def test_the_archives_of_one_upload_share_the_limits():
    with unpacker(max_files=5) as opened:
        opened.entries(as_file("first", PACKED["zip"]))
        with pytest.raises(TooLargeError, match="PATCHWOOD_MAX_FILES"):
            opened.entries(as_file("second", PACKED["tar"]))
