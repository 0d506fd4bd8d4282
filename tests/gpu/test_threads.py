from harness.programs import calls_by_correlation, launched


def test_wrap_carries_regions_to_the_pool(jvm, each_jdk):
    run = each_jdk.run(jvm, "HandOff")
    assert launched(run) == {(1, "runnable"): 1, (2, "callable"): 1, (3, "inner"): 1, (4, None): 1}
    assert {name: (row["calls"], row["kernels"]) for name, row in run.regions.items()} == {
        "request": (1, 3),
        "runnable": (1, 1),
        "callable": (1, 1),
        "executor": (1, 1),
        "inner": (1, 1),
        "not wrapped": (1, 0),
    }
    flows = [e for e in run.events if e.get("cat") == "handoff" and e["ph"] != "X"]
    arrows = [(flow["ph"], run.thread_name(flow)) for flow in flows]
    assert sorted(arrows) == [("f", "pool")] * 3 + [("s", "main")] * 3
    assert run.lost == {}


def test_virtual_threads_keep_their_regions_when_they_change_carrier(jvm, targets):
    run = targets["jdk25"].run(
        jvm, "VirtualThreads", jvm_args=["-Djdk.virtualThreadScheduler.parallelism=4"]
    )
    assert launched(run) == {(task + 1, f"task {task}"): 5 for task in range(200)}
    calls = calls_by_correlation(run)
    rows = {
        (kernel["args"]["grid"][0] - 1, run.thread_name(calls[kernel["args"]["correlation"]]))
        for kernel in run.slices("kernel")
    }
    assert rows == {(task, f"worker-{task}") for task in range(200)}
    assert run.lost == {}
