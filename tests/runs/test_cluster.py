"""A real Dask scheduler and two workers on loopback, each with a folder and a cache of its own."""

import json
import logging
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import distributed
import pytest

import nonsep

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:

        def start(*arguments):
            home = tmp_path_factory.mktemp("node")
            own = dict.fromkeys(["HOME", "TMPDIR", "NONSEP_CACHE"], str(home))
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=os.environ | own))
            stack.callback(process.kill)
            return process

        file = tmp_path_factory.mktemp("address") / "scheduler.json"
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, workers=workers, client=client)


def test_chains_and_bootstraps(cluster, legislature, assert_same_results):
    panel, options = legislature(labels=(1, 2)), {"dims": 1}
    with distributed.get_task_stream(cluster.client) as stream:
        far = nonsep.fit(panel, cluster=cluster.address, **options)
    assert len({task["worker"] for task in stream.data}) == 2
    assert_same_results(far, nonsep.fit(panel, **options))
    options = {"model": "dynamic,dwnominate", "dims": 1, "bootstrap": 4}
    assert_same_results(
        *(nonsep.fit(panel, cluster=at, **options) for at in (cluster.address, None))
    )


def test_replicates_and_sensitivity_fits(cluster, legislature):
    size = {"members": 30, "roll_calls": 60}
    assert nonsep.montecarlo(2, cluster=cluster.address, **size).equals(
        nonsep.montecarlo(2, **size)
    )
    far, near = (
        nonsep.sensitivity(nonsep.fit(legislature(), dims=1), cluster=at)
        for at in (cluster.address, None)
    )
    assert far.equals(near)


def test_a_worker_is_killed_midway(cluster, legislature, chained, assert_same_results, caplog):
    def kill(record):
        if "converged after" in record.getMessage():
            cluster.workers[0].kill()
        return True

    caplog.set_level(logging.INFO, "nonsep")
    caplog.handler.addFilter(kill)
    try:
        run = nonsep.fit(legislature(labels=(1, 2, 3)), cluster=cluster.address)
    finally:
        caplog.handler.removeFilter(kill)
    assert cluster.workers[0].poll() is not None
    assert_same_results(run, chained)


def test_mistakes(cluster, legislature):
    with pytest.raises(nonsep.NonsepError, match="Leave out --jobs"):
        nonsep.fit(legislature(), cluster=cluster.address, jobs=2)
    with pytest.raises(nonsep.NonsepError, match="No Dask scheduler answers"):
        nonsep.fit(legislature(), cluster=cluster.address.replace("tcp", "pigeon"))
