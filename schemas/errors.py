"""The caller's mistakes, as opposed to ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from schemas.questions import ColumnRole, Question


class InputError(Exception):
    """Input that cannot be analysed: a 4xx answer, or exit status 2."""

    def __init__(
        self,
        problem: str,
        *,
        fix: str,
        code: str,
        row: int | None = None,
        column: str | None = None,
        question: Question | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix
        self.code = code
        self.row = row
        self.column = column
        self.question = question
        self.file: str | None = None  # see `naming_file`
        self.sheet: str | None = None
        self.columns: tuple[ColumnRole, ...] = ()  # as far as the file was understood

    def __str__(self) -> str:
        place = [f"row {self.row}"] if self.row is not None else []
        place += [f"column '{self.column}'"] if self.column is not None else []
        source = [self.file] if self.file else []
        source += [f"sheet '{self.sheet}'"] if self.sheet else []
        prefix = f"{'In' if source else 'At'} {', '.join(source + place)}: " if source or place else ""
        return f"{prefix}{self.problem} {self.fix}"


class LimitError(InputError):
    """Input past a stated limit: a 413 answer."""


class UnfittableError(InputError):
    """A well-formed assignment that no model can use. The file's other assignments still go ahead."""


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Says which file an InputError is about: a path, or words such as 'the roster'. The innermost wins."""
    try:
        yield
    except InputError as error:
        error.file = error.file or name
        raise
