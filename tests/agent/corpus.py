"""Runs programs/corpus: every class of some jars is verified, and then some work is done."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from agent.support import library, program
from harness import Jvm, Recording, gpuprof

# A wildcard leaves these out.
BY_NAME = ("<init>", "<clinit>", "equals", "hashCode", "toString", "$init$")
PATIENCE = 1800


def every_method_of(*packages):
    methods = ["", *(f"#{name}" for name in BY_NAME)]
    return ";".join(f"{package}{method}" for package in packages for method in methods)


@dataclass
class Outcome:
    recording: Recording
    printed: str
    folder: Path

    @property
    def classes(self):
        """For each, "verified" and a digest of its members, or the error."""
        return dict(self._pairs("classes"))

    @property
    def methods(self):
        """By "region", or by the reason for having none."""
        kinds = defaultdict(list)
        for kind, method in self._pairs("methods"):
            kinds[kind].append(method)
        return kinds

    def summary(self):
        classes = Counter(outcome.split("\t")[0] for outcome in self.classes.values())
        methods = {kind: len(names) for kind, names in sorted(self.methods.items())}
        return f"classes: {dict(classes)}\nmethods: {methods}\ntheir names: {self.folder}"

    def _pairs(self, file):
        return (line.split("\t", 1) for line in (self.folder / file).read_text().splitlines())


@dataclass
class Corpus:
    jvm: Jvm
    work: str
    jars: list
    dependencies: tuple = ()
    jvm_args: tuple = ()
    env: dict | None = None

    def plain(self, jdk=17):
        return self._finish(self._start("plain", agent=False, jdk=jdk))

    def with_agent(self, options, jdk=17):
        return self._finish(self._start("agent", options=f"gpu=off,export=off,{options}", jdk=jdk))

    def attached(self, options, jdk=17):
        child = self._start("attach", agent=False, jdk=jdk)
        child.await_line("linked", PATIENCE)
        options = f"out={child.out},gpu=off,export=off,{options}"
        result = gpuprof("attach", child.pid, "--leave", "--options", options, expect=None)
        # On a slow machine the command stops waiting. The census's own attach queues behind it.
        print(result.stderr)
        child.send_line()
        return self._finish(child)

    def _start(self, mode, **launch):
        tools = [library(name) for name in ("asm", "asm-tree", "byte-buddy-agent")]
        classpath = [*self.jars, *self.dependencies, *tools]
        classpath.append(program("corpus", classpath=tools))
        classpath.append(program(f"corpus-work/{self.work}.java", classpath=classpath))
        # The census attaches to its own JVM.
        flags = ["-Djdk.attach.allowAttachSelf", "-XX:TieredStopAtLevel=1", *self.jvm_args]
        words = [mode, f"run{len(self.jvm.children)}-lists", self.work, *self.jars]
        return self.jvm.start(
            "Corpus", *words, classpath=classpath, jvm_args=flags, env=self.env, **launch
        )

    def _finish(self, child):
        child.process.stdin.close()
        run = child.wait(timeout=PATIENCE)
        printed = run.stdout.removeprefix("linked\n")
        return Outcome(run, printed, self.jvm.folder / f"{child.out.name}-lists")


def assert_same_but_for_regions(outcome, plain):
    print(outcome.summary())
    assert outcome.classes == plain.classes
    assert outcome.printed == plain.printed
