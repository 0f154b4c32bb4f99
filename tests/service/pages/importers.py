"""What Canvas and Moodle make of a gradebook file, by the rules in their importers' source.

Canvas: lib/gradebook_importer.rb. Moodle: grade/import/csv/classes/load_data.php.
"""

import csv
import io
import re


def _lines(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8"), newline="")))


def canvas_import(content, users):
    """Percentages by column and by the `id` of `users`, each a dict of id, sis_id, login and name."""
    header, *lines = _lines(content)
    assert "Student" in header[0]
    assert "ID" in header[1]
    assert header[2:5] == ["SIS User ID", "SIS Login ID", "Section"]
    read_only = re.compile("(Current|Final) (Score|Points|Grade)|Override (Score|Grade)")
    columns = {title: at for at, title in enumerate(header) if at > 4 and not read_only.search(title)}
    assert not any(re.fullmatch(r".*\s\(\d+\)", title) for title in columns), "It names an assignment by id."
    grades = {title: {} for title in columns}
    for line in lines:
        if "Points Possible" in line[0]:
            maxima = line
            continue
        keys = (("id", line[1]), ("sis_id", line[2]), ("login", line[3]), ("name", line[0]))
        user = next(user for field, key in keys for user in users if key and user.get(field) == key)
        for title, at in columns.items():
            if line[at]:
                grades[title][user["id"]] = 100 * float(line[at]) / float(maxima[at])
    return grades


def moodle_import(content, users, field, maximum=100):
    """The same, with the first column mapped to `field` and each after the name to a new grade item."""
    header, *lines = _lines(content)
    columns = {title: at for at, title in enumerate(header) if at > header.index("Full name")}
    grades, user = {title: {} for title in columns}, None
    for line in lines:
        if line[0]:  # a blank leaves the last row's user in place
            (user,) = (user for user in users if user.get(field) == line[0])
        for title, at in columns.items():
            if line[at] != "-":
                assert float(line[at]) <= maximum
                grades[title][user["id"]] = 100 * float(line[at]) / maximum
    return grades
