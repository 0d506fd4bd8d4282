"""Two executor JVMs on each release of Spark, with nothing set up but the jar and spark.plugins."""

import csv
import json
import os
import signal
import stat
import time

import pytest

from harness import Jvm, Recording, gpuprof
from harness.programs import end
from harness.spark import SPARK_3, SPARK_4, TWO_EXECUTORS, Application, assert_has_each_once

pytestmark = pytest.mark.slow

# Stage 4 is the shuffle of stage 1 again, which Spark skips.
JOB_OF_STAGE = {0: 0, 1: 1, 2: 1, 3: 2, 5: 3, 6: 4}
STRAGGLER = {"stage": 3, "partition": 5}


def submit(module_jvm, cuda, release, name, steps, keys):
    (folder := module_jvm.folder / f"{name}-{release}").mkdir()
    (folder / "metrics").mkdir()
    sink = "spark.metrics.conf.executor.sink.csv"
    conf = {
        f"{sink}.class": "org.apache.spark.metrics.sink.CsvSink",
        f"{sink}.directory": folder / "metrics",
        f"{sink}.period": 3600,
    }
    application = Application(Jvm(folder), release, TWO_EXECUTORS, steps, keys, conf, cuda=cuda)
    module_jvm.children.append(application.child)
    return application


def await_blocked_task(application):
    application.await_that((application.notes / "blocked").exists)
    return json.loads((application.notes / "blocked").read_text())


@pytest.fixture(scope="module", params=[SPARK_3, SPARK_4], ids=str)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def healthy(module_jvm, cuda, release):
    steps = "meet shuffle straggle reuse-and-fail pause stop"
    return submit(module_jvm, cuda, release, "healthy", steps, {}).wait()


@pytest.fixture(scope="module")
def killed(module_jvm, cuda, release):
    """The executor dies in a task that its copy already has a part of."""
    steps = "meet shuffle-and-block straggle reuse-and-fail meet stop"
    application = submit(module_jvm, cuda, release, "killed", steps, {"upload_period": "500ms"})
    victim = await_blocked_task(application)

    def has_copied_its_kernels():
        copy = application.run / f"executor-{victim['executor']}"
        noted = [t for t in application.noted().values() if t["executor"] == victim["executor"]]
        if gpuprof("report", copy, expect=None).returncode != 0:
            return False
        return len(Recording(copy).slices("kernel")) == sum(task["kernels"] for task in noted)

    application.await_that(has_copied_its_kernels)
    os.kill(victim["pid"], signal.SIGKILL)
    return application.wait(), victim


def assert_finds_the_straggler(report):
    [straggler] = [s for s in report["stragglers"] if STRAGGLER.items() <= s.items()]
    differences = {(row["kind"], row["name"]): row for row in straggler["differences"]}
    assert differences["region", "rescore"]["usual_count"] == 0
    spin = differences["kernel", "spin"]
    assert (spin["region"], spin["count"], spin["usual_count"]) == ("rescore", 60, 0)


def test_the_report_has_every_task_once(healthy):
    report = healthy.merged.report
    assert_has_each_once(healthy.merged, healthy.noted(), JOB_OF_STAGE)
    assert len(report["tasks"]) == 23 and report["missing"] == []
    [failed] = [task for task in report["tasks"] if task["outcome"] != "succeeded"]
    assert (failed["stage"], failed["partition"], failed["outcome"]) == (5, 1, "failed")


def test_the_planted_straggler_is_found_with_its_cause(healthy):
    assert_finds_the_straggler(healthy.merged.report)


def test_annotated_methods_nest_inside_their_task(healthy):
    regions = healthy.merged.slices("user_annotation")
    tasks = [region for region in regions if region["name"].startswith("Spark task: ")]
    assert sorted(task["args"]["task"] for task in tasks) == sorted(healthy.noted())
    assert [task["args"]["stage"] for task in tasks if task["args"].get("failed")] == [5]
    for task in tasks:
        inside = [
            region["name"]
            for region in regions
            if (region["pid"], region["tid"]) == (task["pid"], task["tid"])
            and task["ts"] < region["ts"] <= end(region) <= end(task)
        ]
        expected = ["score"] if task["args"]["stage"] == STRAGGLER["stage"] else ["forward"]
        assert inside == expected + ["rescore"] * (STRAGGLER.items() <= task["args"].items())
        assert " at SparkJobs.java:" in task["name"]


