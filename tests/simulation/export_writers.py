"""One simulated class written in every format that Peerlens reads, for tests and timing.

Each writer takes complete reviews as (author, reviewer, scores on 1-7), with ids made of digits.
"""

import csv
import io
import json
import tarfile
import zipfile
from collections import defaultdict

from tests.simulation.ratings import simulate_class

CRITERIA = ("Flow", "Logic", "Insight")


def simulate_reviews(students, seed=0):
    simulated = simulate_class(students, seed=seed, criteria=len(CRITERIA), half_filled=0, self_ratings=False)
    reviews = defaultdict(list)
    for row in simulated.rows:
        reviews[f"1{row['author'][1:]}", f"1{row['reviewer'][1:]}"].append(row["score"])
    return [(*pair, scores) for pair, scores in sorted(reviews.items())]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue().encode()


def students_of(reviews):
    return sorted({id_ for review in reviews for id_ in review[:2]})


def by_author(reviews):
    received = {student: [] for student in students_of(reviews)}
    for number, (author, reviewer, scores) in enumerate(reviews, 1):
        received[author].append((number, reviewer, scores))
    return received


def long_rows(reviews):
    rows = [
        (a, r, name, score) for a, r, scores in reviews for name, score in zip(CRITERIA, scores, strict=True)
    ]
    return [("author", "reviewer", "criterion", "score"), *rows]


def table(reviews):
    return as_csv(long_rows(reviews))


def json_body(reviews):
    header, *rows = long_rows(reviews)
    return json.dumps({"reviews": [dict(zip(header, row, strict=True)) for row in rows]}).encode()


def workbook(sheets):
    import openpyxl

    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def xlsx(reviews):
    return workbook({"Reviews": long_rows(reviews)})


def xls(reviews):
    import xlwt

    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Reviews")
    for row, cells in enumerate(long_rows(reviews)):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(content)
    return content.getvalue()


def ods(reviews):
    from odf.opendocument import OpenDocumentSpreadsheet
    from odf.table import Table, TableCell, TableRow

    book, sheet, content = OpenDocumentSpreadsheet(), Table(name="Reviews"), io.BytesIO()
    for cells in long_rows(reviews):
        sheet.addElement(row := TableRow())
        for cell in cells:
            is_text = isinstance(cell, str)
            row.addElement(
                TableCell(valuetype="string", stringvalue=cell)
                if is_text
                else TableCell(valuetype="float", value=cell)
            )
    book.spreadsheet.addElement(sheet)
    book.write(content)
    return content.getvalue()


def wide(reviews):
    rows = [(n, a, r, *scores, sum(scores), "Good, mostly.") for n, (a, r, scores) in enumerate(reviews, 1)]
    return as_csv([("ID", "Writer", "Reviewer", *CRITERIA, "Total", "Comment"), *rows])


def forms(reviews):
    header = (
        "Timestamp",
        "Username",
        "Whom are you reviewing?",
        *(f"Rate the draft [{name}]" for name in CRITERIA),
    )
    rows = [
        ("3/2/2026 10:15:00", r, a, *(f"{score} - Level" for score in scores)) for a, r, scores in reviews
    ]
    return as_csv([header, *rows])


def matrix(reviews):
    students, first = students_of(reviews), {(a, r): scores[0] for a, r, scores in reviews}
    return as_csv([("author", *students), *((a, *(first.get((a, r)) for r in students)) for a in students)])


def canvas_bundle(reviews):
    criteria = [{"id": f"_{n}", "description": name, "points": 7.0} for n, name in enumerate(CRITERIA)]
    assessments = [
        {
            "id": number,
            "rubric_association_id": 40,
            "artifact_type": "Submission",
            "artifact_id": int(f"9{author}"),
            "assessment_type": "peer_review",
            "assessor_id": int(reviewer),
            "data": [
                {"criterion_id": f"_{n}", "points": s, "comments": "Good, mostly."}
                for n, s in enumerate(scores)
            ],
        }
        for number, (author, reviewer, scores) in enumerate(reviews, 1)
    ]
    return {
        "assignment": {"id": 5, "course_id": 2, "rubric": criteria},
        "rubric": {
            "assessments": assessments,
            "associations": [{"id": 40, "association_type": "Assignment", "association_id": 5}],
        },
        "submissions": [
            {"id": int(f"9{id_}"), "user_id": int(id_), "submitted_at": "2026-03-02T10:15:00Z"}
            for id_ in students_of(reviews)
        ],
        "peer_reviews": [],
    }


def canvas(reviews):
    return json.dumps(canvas_bundle(reviews)).encode()


def name_value_pairs(values):
    return [{"name": name, "value": value} for name, value in values.items()]


def moodle_bundle(reviews):
    fields = {}
    for n, name in enumerate(CRITERIA):
        about = {"dimensionid": n + 1, "description": f"<p>{name}</p>", "grade": "7", "weight": "1"}
        fields |= {f"{key}__idx_{n}": value for key, value in about.items()}
    return {
        "workshop": {"id": 5, "course": 2, "strategy": "accumulative", "grade": 80},
        "submissions": [{"id": id_, "authorid": id_} for id_ in students_of(reviews)],
        "assessments": [
            {"id": n, "submissionid": a, "reviewerid": r, "weight": 1, "grade": 100 * sum(scores) / 21}
            for n, (a, r, scores) in enumerate(reviews)
        ],
        "forms": {
            str(n): {
                "fields": name_value_pairs(fields),
                "current": name_value_pairs({f"grade__idx_{i}": f"{s}.00000" for i, s in enumerate(scores)}),
            }
            for n, (_, _, scores) in enumerate(reviews)
        },
    }


