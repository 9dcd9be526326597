"""A Dask cluster, seen as an executor."""

import logging
import warnings
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any

from organizer.settings.schema import Cluster
from organizer.system.errors import UsageError, describe

log = logging.getLogger(__name__)

CONNECT_SECONDS = 5
MAX_BATCHES_IN_FLIGHT = 64


class Connection:
    def __init__(self, client: Any) -> None:
        self._client = client
        self.executor: Executor = client.get_executor(pure=False)
        self.room = min(2 * sum(client.nthreads().values()), MAX_BATCHES_IN_FLIGHT)
        """Batches in flight: for each worker thread, one at work and one on its way."""

    def is_connected(self) -> bool:
        return bool(self._client.status == "running")

    def close(self) -> None:
        with suppress(OSError, TimeoutError):
            self._client.close(timeout=2)


def connect(settings: Cluster) -> Connection | None:
    """None, with a line in the log, if the cluster cannot take work."""
    try:
        from distributed import Client, Security
    except ImportError:
        raise UsageError("`cluster.scheduler` needs Dask. Install organizer with its `cluster` extra.") from None

    for name in ("distributed", "distributed.client", "distributed.utils", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # We report a lost cluster ourselves, in one line.
    warnings.filterwarnings("ignore", "Sending large graph")  # The photos are the graph, and each goes once.
    security = None
    if tls := settings.tls:
        security = Security(
            tls_ca_file=tls.ca, tls_client_cert=tls.cert, tls_client_key=tls.key, require_encryption=True
        )
    try:
        connection = Connection(
            Client(settings.scheduler, timeout=CONNECT_SECONDS, security=security, set_as_default=False)
        )
    except (OSError, RuntimeError) as error:
        report_fallback(settings, describe(error))
        return None
    if connection.room:
        return connection
    report_fallback(settings, "it has no workers")
    connection.close()
    return None


def report_fallback(settings: Cluster, reason: str) -> None:
    log.warning("The scheduler at %s is not available (%s). Embedding locally.", settings.scheduler, reason)


def is_worker_death(error: BaseException) -> bool:
    """Dask reruns a dead worker's batch by itself, and gives up on one that kills several."""
    from distributed import KilledWorker

    return isinstance(error, KilledWorker)
