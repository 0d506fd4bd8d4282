"""scripts/build-native on a machine that can't get the cross tools."""

import os
import platform
import shutil
import subprocess

import pytest

from harness import ROOT

MANIFEST = """
[package]
name = "gpuprof"
edition = "2021"
[lib]
name = "gpuprof_recorder"
crate-type = ["cdylib"]
[workspace]"""


@pytest.fixture
def project(tmp_path):
    """Builds files of the right names, in a moment."""
    root = tmp_path / "a project"
    shutil.copytree(ROOT / "scripts", root / "scripts")
    shutil.copy(ROOT / "LICENSE", root)
    files = {
        "Cargo.toml": MANIFEST,
        "src/lib.rs": "",
        "src/main.rs": "fn main() {}",
        "agent/gradle.lockfile": "",
        "scripts/wheels": "#!/bin/sh\nexit 1",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    subprocess.run(["cargo", "generate-lockfile", "--offline", "--quiet"], cwd=root, check=True)
    return root


def build(project, choice):
    return subprocess.run(
        [project / "scripts/build-native", "--quiet"],
        env={**os.environ, "GPUPROF_NATIVE": choice, "CARGO_TARGET_DIR": project / "elsewhere"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def test_it_builds_for_this_machine_says_so_and_keeps_no_stale_build_for_another(project):
    for processor in ("x86_64", "aarch64"):
        (project / f"build/native/linux-{processor}").mkdir(parents=True)
    result = build(project, "")
    assert result.returncode == 0, result.stderr
    assert "this machine's processor and glibc only: could not install" in result.stderr
    [folder] = project.glob("build/native/linux-*")
    assert folder.name == f"linux-{platform.machine()}"
    assert sorted(file.name for file in folder.iterdir()) == ["gpuprof", "libgpuprof_recorder.so"]


@pytest.mark.parametrize(("choice", "cause"), [("all", "could not install"), ("x", "all or host")])
def test_it_builds_nothing_if_it_cannot_do_what_was_asked(project, choice, cause):
    result = build(project, choice)
    assert result.returncode == 1 and cause in result.stderr
    assert not (project / "build").exists()
