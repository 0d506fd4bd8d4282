import pytest

from agent.support import program
from harness import ROOT


def pytest_collection_modifyitems(config, items):
    if "large_jars" not in config.option.markexpr:
        config.hook.pytest_deselected(items=[it for it in items if "large_jars" in it.keywords])
        items[:] = [it for it in items if "large_jars" not in it.keywords]


@pytest.fixture(scope="module")
def djl(module_jvm):
    """Runs a program of programs/djl. The runs share a home, so DJL unpacks libtorch once."""
    jars = sorted((ROOT / "build/torch-programs/djl/lib").glob("*.jar"))
    assert jars, "DJL's jars are missing: run `make test-build`"

    def run(*args, options=""):
        return module_jvm.run(
            *args,
            classpath=[program("djl", classpath=jars), *jars],
            options=f"gpu=off,{options}",
            jvm_args=["-Dai.djl.offline=true"],
            env={"OPT_OUT_TRACKING": "true"},
            timeout=180,
        )

    return run
