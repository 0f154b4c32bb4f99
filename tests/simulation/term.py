"""A term's reports with known truths, made without a fit: only what the course's view reads."""

from schemas.report.upgrade import upgrade_report


def around(mean, half_width=1.0):
    return {"mean": mean, "low": mean - half_width, "high": mean + half_width}


def student(id_, grade, members=(), **others):
    entry = {"id": id_, "members": [{"id": member, "name": member.title()} for member in members]}
    estimate = None if grade is None else around(grade)
    reviewed = {"status": "reviewed", "review_count": int(grade is not None), "grade_source": "uncalibrated"}
    return entry | reviewed | {"grade": estimate, "proficiency": estimate, "peer_mean": grade} | others


def report(students=(), reviewers=(), high=10, converged=True, **others):
    scale = {"low": 0, "high": high}
    entry = {"course": "c", "assignment": f"of {high}", "fit": {"model": "ratings", "converged": converged}}
    people = {"students": students, "reviewers": reviewers, "input": {"format": "table"}}
    return upgrade_report(entry | {"total_scale": scale, "grading": scale} | people | others)


def term_of(grades):
    """`grades` [assignment, student] are out of 100."""
    return [
        report(
            [student(f"s{id_:03d}", grade) for id_, grade in enumerate(row)], high=100, assignment=f"w{week}"
        )
        for week, row in enumerate(grades.tolist())
    ]
