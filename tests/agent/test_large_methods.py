"""HotSpot compiles no method of more than 8,000 bytes."""

from agent.support import calls
from harness import compile_java


def method(name, size):
    # An increment takes three bytes, and the return two.
    return f"@dev.gpuprof.GpuRegion static int {name}(int i) {{ {'i++;' * (size // 3)} return i; }}"


def test_a_method_that_its_region_makes_too_large_to_compile_gets_a_notice(jvm):
    methods = method("below", 7800) + method("crossing", 7990) + method("above", 8100)
    main = "public static void main(String[] args) { above(crossing(below(0))); }"
    classes = compile_java({"Large.java": f"public class Large {{ {methods} {main} }}"})
    run = jvm.run("Large", classpath=classes, options="gpu=off")
    assert calls(run) == {"Large.below": 1, "Large.crossing": 1, "Large.above": 1}
    [notice] = run.report["notices"]
    assert "Large.crossing is over 8,000" in notice and "-XX:-DontCompileHugeMethods" in notice
