import pytest

from harness import Jvm


def pytest_addoption(parser):
    parser.addoption(
        "--gpu", action="store_true", help="run tests/gpu on this machine's GPU, not on the fake"
    )


@pytest.fixture
def jvm(tmp_path):
    launcher = Jvm(tmp_path)
    yield launcher
    launcher.close()


@pytest.fixture(scope="module")
def module_jvm(tmp_path_factory):
    """For a module-scoped fixture, so that several tests can look at one run."""
    launcher = Jvm(tmp_path_factory.mktemp("module"))
    yield launcher
    launcher.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        for value in getattr(item, "funcargs", {}).values():
            if isinstance(value, Jvm) and value.children:
                report.sections.append(("child JVMs", value.describe()))
    return report
