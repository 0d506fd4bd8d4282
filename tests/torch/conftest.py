import pytest

from harness.bindings import DJL, JAVACPP, Binding


@pytest.fixture(scope="module", params=[JAVACPP, DJL], ids=lambda binding: binding.name)
def binding(request: pytest.FixtureRequest) -> Binding:
    return request.param
