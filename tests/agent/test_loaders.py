"""Named modules and class loaders of the program's own."""

import os

import pytest

from agent.support import JDKS, assert_clean, calls, program
from harness import ANNOTATIONS_JAR

PLUGIN_REGIONS = ("Plugin.run", "Job.perform", "from the API")
MODULE_REGIONS = {"Main.main": 1, "Job.perform": 1, "from the API": 1}


def module():
    return program("modules/app", javac_args=["--module-path", str(ANNOTATIONS_JAR)])


def host(jvm, kind, classes=None, **launch):
    arguments = (kind, classes or program("loaders/plugin"), ANNOTATIONS_JAR)
    classpath = program("loaders/host")
    return jvm.run("Host", *arguments, classpath=classpath, options="gpu=off", **launch)


@pytest.mark.parametrize("jdk", JDKS)
def test_a_named_module_needs_no_flags(jvm, jdk):
    main = ["-p", f"{module()}{os.pathsep}{ANNOTATIONS_JAR}", "-m", "app/app.Main"]
    run = jvm.run(main, options="gpu=off", jdk=jdk)
    assert run.stdout == "module app, module dev.gpuprof\n"
    assert calls(run) == MODULE_REGIONS
    assert_clean(run)


@pytest.mark.parametrize("jdk", JDKS)
def test_a_module_layer_made_at_run_time_is_recorded(jvm, jdk):
    run = host(jvm, "layer", module(), jdk=jdk)
    assert run.stdout == "module app, module dev.gpuprof\n"
    assert calls(run) == MODULE_REGIONS


@pytest.mark.parametrize("jdk", JDKS)
def test_isolated_loaders_with_their_own_copies_of_the_api_share_the_recording(jvm, jdk):
    run = host(jvm, "isolated", jdk=jdk)
    assert run.stdout == "own API: true\n" * 2
    assert calls(run) == dict.fromkeys(PLUGIN_REGIONS, 2)
    assert_clean(run)


def test_classes_defined_from_memory_without_a_name_are_recorded(jvm):
    run = host(jvm, "memory")
    assert calls(run) == dict.fromkeys(PLUGIN_REGIONS, 1)
    assert_clean(run)


@pytest.mark.parametrize("jdk", JDKS)
def test_a_loader_that_hides_the_hooks_runs_unchanged_and_is_reported(jvm, jdk):
    run = host(jvm, "sealed", jdk=jdk)
    assert run.stdout == "own API: true\n"
    assert calls(run) == {}
    assert run.losses == {"classes_skipped": 3}
    assert "Plugin" in run.agent_lines[0]
    assert "Host$Sealed, hides the package dev.gpuprof.hooks" in run.agent_lines[0]


def test_the_agent_keeps_no_loader_alive(jvm):
    run = host(jvm, "dropped")
    assert run.stdout.endswith("unloaded: true\n")
    assert calls(run) == dict.fromkeys(PLUGIN_REGIONS, 1)
