import pytest

from attach.support import classes, stop


@pytest.fixture
def service(jvm):
    """Starts the program Service, by default without the agent."""

    def start(agent=False, **launch):
        child = jvm.start("Service", classpath=classes(), agent=agent, **launch)
        child.await_line("serving")
        return child

    yield start
    # A JVM that is killed leaves its files in /tmp.
    for child in jvm.children:
        stop(child, expect=None)