def test_each_executors_clock_is_measured(healthy):
    processes = healthy.merged.report["processes"]
    assert [process["executor"] for process in processes] == ["0", "1"]
    for process in processes:
        parts = sorted((healthy.run / process["folder"]).glob("recording/journal*"))
        lines = [line for part in parts for line in part.read_text().splitlines()]
        readings = [
            entry["clock"] for entry in (json.loads(line[9:]) for line in lines) if "clock" in entry
        ]
        # On one machine, every reading must allow the same offset.
        earliest = max(reading["reference_ns"] - reading["after"] for reading in readings)
        assert earliest <= min(reading["reference_ns"] - reading["before"] for reading in readings)
        assert abs(readings[0]["reference_ns"] - time.time_ns()) < 3600 * 10**9


def test_the_gpu_totals_reach_a_metrics_sink(healthy):
    def last(executor, gauge):
        pattern = f"metrics/*.{executor}.plugin.dev.gpuprof.spark.GpuProfPlugin.{gauge}.csv"
        [file] = healthy.folder.glob(pattern)
        return int(list(csv.DictReader(file.read_text().splitlines()))[-1]["value"])

    for process in healthy.merged.report["processes"]:
        executor = process["executor"]
        assert last(executor, "kernels") == process["kernels"] > 0
        assert last(executor, "gpuTime") == pytest.approx(process["gpu_ns"], rel=0.01)
        assert last(executor, "copiedBytes") == last(executor, "uploadFailures") == 0


def test_the_driver_ends_with_the_command_that_merges(healthy):
    assert healthy.log()[-1].endswith(f"run: gpuprof merge {healthy.run} -o merged")
    assert healthy.complaints() == healthy.complaints("0") == healthy.complaints("1") == []


def test_the_run_is_private_and_nothing_else_is_left(healthy):
    for path in [healthy.run, *healthy.run.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
        assert path.suffix not in (".crc", ".partial")
    assert healthy.local_folders == []


def test_a_killed_executors_recording_opens_and_it_is_named(killed):
    application, victim = killed
    report = application.merged.report
    assert Recording(application.run / f"executor-{victim['executor']}").region("forward")
    states = {process["executor"]: process["state"] for process in report["processes"]}
    assert states.pop(victim["executor"]) == "crashed"
    assert list(states.values()) == ["finished", "finished"]
    assert f"Ended early: executor {victim['executor']}." in report["verdict"]
    assert application.complaints() == []


def test_after_a_kill_every_task_is_there_once_and_the_lost_one_is_retried(killed):
    application, victim = killed
    noted = application.noted()
    assert_has_each_once(application.merged, noted, JOB_OF_STAGE, killed=victim["executor"])
    assert len(application.merged.report["tasks"]) == len(noted)
    place = (victim["stage"], victim["partition"])
    tasks = [t for t in application.merged.report["tasks"] if (t["stage"], t["partition"]) == place]
    assert [(task["attempt"], task["outcome"], task["recorded"]) for task in tasks] == [
        (0, "lost", "part"),
        (1, "succeeded", "whole"),
    ]


def test_after_a_kill_the_straggler_is_still_found(killed):
    assert_finds_the_straggler(killed[0].merged.report)


def test_an_executor_that_gets_sigterm_in_a_task_still_makes_its_last_copy(jvm, cuda):
    steps = "meet shuffle-and-block meet stop"
    application = Application(
        jvm, SPARK_4, TWO_EXECUTORS, steps, {"upload_period": "1h"}, cuda=cuda
    )
    victim = await_blocked_task(application)
    os.kill(victim["pid"], signal.SIGTERM)
    noted = application.wait().noted()

    jobs = {0: 0, 1: 1, 2: 1, 3: 2}
    assert_has_each_once(application.merged, noted, jobs, killed=victim["executor"])
    assert application.complaints() == application.local_folders == []
