"""Compares what a program printed of its use of memory, early in its run and late."""

from harness.jvm import Run
from harness.memory import printed
from harness.paths import SANITIZED

# What the JVM itself takes must not grow meanwhile.
STEADY_JVM = (
    *("-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC"),
    *("-XX:TieredStopAtLevel=1", "-XX:-UseDynamicNumberOfCompilerThreads"),
)
MOST_GROWTH_KB = 16 << 10


def assert_nothing_grew(run: Run) -> None:
    early, late = printed(run, "early"), printed(run, "late")
    growth = {name: int(late[name]) - int(early[name]) for name in early}
    # Some kernels do not tell anonymous memory from the ring's pages.
    anonymous = growth.get("RssAnon", growth["VmRSS"] - (32 << 10))
    # The sanitizer holds freed memory back.
    assert SANITIZED or anonymous < MOST_GROWTH_KB, growth
    assert growth["device kB"] < MOST_GROWTH_KB, growth
    # A leak would be one for each cycle. A thread that is just ending is none.
    assert growth["descriptors"] < 8 and growth["Threads"] < 8, growth
