"""What a server tells Prometheus. docs/operating.md lists the series."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from patchwood.errors import UnavailableError
from patchwood.model.model import Prediction
from patchwood.service.serving import ServedModels
from patchwood.store.folder import Store
from patchwood.store.tables import JobRow, Status, now

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300)


class Metrics:
    def __init__(self, store: Store, models: ServedModels) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = own = CollectorRegistry()
        self.requests = Counter("patchwood_requests", "Requests", ["method", "route", "status"], registry=own)
        self.seconds = Histogram(
            "patchwood_request_seconds", "Time to answer", ["method", "route"], buckets=_SECONDS, registry=own
        )
        self.under_way = Gauge("patchwood_requests_under_way", "Requests being answered or waiting", registry=own)
        self._predictions = Counter("patchwood_predictions", "Pictures classified", ["model", "label"], registry=own)
        self._unknowns = Counter("patchwood_unknowns", "Pictures that resembled no class", ["model"], registry=own)
        Gauge("patchwood_loaded_models", "Models in memory", registry=own).set_function(lambda: models.count)
        Gauge("patchwood_loaded_model_bytes", "Their memory", registry=own).set_function(lambda: models.nbytes)
        own.register(_Jobs(store))
        ProcessCollector(registry=own)

    def count(self, model: str, predictions: Iterable[Prediction]) -> None:
        unknowns = self._unknowns.labels(model)
        for prediction in predictions:
            self._predictions.labels(model, prediction.label).inc()
            unknowns.inc(prediction.unknown)


class _Jobs(Collector):
    """Read from the catalogue at each scrape, so every server tells the same."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        by_status = None
        with suppress(UnavailableError), self._store.catalogue.read() as session:
            query = select(JobRow.status, func.count(), func.min(JobRow.created_at)).group_by(JobRow.status)
            by_status = {status: (count, oldest) for status, count, oldest in session.execute(query)}
        yield GaugeMetricFamily("patchwood_catalogue_up", "Whether the database answers", int(by_status is not None))
        if by_status is not None:
            jobs = GaugeMetricFamily("patchwood_jobs", "Jobs of all servers", labels=["status"])
            for status in get_args(Status):
                jobs.add_metric([status], by_status[status][0] if status in by_status else 0)
            yield jobs
            waited = (now() - by_status["queued"][1]).total_seconds() if "queued" in by_status else 0
            yield GaugeMetricFamily("patchwood_queue_seconds", "The age of the oldest queued job", waited)
