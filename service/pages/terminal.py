"""The report as a summary for the terminal. Everything goes in as Text, so that names are never markup."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from schemas.findings import count_of
from schemas.report.document import Report
from schemas.report.goldin import GoldinJson
from service.pages import overview, wording
from service.pages.arithmetic import steps_by_hand
from service.pages.columns import Column
from service.pages.criteria_table import criteria_columns, with_more_reviews
from service.pages.people import Directory, concerned_by, directory_of, name_of
from service.pages.ranking_table import leaders_of, ranking_columns
from service.pages.reviewer_table import FLAG_LABELS, flagged_first
from service.pages.student_table import STATUS_LABELS, best_first, student_columns

_MOST_STUDENTS = 30
_EACH_END = 10  # of a longer list
_MOST_NAMES = 8
_PLAIN_SIGNS = str.maketrans(f"{wording.MINUS}{wording.UNKNOWN}\N{EN DASH}\N{MULTIPLICATION SIGN}", "---x")
_SEVERITY_STYLES = {"action": "bold red", "warning": "bold yellow", "info": "bold"}


def print_summary(report: Report, console: Console) -> None:
    fit = report["fit"]
    console.print(_text(overview.title_of(report), "bold underline"))
    console.print(_text(" | ".join([*overview.context_of(report), overview.size_of(report)])))
    if not fit["converged"]:
        console.print(_text(overview.NOT_CONVERGED, "bold white on red"))
    directory = directory_of(report)
    _print_findings(report, directory, console)
    _print_readings(report, directory, console)
    _print_headlines(report, console)
    _print_students(report, directory, console)
    _print_flags(report, directory, console)
    if leaders := leaders_of(report):
        columns = [column for column in ranking_columns(leaders) if not column.minor]
        console.print(_table("Leader", [directory["students"][each["id"]].name for each in leaders], columns))
    if report["criteria"]:
        columns = [column for column in criteria_columns(report) if not column.minor]
        console.print(_table("Criterion", [name_of(entry) for entry in report["criteria"]], columns))
        if gain := with_more_reviews(report):
            console.print(_text(gain))
    if report["goldin"]:
        _print_models(report, report["goldin"], console)
    ranges = "Other ranges" if report["goldin"] else "Ranges"
    console.print(
        _text(
            f"{ranges} are {report['interval_level']:.0%} intervals. "
            f"Model {fit['model']}, seed {fit['seed']}: "
            + ("converged." if fit["converged"] else "NOT CONVERGED."),
            "" if fit["converged"] else "bold red",
        )
    )


def _text(text: str, style: str = "") -> Text:
    return Text(wording.printable(text).translate(_PLAIN_SIGNS), style)


def _labelled(console: Console, heading: str, rows: list[tuple[Text, Text]]) -> None:
    console.print(Text(f"\n{heading}", "bold"))
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    console.print(grid)


def _print_findings(report: Report, directory: Directory, console: Console) -> None:
    rows = [
        (
            Text("Question", "bold red"),
            _text(f"{question['text']} There is no gradebook until it is answered."),
        )
        for question in report["questions"]
    ]
    for finding in overview.other_findings(report):
        severity = finding["severity"]
        text = _text(finding["message"]) + _text(f" {finding['action']}", "dim" if severity == "info" else "")
        concerned = concerned_by(finding, directory)
        for kind in ("students", "reviewers"):  # the message names its criteria
            text += _short_list(kind, [mention.name for mention in concerned.get(kind, ())])
        text += _short_list("rows", [str(row) for row in finding["rows"]])
        rows.append((Text(overview.SEVERITY_LABELS[severity], _SEVERITY_STYLES[severity]), text))
    _labelled(console, "What to look at", rows or [(Text("Nothing"), Text("stands out."))])


def _print_readings(report: Report, directory: Directory, console: Console) -> None:
    if advice := overview.reading_findings(report):
        console.print(Text("\nWhat to read", "bold"))
        console.print(_text(" ".join(f"{finding['message']} {finding['action']}" for finding in advice)))
    for student, reason in overview.readings(report):
        console.print(
            _text(f"  {directory['students'][student['id']].name}", "cyan") + _text(reason and f": {reason}")
        )


def _print_flags(report: Report, directory: Directory, console: Console) -> None:
    flagged = [reviewer for reviewer in flagged_first(report["reviewers"]) if reviewer["flags"]]
    rows = [
        (
            Text(FLAG_LABELS[flag["code"]], "yellow"),
            _text(directory["reviewers"][reviewer["id"]].name, "cyan") + _text(f": {flag['message']}"),
        )
        for reviewer in flagged[:_MOST_NAMES]
        for flag in reviewer["flags"]
    ]
    if rows:
        some = f" ({_MOST_NAMES} of {len(flagged):,})" if len(flagged) > _MOST_NAMES else ""
        _labelled(console, f"Flagged reviewers, the largest flag first{some}", rows)


def _short_list(kind: str, names: list[str]) -> Text:
    if not names:
        return Text()
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return Text(f"\n{kind.capitalize()}: ") + _text(", ".join(names[:_MOST_NAMES]) + more, "cyan")


def _print_headlines(report: Report, console: Console) -> None:
    rows = [
        (Text(headline.label), Text.assemble(_text(headline.figure, "bold"), _text(f". {headline.meaning}")))
        for headline in overview.headlines(report)
    ]
    _labelled(console, "At a glance", rows)


def _print_students(report: Report, directory: Directory, console: Console) -> None:
    students = best_first(report)
    count = len(students)
    if count > _MOST_STUDENTS:
        judged = [student for student in students if student["grade"] or student["proficiency"]]
        students = judged[:_EACH_END] + judged[_EACH_END:][-_EACH_END:]
    names = [
        directory["students"][student["id"]].name
        + (f" ({STATUS_LABELS[student['status']].lower()})" if student["status"] in STATUS_LABELS else "")
        for student in students
    ]
    table = _table("Student", names, student_columns(report, students))
    if len(students) < count:
        table.rows[min(_EACH_END, len(students)) - 1].end_section = True
        table.caption = Text(
            f"The highest and lowest of {count_of(count, 'submission')}. For all: --output report.html"
        )
    console.print(table)
    if explained := next(
        (each for each in students if each["grade_source"] not in ("instructor", "none")), None
    ):
        steps = [(_text(step.cell(0).text), _text(step.title)) for step in steps_by_hand(report, [explained])]
        if len(steps) > 1:
            name = wording.printable(directory["students"][explained["id"]].name)
            _labelled(
                console, f"One grade's arithmetic: {name}. The page has everyone's, with the reviews", steps
            )


def _print_models(report: Report, goldin: GoldinJson, console: Console) -> None:
    labels = {entry["id"]: name_of(entry) for entry in report["criteria"]} | {None: "the mean rating"}
    rows = []
    for model in goldin["models"]:
        dic, parameters = (wording.number(model[field], 1) for field in ("dic", "effective_parameters"))
        error = model["cross_validated_rmse"]
        prediction = (
            "cannot predict a grade" if error is None else f"error on unseen grades {wording.number(error)}"
        )
        lines = [f"DIC {dic} with {parameters} effective parameters; {prediction}"] + [
            f"Slope on {labels[slope['criterion']]}: {wording.estimate(slope['estimate'], signed=True)}"
            + (" *" if slope["significant"] else "")
            for slope in model["slopes"]
        ]
        rows.append((Text(model["model"]), Text("\n").join(map(_text, lines))))
    _labelled(console, "Goldin and Ashley's models, with 95% intervals", rows)
    console.print(Text("A lower DIC or error is better. * marks an interval that excludes zero.", "dim"))
    console.print(Text("\n") + _text(goldin["conclusion"]), end="\n\n")


def _table(heading: str, names: list[str], columns: list[Column]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, caption_justify="left")
    table.add_column(heading, overflow="fold", max_width=40)
    for column in columns:
        table.add_column(column.title.replace(" ", "\n"), justify="right", overflow="fold")
    for index, name in enumerate(names):
        cells = [column.cell(index) for column in columns]
        table.add_row(
            _text(name), *(_text(cell.text) + _text(cell.note and f" ({cell.note})", "dim") for cell in cells)
        )
    return table
