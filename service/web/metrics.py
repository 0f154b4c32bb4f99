"""Prometheus metrics. No label names a tenant, a course or a person."""

import os
from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from worker.process.connections import readiness
from worker.store.database import Store
from worker.store.health import figures

REQUEST_SECONDS = Histogram(
    "peerlens_http_request_seconds",
    "The time taken to answer a request.",
    ["method", "route", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=None,
)


class StoreCollector(Collector):
    """Read from the database at each scrape, so every web process on every host gives the same figures."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        parts = readiness(self._store)
        yield _by_label("up", "Whether each part of the service works.", "part", parts)
        if not parts["database"]:
            return
        with self._store.reading() as session:
            now = figures(session)
        yield _by_label("analyses", "Stored analyses.", "status", now.analyses)
        yield _by_label("callbacks", "Stored callbacks.", "status", now.callbacks)
        yield _by_label("workers", "Live workers.", "queue", now.workers)
        for name, meaning, seconds in (
            ("oldest_queued", "How long the oldest queued analysis has waited.", now.oldest_queued_seconds),
            ("recent_wait", "The mean wait of the last ten minutes' reports.", now.recent_wait_seconds),
            ("recent_run", "The mean run time of the last ten minutes' reports.", now.recent_run_seconds),
        ):
            yield GaugeMetricFamily(f"peerlens_{name}_seconds", meaning, seconds)


def _by_label(name: str, meaning: str, label: str, values: Mapping[str, float]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"peerlens_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def exposition(store: Store) -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REQUEST_SECONDS)
    registry.register(StoreCollector(store))
    return generate_latest(registry)
