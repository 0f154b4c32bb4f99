"""Every stated limit on input.

A 30,000-student course with four reviews, a self-rating and five criteria brings 750,000 ratings:
about 30 MB as CSV and 80 MB as JSON.
"""

from schemas.errors import LimitError

MAX_BODY_BYTES = 128 * 2**20
MAX_UNPACKED_BYTES = 512 * 2**20  # of a spreadsheet or an archive
MAX_WORKBOOK_MEMORY_BYTES = 1280 * 2**20
MAX_ARCHIVE_MEMBERS = 100_000
MAX_XML_ELEMENTS = 10_000_000
MAX_RATINGS = 3_000_000  # also a file's lines, its different texts, and its JSON objects and lists
MAX_CELLS = 30_000_000  # also the values of a JSON file
MAX_COLUMNS = 5_000
MAX_STUDENTS = 100_000
MAX_CRITERIA = 50
# A fit holds its draws of every student's results, so these bound its memory.
MAX_RESULTS = 500_000  # students times criteria
MAX_STUDENTS_BEYOND_DEFAULT_MODEL = 30_000  # the other models keep two to three times as many draws
MAX_STUDENTS_WITH_OWN_VARIANCE = 10_000  # in Goldin and Ashley's 5.1a and 5.1b
MAX_ASSIGNMENTS = 200
MAX_NESTING = 32
MAX_ID_LENGTH = 255
MAX_SCORE = 1_000_000  # in magnitude, for the ends of a scale

MIN_SCALE_SPAN = 0.001
MIN_REVIEWED_AUTHORS = 3
MIN_GOLDIN_GRADES = 3


def enforce(amount: int, limit: int, things: str, fix: str = "Send one assignment at a time.") -> None:
    if amount > limit:
        raise LimitError(
            f"The input has more than the limit of {limit:,} {things}.", fix=fix, code="too_large"
        )
