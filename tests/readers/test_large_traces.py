"""A trace that is too large for a viewer is warned of, and each way out that is named works."""

import os

import pytest

from harness import gpuprof
from harness.generated import edit_journal, generate

pytestmark = pytest.mark.slow
WARNING = "may be too large for a browser"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its kernels have the longest names, so that few events make over 1.5 GB."""

    def lengthen(entry):
        if "name" in entry and entry["name"]["text"] in ("gather", "inlined", "halves"):
            entry["name"]["text"] = entry["name"]["text"].ljust(32_000, "x")
        return entry

    folder = tmp_path_factory.mktemp("large") / "run"
    generate("inspected", 280_000, folder)
    edit_journal(folder, lengthen)
    return folder


def told(*args):
    return gpuprof("export", *args, "-o", os.devnull).stderr


def test_the_warning_names_the_size_and_the_ways_out(large):
    [line] = [line for line in told(large).splitlines() if WARNING in line]
    assert "GiB unpacked" in line
    assert all(way in line for way in ("--time", "--steps", "--region", "--format perfetto"))


def test_the_export_at_exit_warns_too_however_well_it_compresses(large):
    assert WARNING in gpuprof("finish", "--quiet", large).stderr
    assert (large / "trace.json.gz").stat().st_size < 100_000_000


@pytest.mark.parametrize(
    "way",
    [["--time", "1s..2s"], ["--steps", "10..20"], ["--region", "lookup"], ["--format", "perfetto"]],
    ids=" ".join,
)
def test_each_way_out_gives_a_trace_that_is_small_enough(large, way):
    said = told(large, *way)
    assert "wrote" in said
    assert WARNING not in said
