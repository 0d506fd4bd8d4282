"""Beside other agents that rewrite the same classes."""

import pytest

from agent.support import assert_clean, calls, library, program
from harness import AGENT_JAR, Recording

MOCKITO = ("mockito-core", "byte-buddy", "byte-buddy-agent", "objenesis")


def neighbours(jvm, action, *jvm_args, **launch):
    jars = [library(name) for name in MOCKITO]
    classpath = [program("Neighbours.java", classpath=jars), *jars]
    launch = {"options": "gpu=off", **launch}
    return jvm.run("Neighbours", action, classpath=classpath, jvm_args=jvm_args, **launch)


def assert_each_call_once(recording):
    assert calls(recording) == {"Model.forward": 3}
    assert recording.report["marks"] == [{"name": "in forward", "count": 3}]


def test_retransforming_and_redefining_neither_doubles_nor_loses_regions(jvm):
    run = neighbours(jvm, "redefine", f"-javaagent:{library('byte-buddy-agent')}")
    assert run.stdout == "4\n"
    assert_each_call_once(run)
    assert_clean(run)


def test_a_mockito_spy_has_one_region_for_each_call(jvm):
    run = neighbours(jvm, "mockito", f"-javaagent:{library('mockito-core')}")
    assert run.stdout == "13\n"
    assert_each_call_once(run)


@pytest.mark.parametrize("gpuprof_first", [True, False])
def test_jacoco_sees_the_class_as_compiled(jvm, gpuprof_first):
    out, dumps = jvm.folder / "out", jvm.folder / "seen"
    agents = [
        f"-javaagent:{library('org.jacoco.agent')}=output=none,classdumpdir={dumps}",
        f"-javaagent:{AGENT_JAR}=out={out},gpu=off",
    ]
    run = neighbours(jvm, "none", *(agents[::-1] if gpuprof_first else agents), agent=False)
    assert run.stdout == "4\n" and run.agent_lines == []
    assert_each_call_once(Recording(out))
    [seen] = dumps.glob("Neighbours$Model.*.class")
    assert b"dev/gpuprof/hooks" not in seen.read_bytes()


@pytest.mark.slow
def test_the_opentelemetry_agent_can_trace_the_same_method(jvm):
    settings = {
        "OTEL_TRACES_EXPORTER": "console",
        "OTEL_METRICS_EXPORTER": "none",
        "OTEL_LOGS_EXPORTER": "none",
        "OTEL_INSTRUMENTATION_METHODS_INCLUDE": "Neighbours$Model[forward]",
    }
    run = neighbours(jvm, "none", f"-javaagent:{library('opentelemetry-javaagent')}", env=settings)
    assert run.stderr.count("'Model.forward'") == 3
    assert_each_call_once(run)
