import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.api.lti import Learner
from schemas.review_set import Person
from service.lti.matching import AMBIGUOUS, CONTRADICTED, NOT_FOUND, match

ANN = Learner("17", "Ann Lee", "ann@example.edu", "20260017", canvas_user_id="301")
BOB = Learner("u-bob", "Bob Ray", "bob@example.edu", "S-2")


@pytest.mark.parametrize(
    ("person", "learner"),
    [
        (Person("a", lms_user_id="17"), ANN),
        (Person("a", lms_user_id="301", email="ann@example.edu"), ANN),
        (Person("a", email=" Ann@Example.EDU"), ANN),
        (Person("ann@example.edu"), ANN),
        (Person("20260017"), ANN),
        (Person("u-bob"), BOB),
        (Person("S-2"), BOB),
    ],
)
def test_a_shared_identifier_matches(person, learner):
    matching = match([person], [ANN, BOB])
    assert (matching.pairs, matching.absent) == (((person, learner),), (BOB if learner is ANN else ANN,))


@pytest.mark.parametrize(
    ("person", "reason"),
    [
        (Person("Ann Lee", name="Ann Lee"), NOT_FOUND),
        (Person("17"), NOT_FOUND),
        (Person("301"), NOT_FOUND),
        (Person("a", lms_user_id="99", email="ann@example.edu"), NOT_FOUND),
        (Person("a", lms_user_id="17", email="someone@other.example"), CONTRADICTED),
        (Person("S-2", email="ann@example.edu"), AMBIGUOUS),
    ],
)
def test_anything_less_than_certain_does_not(person, reason):
    matching = match([person], [ANN, BOB])
    assert (matching.pairs, matching.unmatched) == ((), ((person, reason),))


def test_a_shared_email_address_matches_nobody():
    assert match([Person("ann@example.edu")], [ANN, Learner("18", email="ANN@example.edu")]).pairs == ()
    assert match([Person("ann@example.edu"), Person("a", email="ann@example.edu")], [ANN]).pairs == ()


def test_numbers_that_agree_by_chance_match_nobody():
    assert match([Person("20260017"), Person("555001"), Person("555002")], [ANN]).pairs == ()
    row_numbers = [str(number) for number in range(1, 9)]
    learners = [Learner(f"u{number}", student_number=number) for number in row_numbers]
    assert match([Person(number) for number in row_numbers], learners).pairs == ()


ids, emails = st.sampled_from("abcdef"), st.none() | st.sampled_from(["a@x", "b@x", "c@x"])


@given(
    st.lists(
        st.builds(Person, ids, email=emails, lms_user_id=st.none() | ids), unique_by=lambda each: each.id
    ),
    st.lists(
        st.builds(Learner, ids, email=emails, student_number=st.none() | ids),
        unique_by=lambda each: each.user_id,
    ),
)
def test_everyone_is_paired_once_or_listed_whatever_the_order(people, learners):
    matching = match(people, learners)
    assert sorted(person.id for person, _ in matching.pairs + matching.unmatched) == sorted(
        p.id for p in people
    )
    assert len([learner for _, learner in matching.pairs] + list(matching.absent)) == len(learners)
    assert set(match(people[::-1], learners[::-1]).pairs) == set(matching.pairs)
