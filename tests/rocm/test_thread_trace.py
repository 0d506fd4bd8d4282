"""Thread trace on the fake, whose data says which kernel, dispatch and engine it is of."""

import re

import pytest

from harness.modules import notices
from harness.programs import launched
from harness.rocm import KERNELS_CODE, ThreadTrace, fake_rocm, told

FIRST_GPU = 5201


def trace(jvm, options, steps, **settings):
    rocm = fake_rocm(tell="traces", **settings)
    return rocm.steps(jvm, steps, f"thread_trace=on,export=off,{options}".rstrip(","))


def data(kernel, width, dispatch, engine):
    return f"{kernel}, width {width}, dispatch {dispatch}, engine {engine}\n".encode() * 1000


@pytest.mark.parametrize("signature", ["plain", "flags", "bundle"])
def test_each_kernels_first_launch_is_written_engine_by_engine(jvm, signature):
    steps = "blocks=7 empty=3 spin=50 spin=1"
    run = trace(jvm, "thread_trace_engines=5", steps, trace_callback=signature)
    assert ThreadTrace(run).engines == {
        (FIRST_GPU, engine, dispatch): data(kernel, width, dispatch, engine)
        for kernel, width, dispatch in [("empty", 7, 1), ("spin", 1, 4)]
        for engine in (0, 2)
    }
    assert (notices(run), run.lost) == ([], {})


def test_the_picks_are_those_of_counters_and_the_other_launches_are_traced(jvm):
    picked = " ".join(f"blocks={width} empty=1" for width in (2, 3, 4, 5))
    options = "kernels=empty,kernels_in=picked,launches=2-3,thread_trace_engines=1"
    run = trace(jvm, options, f"device=1 empty=1 region=picked spin=1 {picked}", gpus=2)
    assert ThreadTrace(run).engines == {
        (FIRST_GPU + 1, 0, 4): data("empty", 3, 4, 0),
        (FIRST_GPU + 1, 0, 5): data("empty", 4, 5, 0),
    }
    assert {(1, None), (2, "picked"), (5, "picked")} <= launched(run).keys()


@pytest.mark.parametrize("mapped", [0, 1])
def test_code_from_memory_and_from_a_file_is_kept_and_listed_with_its_address(jvm, mapped):
    code = KERNELS_CODE.read_bytes()
    (jvm.folder / "100%é.co").write_bytes(bytes(4096) + code + b"more")
    run = trace(
        jvm, "", "empty=1 wait unload load=100%é.co spin=1 wait unload", files_mapped=mapped
    )
    found = ThreadTrace(run)
    # The first holds HIP's own kernels.
    assert (found.code_objects[2], found.code_objects[3]) == (code, code)
    loaded = re.findall(r"code object (\d+) at (\d+)", run.stderr)
    listed = {it["code_object_id"]: it for it in found.results["code_objects"]}
    for number, address in (map(int, pair) for pair in loaded[1:]):
        assert (listed[number]["load_base"], listed[number]["load_size"]) == (address, 1 << 16)
    assert listed[3]["uri"].endswith(f"/100%25%C3%A9.co#offset=4096&size={len(code)}")


def test_the_parameters_reach_the_sdk(jvm):
    options = "thread_trace_engines=0x11,thread_trace_cu=7,thread_trace_buffer=32MB"
    run = trace(jvm, options, "empty=1")
    assert f"GPU 0 traces CU 7 of engines 0x11 into {32 << 20} bytes" in told(run)


def test_the_cap_on_disk_holds_and_what_it_keeps_out_is_reported(jvm):
    options = "launches=1-100,thread_trace_engines=1,thread_trace_size=1MB"
    run = trace(jvm, options, "empty=100")
    kept = ThreadTrace(run).engines
    assert 10 < len(kept) < 100 and sum(map(len, kept.values())) <= 1 << 20
    assert all(bytes_ == data("empty", 1, key[2], 0) for key, bytes_ in kept.items())
    [notice] = notices(run)
    assert "thread_trace_size" in notice


def test_a_stop_waits_for_a_traced_kernel_and_the_next_capture_adds_to_the_list(jvm):
    run = trace(jvm, "thread_trace_engines=1", "spin=200 stop start empty=1")
    assert sorted(ThreadTrace(run).engines.values()) == [
        data("empty", 1, 2, 0),
        data("spin", 1, 1, 0),
    ]


def test_a_refusal_is_one_line_and_tracing_goes_on(jvm):
    run = trace(jvm, "", "empty=2", fail="configure_dispatch_thread_trace_service:19")
    [notice] = notices(run)
    assert "rocprofiler_configure_dispatch_thread_trace_service" in notice
    assert launched(run) == {(1, None): 2}
