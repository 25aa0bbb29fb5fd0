"""Work sent to a cluster gives the results of a local run."""

import logging

import distributed
import polars as pl
import pytest

import nonsep
from nonsep.data.chambers import chambers_apart
from nonsep.studies.congress import two_chambers

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize("model", ["constant", "issues"])
def test_chambers_and_issues(cluster, assert_same_results, model):
    panel, options = two_chambers(0, bridges=10), {"model": model, "spectrum": False}
    if model == "issues":
        codes = pl.DataFrame({"roll_call_id": [f"House {n}" for n in range(1, 40)], "topic": "x"})
        panel, _ = chambers_apart(nonsep.annotate(panel, codes)[1])
        options |= {"issue": "topic", "dims": 1}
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
