"""Spark releases idle executors. With -Xrs they die at SIGTERM with no last copy, as under YARN."""

from pathlib import Path

import pytest

from harness import gpuprof
from harness.spark import SPARK_4, TWO_EXECUTORS, Application, assert_has_each_once

pytestmark = pytest.mark.slow

RELEASING = {
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.initialExecutors": 2,
    "spark.dynamicAllocation.executorIdleTimeout": "12s",
    "spark.standalone.executorRemoveDelayOnDisconnection": "10ms",
}


def test_a_released_executor_has_all_its_tasks_and_counts_as_finished(jvm, cuda):
    steps, keys = "meet await-go pause stop", {"upload_period": "1h"}
    application = Application(jvm, SPARK_4, TWO_EXECUTORS, steps, keys, RELEASING, "-Xrs", cuda)

    def both_have_gone():
        pids = [task["pid"] for task in application.noted().values()]
        return len(pids) == 2 and not any(Path(f"/proc/{pid}").exists() for pid in pids)

    application.await_that(both_have_gone)
    application.go_on()
    merged = application.wait().merged

    assert_has_each_once(merged, application.noted(), {0: 0})
    assert {process["state"] for process in merged.report["processes"]} == {"finished"}
    assert "missing" not in merged.report["verdict"] and merged.lost == {}
    assert any("before Spark released" in notice for notice in merged.report["notices"])
    gpuprof("check", merged.out, "--launches=forward=5")
    assert application.complaints() == []
