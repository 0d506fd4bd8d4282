"""Every kind of name has a cap, one warning and a count, and memory stays flat past the cap."""

import pytest

from harness.flood import Flood
from harness.generated import cost_of
from harness.growth import STEADY_JVM
from harness.processes import threads
from harness.programs import fake

# Large enough that no record is dropped, however late the drain thread is.
OPTIONS = "gpu=off,jvm=off,export=off,buffer=128MB"
MOST_NAMES = 65_536
MOST_NAME_BYTES = 16 << 20
LONGEST = 1024
MEGABYTE = 1_000_000


def warnings(run):
    return [line for line in run.agent_lines if "the recording is in" not in line]


def private_bytes(pid):
    """Without the mapped buffer."""
    return int(threads(pid)[pid]["RssAnon"].removesuffix("kB")) * 1024


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_million_names_take_no_more_memory_than_the_cap_does(jvm, monkeypatch):
    program = Flood(jvm, options=OPTIONS, jvm_args=STEADY_JVM)
    kinds = ("regions", "marks", "counters", "spans", "nvtx")
    monkeypatch.setenv("MIMALLOC_PURGE_DELAY", "0")
    in_jvm, in_reader = [], []
    for count in (MOST_NAMES + 1, 200_000):
        for kind in kinds:
            program.make(kind, count)
        in_jvm.append(private_bytes(program.child.pid))
        in_reader.append(cost_of("report", program.child.out).peak_bytes)
    run = program.finish()
    print(f"bytes in the JVM: {in_jvm}, and in the reader: {in_reader}")

    # A million more names would take over 50 MB in each.
    assert in_jvm[1] - in_jvm[0] < 20 * MEGABYTE
    assert in_reader[1] - in_reader[0] < 30 * MEGABYTE
    assert run.lost == {"names_refused": len(kinds) * (MOST_NAMES + 200_001) - 2 * MOST_NAMES}
    java, nvtx = warnings(run)
    assert "Java names is full" in java and "NVTX names is full" in nvtx


def test_long_names_fill_the_table_by_their_size(jvm):
    program = Flood(jvm, options=OPTIONS)
    program.make("marks", 17_000, length=LONGEST)
    run = program.finish()
    assert run.losses == {
        "names_cut": 17_000,
        "names_refused": 17_000 - MOST_NAME_BYTES // LONGEST,
    }
    assert len(warnings(run)) == 2


@pytest.mark.parametrize("kind", ["regions", "marks", "counters", "spans", "arguments"])
def test_a_name_of_a_megabyte_is_cut_and_counted_with_one_warning(jvm, kind):
    program = Flood(jvm, options="gpu=off,jvm=off,export=off")
    program.make(kind, 3, length=MEGABYTE)
    run = program.finish()
    assert run.losses == {"names_cut": 3}
    [warning] = warnings(run)
    assert "names_cut" in warning
    for number in (1, 2, 3):
        assert repr(f"{kind}-{number}".ljust(LONGEST, "x")) in str(run.events)


def test_nesting_past_the_limit_gets_one_warning(jvm):
    program = Flood(jvm, options="gpu=off,jvm=off,export=off")
    program.make("nested", 100_000)
    run = program.finish()
    assert run.lost == {"too_deep": 100_000 - 1024}
    [warning] = warnings(run)
    assert "1,024" in warning and "too_deep" in warning


@pytest.mark.slow
def test_kernels_past_the_cap_share_a_name_and_leave_regions_theirs(jvm):
    program = Flood(jvm, fake(), options="jvm=off,export=off")
    program.make("kernels", MOST_NAMES + 1000)
    program.make("regions")
    run = program.finish()
    unnamed = {row["name"]: row["count"] for row in run.report["kernels"]}["(name not recorded)"]
    # The driver's calls have their names in the same table.
    assert 1000 <= unnamed < 1010
    assert run.lost == {"names_refused": unnamed}
    assert (run.report["gpu"]["kernels"], len(run.regions)) == (MOST_NAMES + 1000, 1)
    [warning] = warnings(run)
    assert "kernel names is full" in warning


def test_a_kernel_keeps_more_of_its_name(jvm):
    program = Flood(jvm, fake(), options="export=off")
    program.make("kernels", 2, length=MEGABYTE)
    run = program.finish()
    assert [len(row["name"]) for row in run.report["kernels"]] == [32 * 1024] * 2
    assert (run.losses, len(warnings(run))) == ({"names_cut": 2}, 1)


@pytest.mark.slow
@pytest.mark.unsanitized
def test_the_names_of_threads_that_have_ended_take_no_memory_in_the_jvm(jvm):
    program = Flood(jvm, options=OPTIONS, jvm_args=STEADY_JVM)
    sizes = []
    for count in (2000, 10_000):
        program.make("threads", count, length=LONGEST - 20)
        sizes.append(private_bytes(program.child.pid))
    # Keeping them would take 10 MB.
    assert sizes[1] - sizes[0] < 6 * MEGABYTE
    assert program.finish().losses == {}
