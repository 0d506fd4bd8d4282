import contextlib
import signal

import pytest

from harness import Jvm

_live_launchers = []


def pytest_addoption(parser):
    parser.addoption(
        "--gpu", action="store_true", help="run the known-answer tests on this machine's GPU"
    )
    parser.addoption(
        "--rocm", action="store_true", help="run the tests marked rocm on this machine's AMD GPU"
    )
    parser.addoption(
        "--keep", metavar="DIR", help="keep the libtorch tests' recordings and Kineto's trace there"
    )
    parser.addoption("--kills", type=int, help="how many JVMs test_kills.py kills (20; 4 on a GPU)")


def pytest_configure():
    # A background job or nohup ignores these. Children would inherit that, but not a handler.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    marker = "rocm" if config.getoption("--gpu") else "real_gpu"
    left_out = [item for item in items if item.get_closest_marker(marker)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@contextlib.contextmanager
def _launcher(folder):
    launcher = Jvm(folder)
    _live_launchers.append(launcher)
    yield launcher
    _live_launchers.remove(launcher)
    launcher.close()


@pytest.fixture
def jvm(tmp_path):
    with _launcher(tmp_path) as launcher:
        yield launcher


@pytest.fixture(scope="module")
def module_jvm(tmp_path_factory):
    """For a module-scoped fixture, so that several tests can look at one run."""
    with _launcher(tmp_path_factory.mktemp("module")) as launcher:
        yield launcher


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed and _live_launchers:
        report.sections.append(("child JVMs", _live_launchers[-1].describe()))
    return report
