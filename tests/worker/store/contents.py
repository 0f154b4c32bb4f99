import gzip
import subprocess

from sqlalchemy import select

from schemas.review_set_codec import load_review_set
from worker.store.rosters import load_roster
from worker.store.schema import all_tables

UNPACK = {"reports": gzip.decompress, "inputs": load_review_set}


def rows_by_table(store):
    with store.reading() as session:
        return {
            table.name: [
                dict(row) for row in session.execute(select(table).order_by(*table.primary_key)).mappings()
            ]
            for table in all_tables().sorted_tables
        }


def everything_stored(store):
    """Every row, unpacked, and every byte of the files in the data folder."""
    tables = rows_by_table(store)
    unpacked = [unpack(row["content"]) for name, unpack in UNPACK.items() for row in tables[name]]
    unpacked += [load_roster(row["roster"]) for name in ("inputs", "course_rosters") for row in tables[name]]
    # Through another process: closing a file of our own would drop SQLite's locks on it.
    files = subprocess.run(
        ["cat", *store.settings.data_dir.iterdir()], capture_output=True, check=True
    ).stdout
    return repr([tables, unpacked]).encode() + files
