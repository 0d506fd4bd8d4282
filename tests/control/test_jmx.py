"""The MXBean, as a console sees it."""

from pathlib import Path

import pytest

from agent.support import calls
from control.support import Steered, complaints
from harness import FakeCuda, Recording, gpuprof
from harness.control import ctl, eventually, refusal

MIB = 1 << 20


def table(text):
    return dict(row.split("=", 1) for row in text.split("\t") if row)


@pytest.mark.parametrize("jdk", [11, 25])
def test_the_mxbean_starts_stops_and_dumps(jvm, jdk):
    program = Steered(jvm, "jmx=on,start=manual", jdk=jdk)
    do = program.do
    assert (do("get Recording"), do("get OutputFolder")) == ("false", str(program.child.out))
    assert "IllegalStateException: nothing has been recorded" in do("call dump")
    assert "IllegalArgumentException" in do("startFor 0")
    do("call start")
    assert (do("get Recording"), do("work on"), do("startFor 1")) == ("true", "true", "false")
    dump = do("call dump")
    assert calls(Recording(Path(dump))) == {"on": 1}
    assert (do("get LastDump"), do("get DumpsWritten"), do("get DumpsSkipped")) == (dump, "1", "0")
    do("call stop")
    assert (do("work off"), do("startFor 1")) == ("false", "true")
    eventually(lambda: do("get Recording") == "false")
    assert table(do("get Sources"))["cuda"] == "off: gpu=off is set"
    assert (do("get Losses"), do("get Gpus"), do("get UsedBytes")) == ("0", "", "-1")
    run = program.finish()
    assert (calls(run), complaints(run)) == ({"on": 1}, [])


def test_jmx_is_not_loaded_until_the_command_asks_for_it(jvm):
    log = jvm.folder / "classes.log"
    program = Steered(jvm, jvm_args=[f"-Xlog:class+load:file={log}"])
    ctl(program.pid, "status")
    assert "dev.gpuprof.agent.Startup" in log.read_text()
    assert "jmx." not in log.read_text()
    assert program.do("registered") == "false"
    for _ in range(2):
        assert ctl(program.pid, "jmx") == {"name": "dev.gpuprof:type=GpuProf"}
    assert program.do("get Recording") == "true"


def test_a_runtime_without_jmx_runs_on_and_says_so(jvm):
    program = Steered(jvm, "jmx=on", jvm_args=["--limit-modules", "java.base,java.instrument"])
    assert "add the module java.management" in refusal(program.pid, "jmx")
    assert program.do("work on") == "true"
    [line] = complaints(program.finish())
    assert "add the module java.management" in line


def on_the_fake(jvm, **settings):
    return Steered(jvm, "jmx=on", base="export=off", cuda=FakeCuda(settings=settings))


def test_live_figures_come_once_the_program_has_started_cuda_and_stay_after_a_stop(jvm):
    program = on_the_fake(jvm, devices=2)
    assert (program.do("get Gpus"), ctl(program.pid, "status")["gpus"]) == ("", [])
    program.do("native allocateMebibyte")
    first, second = ctl(program.pid, "status")["gpus"]
    assert (first["allocated_bytes"], second["allocated_bytes"]) == (MIB, 0)
    ctl(program.pid, "stop")

    def figures():
        rows = table(program.do("get Gpus")).items()
        return {key: dict(it.split(":") for it in row.split(";")) for key, row in rows}

    eventually(figures)
    assert figures()["1"] == {
        "ordinal": "1",
        "name": second["name"],
        "uuid": second["uuid"],
        "totalBytes": str(second["total_bytes"]),
        "usedBytes": str(200 * MIB),
        "freeBytes": str(second["total_bytes"] - 200 * MIB),
        "busyPercent": "42",
        "powerWatts": "180.0",
        "temperatureCelsius": "62",
        "clockMhz": "2000",
        "allocatedBytes": "0",
        "peakAllocatedBytes": "0",
        "tensorBytes": "0",
        "reservedBytes": "0",
    }
    assert program.do("get BusyPercent") == "41.5"
    assert program.do("get PowerWatts") == "270.0"
    assert int(program.do("get UsedBytes")) == first["used_bytes"] + second["used_bytes"]
    assert int(program.do("get FreeBytes")) == first["free_bytes"] + second["free_bytes"]
    assert (program.do("get AllocatedBytes"), program.do("get TensorBytes")) == (str(MIB), "0")
    assert "42% busy, 200 MiB of " in gpuprof("ctl", program.pid, "status").stdout


def test_figures_that_nvml_does_not_have_are_unknown_and_not_zero(jvm):
    program = on_the_fake(jvm, nvml_init_error=9)
    program.do("native allocateMebibyte")
    [gpu] = ctl(program.pid, "status")["gpus"]
    assert (gpu["used_bytes"], gpu["busy_percent"], gpu["allocated_bytes"]) == (None, None, MIB)
    assert (program.do("get UsedBytes"), program.do("get BusyPercent")) == ("-1", "-1.0")
    assert "NVML has no figures" in gpuprof("ctl", program.pid, "status").stdout
