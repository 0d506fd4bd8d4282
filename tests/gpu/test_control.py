"""`gpuprof ctl` on a server under load."""

import time
from pathlib import Path

from harness import Recording, gpuprof, server
from harness.attach import await_calls
from harness.control import ctl


def test_a_server_is_started_stopped_and_dumped_from_outside(jvm, targets, keep_folder):
    child = server.start(jvm, targets["jdk17"], options="start=manual,export=off")
    seconds = {}

    def timed(*args):
        began = time.monotonic()
        answer = ctl(child.pid, *args)
        seconds.setdefault(args[0], round(time.monotonic() - began, 3))
        return answer

    [gpu, *_] = timed("status")["gpus"]
    assert 0 < gpu["used_bytes"] < gpu["total_bytes"]
    assert 0 <= gpu["busy_percent"] <= 100
    assert gpu["power_watts"] > 0

    assert timed("start")["changed"]
    await_calls(50, "request", child.pid)
    print(gpuprof("ctl", child.pid, "status").stdout)
    assert timed("stop")["changed"]
    dump = Recording(Path(timed("dump")["folder"]))
    assert ctl(child.pid, "jmx")["name"]
    server.finish(child)
    dump.keep_as(keep_folder / "control")
    print(f"seconds for each command: {seconds}")

    kernels = [k for k in dump.slices("kernel", "dense") if k["args"].get("region") == "layers"]
    # Each of the four threads may be inside a region at the stop.
    assert len(kernels) >= (dump.region("layers")["calls"] - 4) * server.KERNELS_PER_REQUEST > 0
