"""These tests have known answers. They run on a fake, and with --gpu or --rocm on a real device."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import FakeCuda, RealCuda
from harness.libtorch import NoTorchError, prepare
from harness.programs import LAUNCH_LOOP, Target
from harness.rocm import fake_rocm, real_rocm

FAKE = {
    "jdk17": Target(FakeCuda(13), 17),
    "jdk25": Target(FakeCuda(13), 25),
    "cupti12": Target(FakeCuda(12), 11),
}
REAL = {
    "jdk17": Target(RealCuda(), 17),
    "jdk25": Target(RealCuda(), 25),
    "cupti12": Target(RealCuda("12.9"), 17),
}
JDK25 = pytest.param("jdk25", marks=pytest.mark.slow)
CUPTI12 = pytest.param("cupti12", marks=pytest.mark.slow)


@pytest.fixture(scope="session")
def targets(request):
    if not request.config.getoption("--gpu"):
        yield FAKE
        return
    # While one process holds the GPU open, the driver need not bring it up again for each test.
    with subprocess.Popen(LAUNCH_LOOP, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdin.write(b"1\n")
        holder.stdin.flush()
        if not holder.stdout.readline():
            pytest.exit("The GPU does not work even without gpuprof; see the error above.", 1)
        yield REAL


@pytest.fixture(scope="module", params=["jdk17", JDK25, CUPTI12])
def target(request, targets):
    return targets[request.param]


@pytest.fixture(scope="module", params=["jdk17", JDK25])
def each_jdk(request, targets):
    """For tests whose outcome does not depend on CUPTI's release."""
    return targets[request.param]


@pytest.fixture(scope="session")
def rocm(request):
    return real_rocm() if request.config.getoption("--rocm") else fake_rocm()


@pytest.fixture(scope="session")
def keep_folder(request, tmp_path_factory):
    folder = Path(request.config.getoption("--keep") or tmp_path_factory.mktemp("kept")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def libtorch():
    try:
        return prepare()
    except NoTorchError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def on_libtorch(libtorch, keep_folder):
    """Runs a program. It accepts any exit code, so that a crash at the end fails only one test."""

    def run(jvm, *args, **kwargs):
        done = REAL["jdk17"].run(
            jvm, *args, jvm_args=libtorch.jvm_args, expect=None, timeout=90, **kwargs
        )
        kept = keep_folder / "-".join(re.findall(r"\w+", f"{args} {list(kwargs.values())}"))
        shutil.rmtree(kept, ignore_errors=True)
        shutil.copytree(done.out, kept, ignore=shutil.ignore_patterns("trace.*"))
        (kept / "stdout").write_text(done.stdout)
        (kept / "stderr").write_text(done.stderr)
        return done

    return run
