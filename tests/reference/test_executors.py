import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from exactsig.cli import main
from exactsig.errors import Undecided, Unsupported
from exactsig.parallel import spread, using
from exactsig.reference import evaluate, executors, write_table

PROBLEM = {"kind": "kernel", "kernel": "logistic", "points": {"linspace": [-9, 9, 300]}}
TOML = 'kind = "kernel"\nkernel = "logistic"\npoints = {linspace = [-9, 9, 300]}'


@pytest.mark.parametrize("pool", [executors.processes, ThreadPoolExecutor])
def test_an_executor_changes_nothing(tmp_path, pool):
    with pool(2) as executor:
        for suffix in (".json", ".npz", ".csv"):
            write_table(PROBLEM, tmp_path / f"one{suffix}")
            write_table(PROBLEM, tmp_path / f"two{suffix}", executor=executor)
            assert (tmp_path / f"one{suffix}").read_bytes() == (tmp_path / f"two{suffix}").read_bytes()
        shared = evaluate(PROBLEM, executor=executor).results["phi"]
    assert [v.digits(50) for v in shared] == [v.digits(50) for v in evaluate(PROBLEM).results["phi"]]


def test_a_dead_process_gives_a_message():
    with pytest.raises(Undecided, match="worker process died"), executors.processes(2) as pool, using(pool):
        spread(lambda _: os._exit(1), range(4))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(Unsupported, match=r"exactsig\[dask\]"), executors.cluster("unused"):
        pass


@pytest.fixture
def local_cluster():
    import distributed
    import psutil

    # With no dashboard Dask still serves status routes, by default on a fixed port.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs=quiet,
    ) as cluster:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        listening = {
            c.laddr.ip for member in family for c in member.net_connections() if c.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}
        yield cluster


def test_a_dask_cluster_with_a_worker_lost(tmp_path, local_cluster):
    import distributed

    class LoseOneWorker(distributed.WorkerPlugin):
        """Ends the first worker that starts on its second batch."""

        batches = 0

        def transition(self, key, start, finish, **_):
            self.batches += finish == "executing"
            if self.batches == 2:
                try:
                    (tmp_path / "lost").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    (tmp_path / "p.toml").write_text(TOML)
    command = ["eval", str(tmp_path / "p.toml"), "-o"]
    address = ["--scheduler", local_cluster.scheduler_address]
    assert main([*command, str(tmp_path / "alone.json")]) == 0
    assert main([*command, str(tmp_path / "whole.json"), *address]) == 0
    with distributed.Client(local_cluster) as client:
        client.register_plugin(LoseOneWorker())
    assert main([*command, str(tmp_path / "short.json"), *address]) == 0
    assert (tmp_path / "lost").exists()
    assert len({(tmp_path / f"{name}.json").read_bytes() for name in ("alone", "whole", "short")}) == 1


def test_cancelled_work_gives_a_message(local_cluster):
    with (
        pytest.raises(Undecided, match="went away"),
        executors.cluster(local_cluster.scheduler_address) as pool,
    ):
        future = pool.submit(time.sleep, 1)
        future.cancel()
        future.result()
