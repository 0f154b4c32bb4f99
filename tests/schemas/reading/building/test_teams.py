from tests.schemas.reading_steps import CLASS, case, findings, grades, read

ROSTER = case("teams/roster")


def test_a_row_for_a_teams_id_is_the_teams_mark():
    review_set = read(case("teams/with-team-marks"), roster=ROSTER, instructor_scale="0:100")
    assert (len(review_set.authors), review_set.teams["t0m3"], grades(review_set)) == (32, "T0", {})
    assert (len(review_set.team_marks), review_set.team_marks["T0"]) == (8, 85)


def test_a_member_who_took_no_part_is_still_in_the_team():
    assert read(case("teams/within"), roster=ROSTER + "silent,T0\n").teams["silent"] == "T0"


def test_closed_groups_are_teams_whose_ids_outlive_a_longer_export():
    content = case("teams/rotating-low-mark")
    whole = read(content).teams
    part = read("\n".join(line for line in content.splitlines() if not line.startswith("g0"))).teams
    assert (len(set(whole.values())), len(part), part.items() <= whole.items()) == (6, 25, True)
    assert read(CLASS).teams == {}


def test_marks_for_teams_that_no_roster_names_are_pointed_out():
    assert len(findings(read(case("teams/with-team-marks")))["unknown_teams"].students) == 8
