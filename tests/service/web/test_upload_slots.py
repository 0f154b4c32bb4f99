from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

from service.web import upload_slots
from service.web.upload_slots import LARGE_EXPORT_BYTES, MOST_LARGE_REQUESTS, upload_slot
from tests.service.tenants import class_csv


def take_in(export_bytes):
    with upload_slot(export_bytes):
        return True


def test_a_large_export_holds_up_large_ones_only(monkeypatch):
    monkeypatch.setattr(upload_slots, "PATIENCE_SECONDS", 600)
    with ThreadPoolExecutor() as pool:
        with upload_slot(LARGE_EXPORT_BYTES + 1):
            large = pool.submit(take_in, LARGE_EXPORT_BYTES + 1)
            assert take_in(1)
            assert not wait([large], timeout=0.1).done
        assert large.result()


def test_a_small_export_stops_waiting_for_one_that_is_stuck(monkeypatch):
    monkeypatch.setattr(upload_slots, "PATIENCE_SECONDS", 0.01)
    with upload_slot(1):
        assert take_in(1)


def test_large_exports_that_pile_up_are_refused_and_leave_room_for_others(tenant, other_tenant):
    large = class_csv().replace(b",peer,", b",peer" + b" " * (LARGE_EXPORT_BYTES // 90) + b",")

    def send():
        return tenant.call("POST", "/v1/checks", data=large).status_code

    with ThreadPoolExecutor(MOST_LARGE_REQUESTS + 1) as pool:
        with upload_slot(len(large)):
            sent = [pool.submit(send) for _ in range(MOST_LARGE_REQUESTS)]
            [refused] = wait(sent, timeout=120, return_when=FIRST_COMPLETED).done
            assert refused.result() == 429
            other_tenant.upload()
        assert [each.result() for each in sent].count(200) == MOST_LARGE_REQUESTS - 1
    assert send() == 200
