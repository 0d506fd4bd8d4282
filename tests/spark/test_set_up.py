"""Picks, options, the ways in which the agent gets into an executor, and local mode."""

import pytest

from harness import AGENT_JAR, Recording
from harness.spark import (
    LOCAL,
    SPARK_3,
    SPARK_3_SCALA_213,
    SPARK_4,
    TWO_EXECUTORS,
    Application,
    FaultyStore,
    assert_has_each_once,
    merge,
)

pytestmark = pytest.mark.slow

JOB_OF_STAGE = {0: 0, 1: 1, 2: 1, 3: 2}


def test_only_the_picked_executors_jobs_and_stages_are_recorded(jvm):
    keys = {"executors": "1-3", "jobs": "0,2-", "stages": "0-1,4"}
    steps = "meet pause shuffle meet meet stop"
    application = Application(jvm, SPARK_4, TWO_EXECUTORS, steps, keys).wait()

    assert {path.name for path in application.run.iterdir()} == {"driver", "executor-1"}
    noted = application.noted().items()
    picked = {id: t for id, t in noted if t["executor"] == "1" and t["stage"] in (0, 4)}
    assert_has_each_once(application.merged, picked, {0: 0, 4: 3})
    report = application.merged.report
    assert [task["stage"] for task in report["tasks"]] == [0, 0, 4, 4]
    assert report["processes"][0]["kernels"] == sum(task["kernels"] for task in picked.values())
    assert report["missing"] == [] and application.complaints() == []


def test_a_task_that_runs_beside_a_picked_one_is_a_region_too(jvm):
    steps = "meet hold shuffle release stop"
    application = Application(jvm, SPARK_3, LOCAL, steps, {"jobs": 1}).wait()

    later = {id: task for id, task in application.noted().items() if task["stage"] > 0}
    assert_has_each_once(application.merged, later, {1: 1, 2: 2, 3: 2})


def test_an_agent_from_the_command_line_is_used_and_a_slow_last_copy_arrives(jvm):
    application = Application(
        jvm,
        SPARK_3,
        TWO_EXECUTORS,
        "meet shuffle stop",
        keys={"stacks": "java", "jobs": "1"},
        conf=FaultyStore(jvm, "dawdles").conf,
        java_options=f"-javaagent:{AGENT_JAR}=export=off",
    ).wait()

    picked = {id: task for id, task in application.noted().items() if task["stage"] > 0}
    assert_has_each_once(application.merged, picked, JOB_OF_STAGE)
    [warning] = application.complaints("0")
    assert warning.endswith("these have no effect: spark.gpuprof.stacks")
    name = application.run.name
    assert application.log()[-1].endswith(f"/{name} . && gpuprof merge {name} -o merged")


def test_a_refused_attach_gives_one_warning_with_the_fallback(jvm):
    flag = "-XX:-EnableDynamicAgentLoading"
    application = Application(jvm, SPARK_4, TWO_EXECUTORS, "meet stop", java_options=flag).wait()

    [warning] = application.complaints("0")
    assert "refuses dynamic agents" in warning
    assert "spark.executor.extraJavaOptions=-javaagent:" in warning
    repeated, last = application.complaints()
    assert "refuses dynamic agents" in repeated and last == "WARN no executor was profiled"
    assert application.local_folders == []


@pytest.mark.parametrize(
    ("key", "value", "told"),
    [
        ("stage", "1", "unknown key spark.gpuprof.stage; the nearest is spark.gpuprof.stages"),
        ("inclde", "a.*", "the nearest is spark.gpuprof.include"),
        ("buffer", "1,5GB", 'buffer can\'t be "1,5GB"'),
    ],
)
def test_a_mistyped_option_gives_one_error_and_the_application_runs(jvm, key, value, told):
    application = Application(jvm, SPARK_4, LOCAL, "meet stop", {key: value}).wait()

    [error] = application.log()
    assert error.startswith("ERROR this application is not profiled: ") and told in error
    assert len(application.noted()) == 2 and application.runs == application.local_folders == []


def test_local_mode_takes_options_and_needs_no_stop(jvm):
    keys = {"include": "programs.SparkWork#launch", "local_dir": jvm.tmp / "a,b %p"}
    application = Application(jvm, SPARK_3_SCALA_213, LOCAL, "meet shuffle", keys).wait()

    noted = application.noted()
    assert_has_each_once(application.merged, noted, JOB_OF_STAGE)
    launches = Recording(application.run / "executor-driver").region("SparkWork.launch")
    assert launches["calls"] == sum(task["kernels"] for task in noted.values())
    assert application.complaints() == [] and "gpuprof: " not in application.child.stderr
    assert list(keys["local_dir"].iterdir()) == []


def test_a_second_application_in_one_jvm_gets_a_run_of_its_own(jvm):
    application = Application(jvm, SPARK_4, LOCAL, "meet meet stop start shuffle stop").wait()

    first, second = application.runs
    assert_has_each_once(merge(first), application.noted(first.name), {0: 0, 1: 1})
    assert_has_each_once(merge(second), application.noted(second.name), {0: 0, 1: 0})
    assert application.complaints() == application.local_folders == []
