"""Any file that holds a table, as grids: CSV and its kin, xlsx, xls and ods."""

import re

from schemas import limits
from schemas.errors import InputError
from schemas.reading.formats import archive
from schemas.reading.grid import Grid, decode, parse_csv

XLS = b"\xd0\xcf\x11\xe0"
_NO_MEMBER = re.compile("(?!)")


def is_binary(content: bytes) -> bool:
    return content.startswith((archive.ZIP, archive.GZIP, XLS))


def read_grids(content: bytes, encoding: str = "utf-8-sig") -> dict[str, Grid]:
    """Each visible sheet that has any text, by its name. A text file is one sheet, called ''."""
    limits.enforce(len(content), limits.MAX_BODY_BYTES, "bytes")
    if is_binary(content):
        from schemas.reading.formats.workbook import read_sheets  # loads calamine

        if not content.startswith(XLS):
            archive.read_members(content, _NO_MEMBER)  # enforces the limits on what it unpacks to
        grids = read_sheets(content)
    else:
        grids = {"": parse_csv(decode(content, encoding))}
    if filled := {name: grid for name, grid in grids.items() if grid.top}:
        return filled
    raise InputError("The file is empty.", fix="Save it again with its rows.", code="empty")