def moodle_replies(reviews):
    return json.dumps(moodle_bundle(reviews)).encode()


def workshop_xml(reviews, workshop_id=5):
    form = "workshopform_accumulative"
    dimensions = "".join(
        f'<{form}_dimension id="{n}"><description>{name}</description>'
        f"<grade>7</grade><weight>1</weight></{form}_dimension>"
        for n, name in enumerate(CRITERIA, 1)
    )

    def assessment(number, reviewer, scores):
        grades = "".join(
            f"<{form}_grade><dimensionid>{n}</dimensionid><grade>{score}.00000</grade>"
            f"<peercomment>Good, mostly.</peercomment></{form}_grade>"
            for n, score in enumerate(scores, 1)
        )
        return (
            f'<assessment id="{number}"><reviewerid>{reviewer}</reviewerid>'
            f"<weight>1</weight><grade>{100 * sum(scores) / 21:.5f}</grade>"
            f"<subplugin_{form}_assessment>{grades}</subplugin_{form}_assessment></assessment>\n"
        )

    submissions = "".join(
        f'<submission id="{author}"><authorid>{author}</authorid>'
        "<grade>50</grade><gradeover>$@NULL@$</gradeover>"
        f"<assessments>{''.join(assessment(*review) for review in received)}</assessments></submission>\n"
        for author, received in by_author(reviews).items()
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<activity><workshop id="{workshop_id}">'
        "<grade>80.00000</grade>"
        f"<strategy>accumulative</strategy><subplugin_{form}_workshop>{dimensions}</subplugin_{form}_workshop>"
        f"<examplesubmissions></examplesubmissions><submissions>{submissions}</submissions></workshop></activity>"
    )


def backup(members, *, as_zip=False):
    members = {"moodle_backup.xml": "<backup><original_course_id>2</original_course_id></backup>"} | members
    content = io.BytesIO()
    if as_zip:
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in members.items():
                archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
        return content.getvalue()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def moodle_backup(reviews):
    return backup({"activities/workshop_9/workshop.xml": workshop_xml(reviews)})


ORA_HEADER = (
    "Location",
    "Item ID",
    "Anonymized Student ID",
    "Response",
    "Assessment Details",
    "Assessment Scores",
    "Final Score Points Earned",
    "Final Score Points Possible",
)


def ora_details(number, scorer, kind="PE", day=2):
    when = f"2026-03-0{day} 10:15:00+00:00"
    return f"Assessment #{number}\n-- scored_at: {when}\n-- type: {kind}\n-- scorer_id: {scorer}\n"


def openedx(reviews):
    rows = [ORA_HEADER]
    for author, received in by_author(reviews).items():
        details = "".join(ora_details(number, reviewer) for number, reviewer, _ in received)
        scores = "".join(
            f"Assessment #{number}\n"
            + "".join(
                f"-- {c}: Level {s} ({s})\n-- feedback: Good, mostly.\n"
                for c, s in zip(CRITERIA, given, strict=True)
            )
            for number, _, given in received
        )
        rows.append(
            ("block-v1:U+C+1+type@openassessment+block@a", author, author, "{}", details, scores, "None", 21)
        )
    return as_csv(rows)


TEAMMATES_HEADER = (
    "Team",
    "Giver's Name",
    "Giver's Email",
    "Recipient's Team",
    "Recipient's Name",
    "Recipient's Email",
)


def teammates(reviews):
    rows = [("Course", "C1"), ("Session Name", "Drafts")]
    for n, name in enumerate(CRITERIA):
        rows += [(), (f"Question {n + 1}", name), (), ("Summary Statistics",)]
        rows += [("Team", "Recipient", "Average", "Minimum", "Maximum"), (), (*TEAMMATES_HEADER, "Feedback")]
        rows += [("T", f"Student {r}", r, "T", f"Student {a}", a, scores[n]) for a, r, scores in reviews]
    return as_csv(rows)


def webpa(reviews):
    """Each author and their reviewers as a group, to keep the matrices small."""
    rows = [("Marks Awarded For Each Question",), (), ("Drafts",), ()]
    for author, received in by_author(reviews).items():
        members = [author, *(reviewer for _, reviewer, _ in received)]
        names = [f"Doe, Sam ({id_})" for id_ in members]
        rows += [(f"Group {author}",), ()]
        for n, name in enumerate(CRITERIA):
            rows += [(f"Q{n + 1} : {name}(range: 1-7)",), ("", *names, "")]
            marks = ["n/a", *(scores[n] for _, _, scores in received)]
            rows += [
                (who, mark, *["n/a"] * len(received), "") for who, mark in zip(names, marks, strict=True)
            ]
    return as_csv(rows, quoting=csv.QUOTE_ALL)


def expertiza(reviews, **dialect):
    rows = [
        ("Assignment Name: Drafts", "Assignment Instructor: staff"),
        (
            "Reviewee (Team / Student Name)",
            "Reviewer",
            "Question / Criterion",
            "Question ID",
            "Answer / Comment",
            "Score",
        ),
        ("Round 1 - ReviewResponseMap", *["---"] * 5),
    ]
    rows += [
        (a, r, CRITERIA[n], n + 1, "Good, mostly.", s)
        for a, r, scores in reviews
        for n, s in enumerate(scores)
    ]
    return as_csv(rows, **dialect)


WRITERS = {
    writer.__name__: writer
    for writer in (
        table,
        json_body,
        xlsx,
        xls,
        ods,
        wide,
        forms,
        matrix,
        canvas,
        moodle_replies,
        moodle_backup,
        openedx,
        teammates,
        webpa,
        expertiza,
    )
}
