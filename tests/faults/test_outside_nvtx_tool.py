"""Regions going out as NVTX ranges, to an injection library built on NVIDIA's headers."""

from collections import Counter, defaultdict

import pytest

from harness.paths import NATIVE
from harness.programs import Target, alternating, fake, launched


class Listener:
    def __init__(self, folder):
        self.log = folder / "nvtx.log"
        self.env = {"NVTX_INJECTION64_PATH": NATIVE / "libnvtx_listener.so", "NVTX_LOG": self.log}

    def replay(self):
        """The names pushed, and each mark with the ranges open around it. Checks the balance."""
        stacks, pushed, marks = defaultdict(list), Counter(), []
        for line in self.log.read_text(encoding="utf-8").splitlines():
            thread, verb, name = line.split(" ", 2)
            if verb == "push":
                stacks[thread].append(name)
                pushed[name] += 1
            elif verb == "pop":
                assert stacks[thread], "a pop without a push"
                stacks[thread].pop()
            else:
                marks.append((name, "/".join(stacks[thread]) or "none"))
        assert [stack for stack in stacks.values() if stack] == []
        return pushed, marks


@pytest.fixture
def listener(tmp_path):
    return Listener(tmp_path)


@pytest.mark.parametrize(
    ("scenario", "marks"),
    [("nested", 2), ("exception", 3), ("crossing", 2), ("wrap", 3), ("virtual", 151)],
)
def test_ranges_are_balanced_named_and_open_where_their_regions_are(jvm, listener, scenario, marks):
    Target(None, 25).run(
        jvm,
        "OutgoingRanges",
        scenario,
        env=listener.env,
        jvm_args=["-Djdk.virtualThreadScheduler.parallelism=4"],
    )
    _, seen = listener.replay()
    assert len(seen) == marks
    assert [(expected, found) for expected, found in seen if expected != found] == []


def test_each_region_goes_out_once_and_is_recorded_once(jvm, listener):
    run = fake().run(jvm, "Launches", 5, env=listener.env)
    assert listener.replay()[0] == {"odd": 3, "even": 2}
    assert {name: row["calls"] for name, row in run.regions.items()} == {"odd": 3, "even": 2}
    assert launched(run) == alternating(5)


def test_ranges_go_out_while_nothing_is_being_recorded(jvm, listener):
    run = fake().run(jvm, "Launches", 5, env=listener.env, options="start=manual")
    assert listener.replay()[0] == {"odd": 3, "even": 2}
    assert run.regions == {}


def test_the_tool_still_gets_the_ranges_of_native_libraries(jvm, listener):
    fake().run(jvm, "NativeRanges", env=listener.env)
    lines = [line.split(" ", 1)[1] for line in listener.log.read_text().splitlines()]
    assert lines[:4] == ["push java", "push native", "pop ", "pop "]


def test_nvtx_off_leaves_native_ranges_out(jvm):
    run = fake().run(jvm, "NativeRanges", options="nvtx=off")
    assert sorted(run.regions) == ["java", "unbalanced"]
