"""Whatever the store does, the tasks succeed and the application ends."""

from pathlib import Path

import pytest

from harness import Recording
from harness.spark import (
    LOCAL,
    SPARK_3,
    SPARK_4,
    TWO_EXECUTORS,
    Application,
    FaultyStore,
    assert_has_each_once,
    merge,
)

pytestmark = pytest.mark.slow

JOB_OF_STAGE = {0: 0, 1: 1, 2: 1}
OFTEN = {"upload_period": "100ms"}


def assert_no_task_was_retried(application):
    assert [task["attempt"] for task in application.noted().values()] == [0] * 12


@pytest.mark.parametrize(
    ("fault", "cause"), [("fails", "the store is down"), ("hangs", "no answer within")]
)
def test_when_nothing_can_be_copied_the_recording_stays_and_is_named(jvm, fault, cause):
    keys = OFTEN | {"upload_wait": "4s"}
    store = FaultyStore(jvm, fault)
    application = Application(jvm, SPARK_4, LOCAL, "meet shuffle stop", keys, store.conf).wait()

    assert_no_task_was_retried(application)
    [warning] = [line for line in application.complaints() if "the recording stays in" in line]
    kept = Path(warning.partition("the recording stays in ")[2])
    assert cause in warning and application.local_folders == [kept]
    assert Recording(kept).region("forward")["calls"] == 12


def test_a_recording_that_ends_at_its_size_limit_stays_and_is_named(jvm):
    keys = OFTEN | {"disk": "1MB"}
    application = Application(jvm, SPARK_4, LOCAL, "flood stop", keys).wait()
    [warning] = [line for line in application.complaints() if "the recording stays in" in line]
    assert "spark.gpuprof.disk" in warning
    assert application.local_folders == [Path(warning.partition("the recording stays in ")[2])]


def test_a_store_that_comes_back_gets_everything_after_one_warning(jvm):
    store = FaultyStore(jvm, "fails")
    metrics = jvm.folder / "metrics"
    metrics.mkdir()
    conf = store.conf | {
        "spark.metrics.conf.*.sink.csv.class": "org.apache.spark.metrics.sink.CsvSink",
        "spark.metrics.conf.*.sink.csv.directory": metrics,
        "spark.metrics.conf.*.sink.csv.period": 1,
    }

    def failures():
        rows = [row for f in metrics.glob("*.uploadFailures.csv") for row in f.read_text().split()]
        return max((int(row.partition(",")[2] or 0) for row in rows[1:]), default=0)

    application = Application(jvm, SPARK_3, LOCAL, "meet await-go shuffle stop", OFTEN, conf)
    application.await_that(lambda: failures() > 6)
    store.set("works")
    application.go_on()
    application.wait()

    assert_no_task_was_retried(application)
    assert_has_each_once(application.merged, application.noted(), JOB_OF_STAGE)
    driver, executor = sorted(application.complaints(), reverse=True)
    assert "the driver can't write to" in driver and "can't copy its recording" in executor
    assert application.local_folders == []


def test_a_file_that_arrived_unconfirmed_is_not_written_again(jvm):
    store = FaultyStore(jvm, "lies")
    keys = {"upload_period": "1s"}
    application = Application(jvm, SPARK_4, LOCAL, "meet shuffle stop", keys, store.conf).wait()

    assert_has_each_once(application.merged, application.noted(), JOB_OF_STAGE)
    assert list(application.run.rglob("*.partial")) == []


def test_an_earlier_run_with_the_same_id_is_left_alone(jvm):
    (earlier := jvm.folder / "gpuprof/nightly").mkdir(parents=True)
    conf = {"spark.app.name": "nightly", "spark.master.useAppNameAsAppId.enabled": "true"}
    application = Application(jvm, SPARK_4, TWO_EXECUTORS, "meet stop", conf=conf).wait()

    assert list(earlier.iterdir()) == []
    assert_has_each_once(merge(earlier.with_name("nightly-2")), application.noted(), {0: 0})


def test_a_path_that_can_never_work_is_named(jvm):
    application = Application(jvm, SPARK_4, LOCAL, "meet shuffle stop", {"out": "none:///x"}).wait()

    assert_no_task_was_retried(application)
    last = application.log()[-1]
    assert last.startswith("WARN nothing was written to none:///x: ") and "No FileSystem" in last
    assert len(application.local_folders) == 1
