from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.worker.school import review_set
from worker.store import analyses, receipts, submissions
from worker.store.errors import ConflictError


def post(session, tenant_id, key, fingerprint):
    request = receipts.RequestKey(key, fingerprint)
    answer = receipts.first_answer(session, tenant_id, request)
    if answer is None:
        analysis = submissions.submit(session, tenant_id, submissions.pack(review_set()), source="api")
        answer = {"id": analysis.id}
        receipts.keep_answer(session, tenant_id, request, answer, [analysis])
    return answer


def test_twins_that_arrive_together_make_one_job_and_get_one_answer(school):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: school.write(post, school.id, "key", "body"), range(8)))
    (analysis,) = school.read(analyses.list_analyses, school.id)
    assert answers == [{"id": analysis.id}] * 8


def test_the_same_key_with_another_body_is_refused(school):
    school.write(post, school.id, "key", "body")
    with pytest.raises(ConflictError, match="different request"):
        school.write(post, school.id, "key", "another body")


def test_tenants_do_not_share_keys(school, other):
    assert school.write(post, school.id, "key", "body") != other.write(post, other.id, "key", "body")
