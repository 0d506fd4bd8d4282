"""Annotations on interfaces and abstract methods, and the bridges that lead to implementations."""

import pytest

from agent.support import JDKS, assert_clean, calls, regions, run_program


@pytest.fixture(scope="module", params=JDKS)
def run(module_jvm, request):
    return run_program(module_jvm, "Inheritance", jdk=request.param)


def test_a_generic_interface_reaches_its_implementation_with_or_without_the_bridge(run):
    arguments = [event["args"] for event in regions(run, "Dense.forward")]
    assert arguments == [{"arg0": "bridge"}, {"arg0": "direct"}]
    assert calls(run, "Dense") == {"Dense.forward": 2}


def test_overrides_further_down_are_named_after_their_own_class(run):
    assert calls(run, "Sparse") == {"Sparse.forward": 1, "Sparse.reset": 1}


def test_default_and_static_interface_methods_are_regions(run):
    assert calls(run, "Layer") == {"Layer.reset": 1, "Layer.create": 1}


def test_an_abstract_method_passes_on_its_name_unless_the_override_has_one(run):
    assert (run.region("update")["calls"], run.region("own")["calls"]) == (1, 1)


def test_an_interface_type_covers_the_implementation_but_not_the_proxy_in_front(run):
    assert calls(run, "io") == {"io.load": 1}


def test_bridges_add_no_second_region(run):
    assert calls(run, "Bridged") == {"Bridged.apply": 1}
    assert calls(run, "Hidden") == {"Hidden.shown": 1}


def test_nothing_else_is_a_region(run):
    assert sum(calls(run).values()) == 11
    assert_clean(run)
