"""`gpuprof attach` on a program whose threads are inside libtorch."""

from harness.attach import attach_for
from harness.bindings import JAVACPP


def test_a_libtorch_that_is_running_gives_its_operators_and_tensors(jvm):
    child = JAVACPP.start(jvm, "endless", agent=False)
    child.await_line("multiplying", timeout=300)
    for name in "first", "second":
        capture = attach_for(10, "first", child.pid, jvm.folder / name)
        products = capture.slices("cpu_op", "aten::mm")
        assert products and abs(len(products) - capture.region("first")["calls"]) <= 2
        assert products[0]["args"]["Input Dims"] == [[3, 3], [3, 3]]
        assert any(event["name"] == "[memory]" for event in capture.events)
    child.send_line()
    assert child.wait().agent_lines == []
