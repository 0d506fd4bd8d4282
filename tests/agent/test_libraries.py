"""Every method of large real libraries is rewritten, and nothing but the recording shows it."""

import pytest

from agent.corpus import Corpus, assert_same_but_for_regions, every_method_of
from agent.support import library

pytestmark = pytest.mark.slow

# Ant 1.6 and JUnit 3 are from before Java 6: their classes have jsr and ret, and no frames.
JARS = ("guava", "failureaccess", "kotlin-stdlib", "scala-library", "groovy", "ant", "junit")
# This also matches the JDK, gpuprof and its copy of ASM. The census would only fill the recording.
EVERYTHING = f"include={every_method_of('*')},exclude=org.objectweb.*;Census;Corpus"
CALLED = {"LocalCache.getOrLoad", "Regex.replace", "Range.<init>", "Eval.me", "TestCase.runBare"}


@pytest.fixture(scope="module")
def corpus(module_jvm):
    return Corpus(module_jvm, "LibraryWork", [library(name) for name in JARS])


def assert_all_rewritten(outcome):
    methods = outcome.methods
    assert methods["unexplained"] == []
    assert len(methods["region"]) > 75_000 and len(methods["region with jsr"]) > 50
    assert set(outcome.recording.regions) >= CALLED
    assert "classes_skipped" not in outcome.recording.losses


@pytest.mark.parametrize(
    "jdk", [17, *(pytest.param(jdk, marks=pytest.mark.large_jars) for jdk in (11, 25))]
)
def test_classes_that_are_rewritten_as_they_load_verify_and_work(corpus, jdk):
    outcome = corpus.with_agent(EVERYTHING, jdk)
    assert_same_but_for_regions(outcome, corpus.plain(jdk))
    assert_all_rewritten(outcome)
    (notice,) = outcome.recording.report["notices"]
    assert "UnicodeData.addProperty71 is over 8,000 bytes with its region" in notice


@pytest.mark.large_jars
@pytest.mark.parametrize("jdk", [17, 25])
def test_classes_that_are_rewritten_by_an_attach_verify_and_work(corpus, jdk):
    outcome = corpus.attached(EVERYTHING, jdk)
    print(outcome.recording.report["notices"])
    assert_same_but_for_regions(outcome, corpus.plain(jdk))
    assert_all_rewritten(outcome)
