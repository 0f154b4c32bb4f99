"""Chosen members of a zip or tar.gz file, and XML from them, within the limits. Nothing touches the disk."""

import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from schemas import limits
from schemas.errors import InputError
from schemas.reading.grid import decode

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
_FIX = "Back up the workshop alone, or save the sheet as CSV."
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
_BUILTIN_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, OverflowError)
_XML_BLOCK = 2**16
_MOST_HELD_ELEMENTS = 500_000


def _check_unpacked(size: int) -> None:
    limits.enforce(size, limits.MAX_UNPACKED_BYTES, "bytes once unpacked", _FIX)


def _check_members(count: int) -> None:
    limits.enforce(count, limits.MAX_ARCHIVE_MEMBERS, "files in an archive", _FIX)


class _BoundedGzip(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        _check_unpacked(self.tell())
        return super().read(size)


class _BoundedMember(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses, called before it reads an extended header whole."""
        _check_unpacked(self.size)
        member: tarfile.TarInfo = super()._proc_member(archive)  # type: ignore[misc]
        return member


def read_members(content: bytes, wanted: re.Pattern[str]) -> dict[str, bytes]:
    try:
        return dict(
            _zip_members(content, wanted) if content.startswith(ZIP) else _tar_members(content, wanted)
        )
    except (*_DAMAGE, *_BUILTIN_DAMAGE) as error:
        raise InputError(
            "The file is damaged, cut short or encrypted, or is not a spreadsheet or a Moodle backup.",
            fix="Save or download it again.",
            code="unreadable_file",
        ) from error


def _zip_members(content: bytes, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    _check_members(content.count(b"PK\x01\x02"))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        _check_unpacked(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # zipfile bounds what it inflates, but not what bzip2 or LZMA give.
            if wanted.fullmatch(member.filename) and member.compress_type <= zipfile.ZIP_DEFLATED:
                with archive.open(member) as file:
                    yield member.filename, file.read(member.file_size)


def _tar_members(content: bytes, wanted: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    with (
        _BoundedGzip(fileobj=io.BytesIO(content)) as stream,
        tarfile.open(fileobj=stream, mode="r|", tarinfo=_BoundedMember) as archive,
    ):
        size = 0
        for count, member in enumerate(archive, 1):
            size += max(member.size, 0)
            _check_members(count)
            _check_unpacked(size)
            name = member.name.removeprefix("./")
            if member.isfile() and wanted.fullmatch(name) and (file := archive.extractfile(member)):
                yield name, file.read()


def xml_elements(content: bytes, *tags: str) -> Iterator[Element]:
    """Each outermost element with one of these tags, whole; everything else is forgotten as it is passed."""
    limits.enforce(content.count(b"<") // 2, limits.MAX_XML_ELEMENTS, "XML elements", _FIX)
    open_elements: list[Element] = []
    inside, held = None, 0
    for event, element in _xml_events(decode(content)):
        if event == "start":
            open_elements.append(element)
            inside = element if inside is None and element.tag in tags else inside
            held += 1
            if len(open_elements) > limits.MAX_NESTING or held > _MOST_HELD_ELEMENTS:
                limits.enforce(len(open_elements), limits.MAX_NESTING, "levels of nesting", _FIX)
                limits.enforce(held, _MOST_HELD_ELEMENTS, "XML elements in one record", _FIX)
            continue
        open_elements.pop()
        if element is inside:
            yield element
            inside = None
        if inside is None and open_elements:
            del open_elements[-1][:]
            held = 0


def _xml_events(text: str) -> Iterator[tuple[str, Element]]:
    damaged = InputError("The backup's XML is damaged.", fix="Make the backup again.", code="unreadable_file")
    # Moodle writes none, and with none there are no entities to expand. NULs would let expat guess UTF-16.
    if "<!DOCTYPE" in text or "\x00" in text:
        raise damaged
    parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser(("start", "end"))
    try:
        for start in range(0, len(text), _XML_BLOCK):
            parser.feed(text[start : start + _XML_BLOCK])
            yield from parser.read_events()  # type: ignore[misc]
        parser.close()
        yield from parser.read_events()  # type: ignore[misc]
    except ElementTree.ParseError as error:
        raise damaged from error
