from benchmarks.rubric_findings import PLANTED, faulty_class, named_criteria, sound_class


def test_the_rating_model_finds_planted_faults(sampler):
    found = named_criteria(faulty_class(seed=0, students=200), sampler)
    assert all(criteria <= found[code] for code, criteria in PLANTED.items())
    assert found["redundant_criteria"] == PLANTED["redundant_criteria"]


def test_the_rating_model_finds_none_in_a_sound_class(sampler):
    assert named_criteria(sound_class(seed=0), sampler).keys().isdisjoint(PLANTED)
