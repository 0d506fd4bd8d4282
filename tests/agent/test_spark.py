"""Every method of Spark is rewritten, and a local job runs as it does without the agent."""

import pytest

from agent.corpus import Corpus, assert_same_but_for_regions, every_method_of
from harness import ROOT

pytestmark = pytest.mark.large_jars

PACKAGES = (
    "org.apache.spark.*",
    "org.sparkproject.*",
    "com.google.thirdparty.*",
    "*.SparkFilterApi",
)
SPARK = f"include={every_method_of(*PACKAGES)}"
CALLED = {"DAGScheduler.submitJob", "TaskRunner.run", "WholeStageCodegenExec.doExecute"}
OPENED = ("java.lang.invoke", "java.nio", "java.net", "sun.nio.ch", "sun.util.calendar")


@pytest.fixture(scope="module")
def spark(module_jvm):
    jars = sorted((ROOT / "build/spark").glob("*.jar"))
    assert jars, "Spark's jars are missing: run `make test-large-jars`"
    own = [jar for jar in jars if jar.name.startswith("spark-")]
    # With this file, the JVM asks no name server.
    hosts = module_jvm.folder / "hosts"
    hosts.write_text("127.0.0.1 localhost\n")
    flags = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED]
    return Corpus(
        module_jvm,
        "SparkJob",
        own,
        dependencies=[jar for jar in jars if jar not in own],
        jvm_args=[*flags, f"-Djdk.net.hosts.file={hosts}"],
        env={"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"},
    )


@pytest.fixture(scope="module")
def plain(spark):
    outcome = spark.plain()
    assert "{brown=1, dog=1, fox=1, jumps=1, lazy=1, over=1, quick=1, the=2}" in outcome.printed
    assert "166833" in outcome.printed and "NumberFormatException" in outcome.printed
    return outcome


@pytest.mark.parametrize("way", [Corpus.with_agent, Corpus.attached])
def test_spark_verifies_and_runs_a_job(spark, plain, way):
    outcome = way(spark, SPARK)
    print(outcome.recording.report["notices"], outcome.recording.losses)
    assert_same_but_for_regions(outcome, plain)
    assert outcome.methods["unexplained"] == []
    assert len(outcome.methods["region"]) > 100_000
    assert set(outcome.recording.regions) >= CALLED
