"""include= and exclude=."""

import pytest

from agent.support import JDKS, assert_clean, calls, program

EVERYTHING = {"Engine.main", "Engine.conv1d", "Engine.conv2d", "Pool.take", "annotated"}


def engine(jvm, options, **launch):
    classes = program("library")
    return jvm.run("com.vendor.Engine", classpath=classes, options=f"gpu=off,{options}", **launch)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("include=com.vendor.Engine", EVERYTHING - {"Pool.take"}),
        ("include=*.Engine#conv?d", {"Engine.conv1d", "Engine.conv2d", "annotated"}),
        (
            "include=com.vendor.Engine.Pool;*#<init>",
            {"Pool.take", "Pool.<init>", "Engine.<init>", "annotated"},
        ),
        ("include=com.*,include=*#conv2d,exclude=*#conv1d", EVERYTHING - {"Engine.conv1d"}),
        ("include=com.*,exclude=com.vendor.Engine", {"Pool.take"}),
        ("exclude=*#annotated", set()),
    ],
)
def test_patterns_choose_the_regions(jvm, options, expected):
    run = engine(jvm, options)
    assert calls(run) == dict.fromkeys(expected, 1)
    assert_clean(run)


@pytest.mark.parametrize("jdk", JDKS)
def test_including_everything_spares_the_jdk_and_gpuprof_itself(jvm, jdk):
    run = engine(jvm, "include=*", jdk=jdk)
    assert calls(run) == dict.fromkeys(EVERYTHING, 1)
    assert_clean(run)


def test_excluding_everything_leaves_the_api_working(jvm):
    run = engine(jvm, "exclude=*")
    assert run.report["marks"] == [{"name": "through the API", "count": 1}]


def test_an_include_that_matched_nothing_gets_a_notice(jvm):
    run = engine(jvm, "include=Engine;com.vendor.Engine#conv3d;*#conv1d")
    no_class, no_method = run.agent_lines
    assert "include=Engine matched no class" in no_class
    assert "include=com.vendor.Engine#conv3d matched a class, but no method" in no_method
    assert no_class.removeprefix("gpuprof: ") in run.report["notices"]
