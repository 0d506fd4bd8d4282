"""Beside other agents that rewrite the same classes."""

import pytest

from agent.support import assert_clean, calls, library, program
from harness import AGENT_JAR, Recording

MOCKITO = ("mockito-core", "byte-buddy", "byte-buddy-agent", "objenesis")
# It exports nothing and asks no cloud about the machine, so it opens no connection.
OPENTELEMETRY = {
    **{f"OTEL_{signal}_EXPORTER": "none" for signal in ("TRACES", "METRICS", "LOGS")},
    **{f"OTEL_RESOURCE_PROVIDERS_{cloud}_ENABLED": "false" for cloud in ("AWS", "AZURE", "GCP")},
    "OTEL_INSTRUMENTATION_METHODS_INCLUDE": "Neighbours$Model[forward]",
}


def neighbours(jvm, action, *jvm_args, **launch):
    jars = [library(name) for name in MOCKITO]
    classpath = [program("Neighbours.java", classpath=jars), *jars]
    launch = {"options": "gpu=off", "timeout": 600, **launch}
    return jvm.run("Neighbours", action, classpath=classpath, jvm_args=jvm_args, **launch)


def beside(jvm, action, others, gpuprof_first, **launch):
    out = jvm.folder / "out"
    ours = [f"{AGENT_JAR}=out={out},gpu=off"]
    agents = [*ours, *others] if gpuprof_first else [*others, *ours]
    flags = [f"-javaagent:{agent}" for agent in agents]
    return neighbours(jvm, action, *flags, agent=False, **launch), Recording(out)


def assert_each_call_once(recording):
    assert calls(recording) == {"Model.forward": 3}
    assert recording.report["marks"] == [{"name": "in forward", "count": 3}]


def test_retransforming_and_redefining_neither_doubles_nor_loses_regions(jvm):
    run = neighbours(jvm, "redefine", f"-javaagent:{library('byte-buddy-agent')}")
    assert run.stdout == "4\n"
    assert_each_call_once(run)
    assert_clean(run)


@pytest.mark.parametrize("gpuprof_first", [True, False])
def test_a_mockito_spy_has_one_region_for_each_call(jvm, gpuprof_first):
    run, recording = beside(jvm, "mockito", [library("mockito-core")], gpuprof_first)
    assert run.stdout == "13\n"
    assert_each_call_once(recording)


@pytest.mark.parametrize("gpuprof_first", [True, False])
def test_jacoco_sees_the_class_as_compiled(jvm, gpuprof_first):
    dumps = jvm.folder / "seen"
    jacoco = f"{library('org.jacoco.agent')}=output=none,classdumpdir={dumps}"
    run, recording = beside(jvm, "none", [jacoco], gpuprof_first)
    assert run.stdout == "4\n" and run.agent_lines == []
    assert_each_call_once(recording)
    [seen] = dumps.glob("Neighbours$Model.*.class")
    assert b"dev/gpuprof/hooks" not in seen.read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("gpuprof_first", [True, False])
def test_the_opentelemetry_agent_can_trace_the_same_method(jvm, gpuprof_first):
    others = [library("opentelemetry-javaagent")]
    run, recording = beside(jvm, "spans", others, gpuprof_first, env=OPENTELEMETRY)
    assert run.stdout == "Model.forward\n" * 3 + "4\n" and run.agent_lines == []
    assert_each_call_once(recording)
