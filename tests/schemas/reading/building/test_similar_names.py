import zlib

import pytest

from schemas.corrections import Corrections, apply_corrections, check_corrections, without_student
from schemas.review_set_codec import dump_review_set
from tests.schemas.reading_steps import answered, case, grades, ranks, read, scores

TYPED = case("reading/typed-names")
JOINS = {"Ada": "Ada Ash", "Ash, Ada": "Ada Ash", "Bo Brich": "Bo Birch"}
OTHERS = ["Cy Cole", "Di Dunn", "Ed Eng", "Flo Fox", "Gus Gray"]


def class_of(*names, header="score"):
    """Everyone judges the next three."""
    names = [*names, *OTHERS]
    return f"author,reviewer,{header}\n" + "".join(
        f'"{names[(place + step) % len(names)]}","{name}",{step}\n'
        for place, name in enumerate(names)
        for step in (1, 2, 3)
    )


def test_near_matches_are_asked_about_and_never_joined_unasked():
    asking = read(TYPED)
    assert (len(asking.authors), len(asking.questions)) == (8, 3)
    joined = answered(TYPED, asking.questions[0], "Join all")
    assert (len(joined.authors), len(joined.peer), joined.questions) == (5, 20, ())
    apart = answered(TYPED, asking.questions[2], "Someone else")
    assert (len(apart.authors), len(apart.questions)) == (8, 2)


@pytest.mark.parametrize(
    "typed",
    [
        "Zoe Mueller",
        "Zoe Muller",
        "Müller, Zoë",
        "Zoë M.",
        "Müller",
        "Zoë Müler",
        "ZoëMüller",
        "Zoë Ann Müller",
    ],
)
def test_the_ways_in_which_a_name_is_mistyped(typed):
    [question] = read(class_of("Zoë Müller").replace("Zoë Müller", typed, 1)).questions
    assert question.choices[0].options == {"joined_names": {typed: "Zoë Müller"}}


@pytest.mark.parametrize(
    "names", [("Jon Lee", "Jan Lee"), ("Maria Silva", "Mario Silva"), ("Ann", "Ann Lee"), ("TeamA", "TeamB")]
)
def test_two_students_with_like_names_are_left_alone(names):
    assert read(class_of(names[0], "Hal Holt", "Ivy Ince", "Jo Judd", names[1])).questions == ()


def test_a_first_name_that_two_share_offers_both():
    content = class_of("Ada Ash", "Ada Lee") + "Ada,Cy Cole,2\n"
    [question] = read(content).questions
    assert [choice.label for choice in question.choices] == ["Ada Ash", "Ada Lee", "Someone else"]


def test_joining_as_a_correction_gives_what_joining_while_reading_does():
    content = TYPED + "3/4/2026 11:00:00,Di Dun,Di Dunn,5,5\n3/4/2026 11:00:00,instructor,Ada,4,4\n"
    joins = JOINS | {"Di Dun": "Di Dunn"}
    check_corrections(read(content), Corrections(joined_names=joins))
    later, at_once = (
        apply_corrections(read(content), Corrections(joined_names=joins)),
        read(content, joined_names=joins),
    )
    assert (scores(later), scores(later, "own")) == (scores(at_once), {("Di Dunn", "Di Dunn"): [5, 5]})
    assert (later.authors, later.reviewers, later.questions) == (at_once.authors, at_once.reviewers, ())
    assert later.reviews_assigned.tolist() == at_once.reviews_assigned.tolist()
    assert grades(later) == grades(at_once) == {"Ada Ash": 8}


def test_names_in_rankings_are_joined_too():
    clean = class_of("Ada Ash", header="rank")
    typed = read(clean.replace("Ada Ash", "Ada", 1).replace('"Ada Ash","Gus', '"Ada","Gus'))
    assert (
        ranks(apply_corrections(typed, Corrections(joined_names=JOINS))).keys() <= ranks(read(clean)).keys()
    )
    assert ("Ada Ash", "Gus Gray") in ranks(apply_corrections(typed, Corrections(joined_names=JOINS)))


def test_answering_one_question_leaves_the_others():
    left = apply_corrections(read(TYPED), Corrections(joined_names={"Ada": "Ada", "Ash, Ada": "Ada Ash"}))
    assert [question.text for question in left.questions] == ["Who is 'Bo Brich'?"]


def test_erasing_a_student_takes_them_out_of_the_questions():
    assert b"Birch" not in zlib.decompress(dump_review_set(without_student(read(TYPED), "Bo Birch")))
