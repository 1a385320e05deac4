"""Workers on a Ray cluster. Nodes need Kumihan installed, but no shared disk: inputs and pages are sent."""

import logging
import os
import sys
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from typing import Any

from ...errors import KumihanError, require_extra
from ..noise.library_loader import limit_opencv_threads
from .batches import Batch, BatchRequest, UnitGenerator, generate_batch
from .workers import tune_memory

_REQUESTS_PER_CORE = 3  # in flight
_MAX_RETRIES = 5  # for a batch whose node or process was lost; an exception is never retried
_NO_CORES_TIMEOUT = 300  # seconds to wait for a cluster that has no cores
_UV_HOOK = "RAY_ENABLE_UV_RUN_RUNTIME_ENV"


@contextmanager
def connect_cluster(address: str) -> Iterator[int]:
    """Yield the number of cores. An existing connection is used, and left open."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    _disable_uv_hook()
    with require_extra("ray"):
        import ray

    owns_connection = not ray.is_initialized()
    if owns_connection:
        try:
            with warnings.catch_warnings(action="ignore"):  # Ray Client warns of a timeout before it raises one
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
        except (OSError, RuntimeError, ValueError) as error:
            # A Ray Client server sends its whole traceback, which ends with the cause.
            cause = str(error).strip().splitlines()[-1] if "Traceback" in str(error) else error
            raise KumihanError(f"--ray {address}: cannot connect: {cause}") from error
    try:
        yield max(_count_cores(), 1)
    finally:
        if owns_connection:
            with warnings.catch_warnings(action="ignore"):  # it imports modules that raise `SyntaxWarning`
                ray.shutdown()


def _disable_uv_hook() -> None:
    """Under `uv run`, Ray would upload the working directory and run uv in every worker. A user's setting is kept."""
    if _UV_HOOK not in os.environ:
        os.environ[_UV_HOOK] = "0"
        if constants := sys.modules.get("ray._private.ray_constants"):  # Ray read the variable when it was imported
            setattr(constants, _UV_HOOK, False)


def _count_cores() -> int:
    import ray

    return int(ray.cluster_resources().get("CPU", 0))


def generate_on_cluster(
    generator: UnitGenerator, requests: Iterator[BatchRequest], max_pending: int | None
) -> Generator[Batch]:
    """Yield batches in completion order. Without `max_pending`, the number in flight scales with the cluster."""
    import ray

    from .serialisation import serialise_generator

    bundle = ray.put(serialise_generator(generator, ray.put))
    task: Any = ray.remote(num_cpus=1, max_retries=_MAX_RETRIES)(_run_task)
    bundle_id, driver_version, pending = bundle.hex(), version("kumihan"), []
    try:
        while True:
            _require_connection()
            capacity = (max_pending or max(_count_cores(), 1) * _REQUESTS_PER_CORE) - len(pending)
            for request in islice(requests, max(capacity, 0)):
                pending.append(task.remote(bundle_id, [bundle], driver_version, request))
            if not pending:
                return
            done, pending = ray.wait(pending, timeout=_NO_CORES_TIMEOUT)
            if not done and not _count_cores():
                raise KumihanError("the Ray cluster has no cores left; --resume continues the run")
            yield from ray.get(done)
    except ray.exceptions.RayTaskError as error:  # type: ignore[attr-defined]
        raise error.cause if isinstance(error.cause, KumihanError) else error from None
    except ray.exceptions.RayError as error:  # type: ignore[attr-defined]
        raise KumihanError(f"Ray lost a worker after all retries; --resume continues the run: {error}") from error
    except ConnectionError as error:
        raise KumihanError(f"lost the connection to the Ray cluster; --resume continues the run: {error}") from error
    finally:
        with suppress(ConnectionError):
            for reference in pending:
                _require_connection()
                ray.cancel(reference)


def _require_connection() -> None:
    """Once Ray Client is disconnected, the next call to Ray would start a new cluster on this machine."""
    import ray

    if not ray.is_initialized():
        raise ConnectionError("Ray Client is disconnected")


_generators: dict[str, UnitGenerator] = {}  # the one that this worker last used


def _run_task(bundle_id: str, bundle_refs: list[Any], driver_version: str, request: BatchRequest) -> Batch:
    """The reference is wrapped in a list, so that Ray does not fetch it for a worker that already has the generator."""
    import ray

    from .serialisation import deserialise_generator

    if bundle_id not in _generators:
        if (node_version := version("kumihan")) != driver_version:
            raise KumihanError(f"a node has Kumihan {node_version}; install the driver's {driver_version} on all nodes")
        _generators.clear()
        _generators[bundle_id] = deserialise_generator(ray.get(bundle_refs[0]), ray.get)
        tune_memory()
    with limit_opencv_threads():
        return generate_batch(_generators[bundle_id], request)
