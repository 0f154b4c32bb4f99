from concurrent.futures import ThreadPoolExecutor, wait

from service.web import turns
from service.web.turns import LARGE_EXPORT_BYTES, taking_turn


def take_in(export_bytes):
    with taking_turn(export_bytes):
        return True


def test_a_large_export_holds_up_large_ones_only(monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 600)
    with ThreadPoolExecutor() as pool:
        with taking_turn(LARGE_EXPORT_BYTES + 1):
            large = pool.submit(take_in, LARGE_EXPORT_BYTES + 1)
            assert take_in(1)
            assert not wait([large], timeout=0.1).done
        assert large.result()


def test_a_small_export_stops_waiting_for_one_that_is_stuck(monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 0.01)
    with taking_turn(1):
        assert take_in(1)
