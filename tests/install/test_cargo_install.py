"""The command, installed from the repository by Cargo alone."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, gpuprof
from harness.recording import parse_json


@pytest.fixture
def repository(tmp_path):
    """A commit of the working tree."""
    repository = tmp_path / f"gpuprof-test-{os.urandom(8).hex()}"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in ("init --quiet", "add --all", "commit --quiet --no-gpg-sign --message=Test"):
        subprocess.run([*git, *words.split()], check=True)
    yield repository
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    for clone in list(cargo_home.glob(f"git/*/{repository.name}-*")):
        shutil.rmtree(clone)


@pytest.fixture
def target():
    """There, `cargo test` has already compiled most crates."""
    fingerprints = ROOT / "target/debug/.fingerprint"
    before = set(fingerprints.glob("gpuprof*"))
    yield ROOT / "target"
    # Cargo takes its git checkouts as unchanging, so the next run would link this run's crates.
    for fingerprint in set(fingerprints.glob("gpuprof*")) - before:
        shutil.rmtree(fingerprint)


@pytest.mark.slow
def test_cargo_installs_a_command_that_reads_the_stored_recordings(repository, target, tmp_path):
    install = ["cargo", "install", "--locked", "--git", repository.as_uri(), "gpuprof"]
    cheap = ["--debug", "--target-dir", target]
    subprocess.run([*install, *cheap, "--root", tmp_path], cwd=tmp_path, check=True, timeout=1200)

    recordings = sorted((repository / "examples/recordings").iterdir())
    assert recordings
    for recording in recordings:
        command = [tmp_path / "bin/gpuprof", "report", "--json", recording]
        report = parse_json(subprocess.check_output(command, env={}, timeout=120))
        assert report["kernels"]
        assert report == parse_json(gpuprof("report", "--json", recording).stdout)
