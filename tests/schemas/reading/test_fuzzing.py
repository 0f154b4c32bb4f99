"""Whatever is done to an export, only InputError comes out, and what is accepted can be fitted."""

import functools
import json
import os
import re
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from schemas.errors import InputError
from schemas.report.dry_run import DryRunSchema
from schemas.review_set_codec import dump_review_set, load_review_set
from tests.schemas.reading_steps import export
from tests.simulation.export_writers import WRITERS, backup, simulate_reviews, workshop_xml

REVIEWS = simulate_reviews(5)
AWKWARD = [
    *("", " ", "0", "-1", "1e308", "-1e308", "1e-320", "0.0001", "NaN"),
    *("9" * 5000, "\u00b2", "\u0663", "\x00", "null", "true"),
    *('"', ",", ";", "\n", "\r", "[", "]", "{}", "[]", "()", "(0)", "<"),
    *("\\ud800", "---", "Total", "Anonymous"),
    *("self", "instructor", "calibration", "author", "reviewer"),
    *("rank", "round", "review", "assignment", "reference"),
]  # fmt: skip
OPTIONS = [
    *({}, {}, {}, {"scale": "1:5"}, {"instructor_scale": "0:100"}, {"model": "goldin"}, {"values": "ranks"}),
    *({"format": "matrix"}, {"format": "wide"}, {"rubric": [{"id": "Flow", "weight": 0, "low": 9}]}),
    *({"roster": [{"id": "11", "team": "12"}]}, {"columns": "criteria=score"}, {"round": "1"}),
]  # fmt: skip

fuzzing = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "300")),
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@functools.cache
def samples():
    written = [
        write(REVIEWS).decode()
        for name, write in WRITERS.items()
        if name not in ("xlsx", "xls", "ods", "moodle_backup")
    ]
    examples = sorted((Path(__file__).parents[3] / "examples").glob("*.csv"))
    mixed = [
        "\n".join(lines[:1] + lines[1 :: 1 + len(lines) // 40])
        for lines in (path.read_text().split("\n") for path in examples)
    ]
    return [*written, *mixed, workshop_xml(REVIEWS)]


def mutated(text, random):
    tokens = re.findall(r"[\w.]+|.", text, re.DOTALL)
    for _ in range(random.randint(1, 4)):
        place = min(random.randrange(len(tokens)), random.randrange(len(tokens)))
        old, new = tokens[place], random.choice([*AWKWARD, *random.choices(tokens, k=15)])
        match random.randrange(5):
            case 0:
                tokens = [new if token == old else token for token in tokens]
            case 1:
                tokens = tokens[:place] + tokens[place + random.randint(1, 300) :] + [""]
            case _:
                tokens[place] = new
    return "".join(tokens)


def check(content, options):
    try:
        read_in = export(content, **options)
    except InputError as error:
        str(error).encode()
        return
    assert DryRunSchema().validate(read_in.account()) == {}
    json.dumps(read_in.account(), allow_nan=False, ensure_ascii=False).encode()
    for review_set in map(load_review_set, map(dump_review_set, read_in.review_sets)):
        assert (review_set.lows < review_set.highs).all()
        assert not np.isinf(review_set.instructor_grades).any()
        for reviews in (review_set.peer, review_set.own):
            assert not (reviews.scores < review_set.lows).any()
            allows_extra_credit = review_set.account["format"] == "canvas"
            assert allows_extra_credit or not (reviews.scores > review_set.highs).any()
            assert (reviews.author >= 0).all()
        assert (np.bincount(review_set.rankings.ranking) >= 2).all()


@fuzzing
@given(st.randoms(use_true_random=True), st.sampled_from(OPTIONS))
def test_damaged_text(random, options):
    text = mutated(sample := random.choice(samples()), random)
    is_xml = sample.startswith("<?xml")
    check(backup({"activities/workshop_1/workshop.xml": text}) if is_xml else text.encode(), options)


@fuzzing
@given(st.randoms(use_true_random=True), st.sampled_from(OPTIONS))
def test_tables_of_any_mix_of_rows(random, options):
    numbers = ["", "1", "2", "3", "4", "5", random.choice(["0", "55", "1e308", "0.001", "-3"])]
    choices = {
        "author": ["11", "12", "13", "14"],
        "reviewer": ["", "11", "12", "13", "14", "15"],
        "role": ["", "peer", "peer", "self", "instructor", "calibration"],
        "criterion": ["", "Flow", "Flow", "Logic"],
        "review": ["", *map(str, range(20))],
        "round": ["", "1", "2", "2"],
        **dict.fromkeys(("score", "rank", "reference", "helpfulness", "Style"), numbers),
    }
    names = [
        "author",
        *(name for name in list(choices)[1:] if random.random() < (0.9 if name == "score" else 0.4)),
    ]
    rows = [{name: random.choice(choices[name]) for name in names} for _ in range(random.randint(3, 60))]
    check(json.dumps(rows), options)


@settings(fuzzing, max_examples=fuzzing.max_examples // 15)
@given(st.randoms(use_true_random=True), st.sampled_from(["xlsx", "xls", "moodle_backup"]))
def test_damaged_binary_files(random, name):
    content = bytearray(WRITERS[name](REVIEWS))
    for _ in range(random.randint(1, 4)):
        content[random.randrange(4, len(content))] = random.randrange(256)
    check(bytes(content), {})
