"""Threads that are short-lived, native, renamed, older than the agent, or given a used id."""

import re
import shlex
import signal
from collections import Counter

import pytest

from harness import FakeCuda
from harness.attach import attaching, interrupt
from harness.control import eventually
from harness.processes import child_of, needs, threads
from harness.programs import Target, calls_by_correlation, fake

# In a pid namespace of its own, a program can choose its next thread's id.
OWN_IDS = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"]
WITH_REGIONS = ["platform", "virtual", "ATTACHED", "DETACHED_AS_IT_DIES"]
WITHOUT_REGIONS = ["UNATTACHED", "LAUNCHES_AS_IT_DIES"]
# Fewer than the ring has chunks, so that nothing is dropped however late the drain thread is.
WAVE = 1000


def origins(recording):
    """Each kernel's width, region and thread."""
    calls = calls_by_correlation(recording)
    found = Counter()
    for kernel in recording.slices("kernel"):
        args = kernel["args"]
        thread = recording.thread_name(calls[args["correlation"]])
        found[args["grid"][0], args.get("region"), thread] += 1
    return found


def chunks_in_use(child):
    with (child.out / "recording/ring").open("rb") as ring:
        chunks = int.from_bytes(ring.read(12)[8:], "little")
        ring.seek(4096)
        return sum(any(ring.read(64)) for _ in range(chunks))


def start_waves(jvm, kind, threads, **launch):
    target = Target(FakeCuda(), 25 if kind == "virtual" else 17)
    carriers = "-Djdk.virtualThreadScheduler.parallelism=2"
    flags = [carriers, "-Xss256k", *launch.pop("jvm_args", ())]
    return target.start(jvm, "ThreadLives", "waves", kind, threads, jvm_args=flags, **launch)


def run_waves(child, numbers):
    for number in numbers:
        child.send_line()
        child.await_line(f"wave {number}")
        # The main thread, two carriers and the recorder's own threads live on.
        eventually(lambda: chunks_in_use(child) < 10, "the return of dead threads' chunks")


def finish(child):
    child.process.stdin.close()
    return child.wait()


def weak_references(child):
    pattern = r"weak refs: (\d+)"
    before = len(re.findall(pattern, child.stdout))
    child.send_signal(signal.SIGQUIT)
    eventually(lambda: len(re.findall(pattern + "\n", child.stdout)) > before, "a thread dump")
    return int(re.findall(pattern, child.stdout)[-1])


def require_own_ids():
    probe = shlex.join([*OWN_IDS, "sh", "-c", "echo 99 >/proc/sys/kernel/ns_last_pid"])
    needs(probe, "needs a pid namespace in which ns_last_pid can be set")


@pytest.mark.parametrize("kind", WITH_REGIONS + WITHOUT_REGIONS)
def test_short_lived_threads_have_their_names_and_regions_and_leave_nothing_behind(jvm, kind):
    child = start_waves(jvm, kind, WAVE)
    run_waves(child, (1, 2, 3))
    eventually(lambda: weak_references(child) < WAVE / 10, "the release of dead threads")
    run = finish(child)
    names = [f"worker-{number}" for number in range(WAVE)]
    has_regions = kind in WITH_REGIONS
    assert origins(run) == {
        (width, name if has_regions else None, name): 3 for width, name in enumerate(names, 1)
    }
    gpu = run.report["gpu"]
    assert gpu["unattributed_ns"] == (0 if has_regions else gpu["gpu_ns"])
    assert run.region("starter")["kernels"] == 0
    assert run.lost == {} and run.agent_lines == []


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["virtual", "DETACHED_AS_IT_DIES"])
@pytest.mark.unsanitized
def test_memory_stays_flat_while_threads_come_and_go(jvm, kind):
    # No compiler, heap growth or arena for each thread, which would all hide a leak.
    steady = ["-Xint", "-Xms32m", "-Xmx32m", "-XX:+UseSerialGC", "-XX:+AlwaysPreTouch"]
    options = "export=off,summary=off,gpu=off"
    child = start_waves(
        jvm, kind, WAVE, options=options, jvm_args=steady, env={"MALLOC_ARENA_MAX": 1}
    )

    def after(numbers):
        run_waves(child, numbers)
        return int(threads(child.pid)[child.pid]["RssAnon"].split()[0]) * 1024

    warm, later = after(range(1, 5)), after(range(5, 15))
    print(f"{(later - warm) / (10 * WAVE):.1f} bytes a thread")
    assert later - warm < 150 * 10 * WAVE


def test_a_row_has_the_name_that_its_thread_had_at_its_first_region_or_else_at_its_end(jvm):
    run = fake().run(jvm, "ThreadLives", "renamed")
    assert origins(run) == {
        (1, "region", "before its first region"): 1,
        (2, None, "with no region at all"): 1,
        (3, "region", "at its first region"): 2,
        (4, "region", "between captures"): 2,
    }


def test_threads_that_get_the_same_id_keep_their_own_rows_and_regions(jvm):
    require_own_ids()
    run = fake().run(jvm, "ThreadLives", "reused", launcher=OWN_IDS)
    assert origins(run) == {
        (1, "left open", "first"): 1,
        (2, "its own", "second"): 1,
        (3, None, "third"): 1,
        (4, None, "fourth"): 1,
    }
    starts = [event for event in run.events if event.get("cat") == "ac2g" and event["ph"] == "s"]
    assert sorted(map(run.thread_name, starts)) == ["first", "fourth", "second", "third"]


@pytest.mark.parametrize("sampling", ["on", "off"])
def test_threads_from_before_an_attach_have_their_names_and_pass_them_to_no_other(jvm, sampling):
    require_own_ids()
    child = fake().start(jvm, "ThreadLives", "older", agent=False, launcher=OWN_IDS)
    child.await_line("waiting")
    out = jvm.folder / "capture"
    with attaching(child_of(child.pid), out, options=f"jvm={sampling}") as command:
        child.send_line()
        child.await_line("launched")
        capture = interrupt(command, out)
    child.send_line()
    child.wait()
    assert origins(capture) == {
        (1, None, "a thread that is older than the agent"): 1,
        (2, "region", "main"): 1,
        (3, None, "native"): 1,
    }
