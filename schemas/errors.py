"""The caller's mistakes, as opposed to ours."""

from schemas.questions import Question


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

    def __str__(self) -> str:
        place = [f"row {self.row}"] if self.row is not None else []
        place += [f"column '{self.column}'"] if self.column is not None else []
        prefix = f"At {', '.join(place)}: " if place else ""
        return f"{prefix}{self.problem} {self.fix}"


class LimitError(InputError):
    """Input past a stated limit: a 413 answer."""


class UnfittableError(InputError):
    """A well-formed assignment that no model can use. The file's other assignments still go ahead."""
