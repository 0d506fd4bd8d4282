"""The program Pauses times its own collections and thread dumps. It needs no GPU."""

import itertools
import subprocess

import pytest

from harness import jdk_home
from harness.programs import Target, end

COLLECTORS = ("G1", "Parallel", "Serial", "Z", "Shenandoah")


def pauses(run, kind):
    return [pause for pause in run.slices("jvm_pause") if pause["args"]["kind"] == kind]


def spans(run, name):
    times = [(span["ts"], end(span)) for span in run.slices("user_annotation", name)]
    assert len(times) == 3
    return times


def assert_each_collection_has_a_pause_inside_it(run):
    for start, stop in spans(run, "collect"):
        assert any(start <= pause["ts"] and end(pause) <= stop for pause in pauses(run, "GC"))


def source(run):
    [row] = [row for row in run.report["sources"] if row["name"] == "jvm"]
    return row


@pytest.mark.parametrize("collector", COLLECTORS)
@pytest.mark.parametrize(
    "jdk", [17, *(pytest.param(jdk, marks=pytest.mark.slow) for jdk in (11, 25))]
)
def test_pauses_have_their_operation_and_the_clock_of_nano_time(jvm, jdk, collector):
    flags = ["-XX:+UnlockExperimentalVMOptions", f"-XX:+Use{collector}GC", "-Xmx256m"]
    java = jdk_home(jdk) / "bin/java"
    tried = subprocess.run(
        [java, *flags, "-version"], env=jvm.environment(), capture_output=True, check=False
    )
    if tried.returncode:
        pytest.skip(f"JDK {jdk} does not start with the {collector} collector here")
    run = Target(None, jdk).run(jvm, "Pauses", options="gpu=off", jvm_args=flags)

    assert_each_collection_has_a_pause_inside_it(run)
    # The JVM may exit before it has logged the last.
    assert "GC" not in {pause["args"]["operation"] for pause in pauses(run, "GC")[:-1]}
    dumps = run.slices("jvm_pause", "Safepoint: ThreadDump")
    assert len(dumps) == 3
    assert all(
        start <= end(dump) for dump, (start, _) in zip(dumps, spans(run, "dump"), strict=True)
    )
    everything = run.slices("jvm_pause")
    assert all(end(one) <= later["ts"] + 0.002 for one, later in itertools.pairwise(everything))
    if collector in ("Z", "Shenandoah"):
        assert len(pauses(run, "GC")) >= 6, "a concurrent cycle is several pauses, not one"
    assert ("UseCountedLoopSafepoints" in source(run)["detail"]) == (collector in COLLECTORS[1:3])
    assert run.losses == {} and run.agent_lines == [] and run.stdout == ""


@pytest.mark.slow
def test_the_smallest_runtime_still_has_its_collections(jvm, tmp_path):
    runtime = tmp_path / "runtime"
    modules = ["--add-modules", "java.base,java.instrument"]
    subprocess.run([jdk_home(17) / "bin/jlink", *modules, "--output", runtime], check=True)
    in_place_of_java = ["sh", "-c", 'shift; exec "$0" "$@"', runtime / "bin/java"]
    run = Target(None).run(jvm, "Pauses", options="gpu=off", launcher=in_place_of_java)
    assert_each_collection_has_a_pause_inside_it(run)
    assert {pause["name"] for pause in run.slices("jvm_pause")} == {"GC"}
    assert source(run)["on"] and "jdk.management" in source(run)["detail"]


def test_jvm_off_records_no_pause(jvm):
    run = Target(None).run(jvm, "Pauses", options="gpu=off,jvm=off")
    assert run.slices("jvm_pause") == []
    assert source(run) == {"name": "jvm", "on": False, "detail": "jvm=off is set"}
