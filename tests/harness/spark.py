"""Submits tests/spark/programs to real Spark, with the plugin."""

import json
import re
import shutil
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from harness.cuda import Cuda, FakeCuda
from harness.javac import compile_java
from harness.jvm import Jvm
from harness.merged import Merged
from harness.paths import ANNOTATIONS_JAR, DIST, ROOT
from harness.programs import BRIDGE_ARGS, PROGRAMS_JAR
from harness.recording import Json, Recording

PLUGIN_JAR = DIST / "gpuprof-spark.jar"
HOMES = ROOT / "build/spark-homes"
TWO_EXECUTORS = "local-cluster[2,1,512]"
LOCAL = "local[2,2]"

# Spark's launcher script would open these.
_OPENED = ("java.lang.invoke", "java.nio", "java.net", "java.util", "sun.nio.ch")
_LOG_SETTINGS = """
rootLogger.level = warn
rootLogger.appenderRef.file.ref = file
appender.file.type = File
appender.file.name = file
appender.file.fileName = plugin.log
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %p %m%n
logger.gpuprof.name = dev.gpuprof
logger.gpuprof.level = info
"""


@dataclass(frozen=True)
class Release:
    name: str
    scala: str
    jdk: int

    def __str__(self) -> str:
        return f"spark{self.name}-jdk{self.jdk}"


SPARK_3 = Release("3.5", "2.12", 11)
SPARK_3_SCALA_213 = Release("3.5-scala2.13", "2.13", 17)
SPARK_4 = Release("4", "2.13", 17)


class Application:
    """One spark-submit of SparkJobs. Each of its JVMs logs to a file in its working folder."""

    def __init__(
        self,
        jvm: Jvm,
        release: Release,
        master: str,
        steps: str,
        keys: Mapping[str, object] | None = None,
        conf: Mapping[str, object] | None = None,
        java_options: str = "",
        cuda: Cuda | None = None,
    ) -> None:
        """`keys` follow `spark.gpuprof.`. `java_options` are for the JVMs that run tasks.

        Without `cuda`, the GPU is the fake.
        """
        self.jvm = jvm
        self.folder = jvm.folder
        self.notes = self.folder / "notes"
        self.notes.mkdir()
        self.home = _home(self.folder, release)
        # With this file, a JVM asks no name server.
        (hosts := self.folder / "hosts").write_text("127.0.0.1 localhost\n")
        (log_settings := self.folder / "log4j2.properties").write_text(_LOG_SETTINGS)
        flags = [
            *BRIDGE_ARGS,
            *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Djdk.net.hosts.file={hosts}"),
            *(f"-Djava.io.tmpdir={jvm.tmp}", f"-Duser.home={jvm.home}"),
            f"-Dlog4j.configurationFile={log_settings.as_uri()}",
        ]
        quoted = " ".join(f'"{flag}"' for flag in flags)
        settings = {
            "spark.plugins": "dev.gpuprof.spark.GpuProfPlugin",
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.executor.memory": "512m",
            "spark.executor.extraJavaOptions": f'{quoted} "{java_options or "-Dnone"}"',
            "spark.locality.wait": "0",
            **{f"spark.gpuprof.{key}": value for key, value in (keys or {}).items()},
            **(conf or {}),
        }
        self.child = jvm.start(
            "org.apache.spark.deploy.SparkSubmit",
            *("--master", master, "--class", "programs.SparkJobs"),
            *(
                "--jars",
                ",".join(jar.as_uri() for jar in (PLUGIN_JAR, PROGRAMS_JAR, ANNOTATIONS_JAR)),
            ),
            *(word for key, value in settings.items() for word in ("--conf", f"{key}={value}")),
            *(_job_jar(self.folder), self.notes, *steps.split()),
            classpath=self.home / "jars/*",
            jdk=release.jdk,
            agent=False,
            jvm_args=[
                *flags,
                *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED),
                *([java_options] if java_options and master == LOCAL else []),
            ],
            cuda=cuda or FakeCuda(),
            env={
                "SPARK_HOME": self.home,
                "SPARK_SCALA_VERSION": release.scala,
                "SPARK_LOCAL_IP": "127.0.0.1",
                "SPARK_LOCAL_HOSTNAME": "localhost",
            },
        )

    def wait(self) -> Self:
        assert "done" in self.child.wait(timeout=300).stdout.splitlines()
        return self

    def await_that(self, condition: Callable[[], object], timeout: float = 240) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            assert self.child.process.poll() is None, "the application has ended"
            assert time.monotonic() < deadline, f"still waiting after {timeout} s"
            time.sleep(0.1)

    def log(self, executor: str | None = None) -> list[str]:
        """The plugin's lines in the driver's log or an executor's, as "LEVEL text"."""
        [folder] = self.home.glob(f"work/*/{executor}") if executor else [self.folder]
        file = folder / "plugin.log"
        text = file.read_text() if file.exists() else ""
        return [" ".join(line) for line in re.findall(r"^(\w+) gpuprof: (.*)", text, re.MULTILINE)]

    def complaints(self, executor: str | None = None) -> list[str]:
        return [line for line in self.log(executor) if not line.startswith("INFO")]

    def go_on(self) -> None:
        """Ends the step await-go."""
        (self.notes / "go").touch()

    @property
    def runs(self) -> list[Path]:
        return sorted(self.folder.glob("gpuprof/*"))

    @property
    def run(self) -> Path:
        [run] = self.runs
        return run

    @property
    def local_folders(self) -> list[Path]:
        """What the plugin has left in the temporary folder."""
        return sorted(self.jvm.tmp.glob("gpuprof-*"))

    def noted(self, application: str = "*") -> dict[int, Json]:
        """What the tasks say of themselves, by their ids."""
        tasks = (json.loads(file.read_text()) for file in self.notes.glob(f"{application}/task-*"))
        return {task["id"]: task for task in tasks}

    @cached_property
    def merged(self) -> Recording:
        return merge(self.run)


class FaultyStore:
    """The usual output folder, reached through the class of that name."""

    def __init__(self, jvm: Jvm, fault: str) -> None:
        self._switch = jvm.folder / "fault"
        self.set(fault)
        self.conf = {
            "spark.gpuprof.out": f"faulty://{jvm.folder}/gpuprof",
            "spark.hadoop.fs.faulty.impl": "programs.FaultyStore",
            "spark.hadoop.fs.faulty.switch": self._switch,
        }

    def set(self, fault: str) -> None:
        (partial := self._switch.with_suffix(".partial")).write_text(fault)
        partial.replace(self._switch)


def assert_has_each_once(
    merged: Recording,
    noted: Mapping[int, Json],
    job_of_stage: Mapping[int, int],
    killed: str | None = None,
) -> None:
    """The recorded tasks are exactly those noted, and whole but for those of a killed executor."""
    keys = ("id", "stage", "stage_attempt", "partition", "attempt", "kernels")
    tasks = sorted(merged.report["tasks"], key=lambda task: task["id"])
    assert len({task["id"] for task in tasks}) == len(tasks)
    recorded = [task for task in tasks if task["recorded"] != "no"]
    found = [{key: task[key] for key in (*keys, "job", "process")} for task in recorded]
    expected = [
        {key: task[key] for key in keys}
        | {"job": job_of_stage[task["stage"]], "process": f"executor {task['executor']}"}
        for _, task in sorted(noted.items())
    ]
    unexpected = [task for task in found if task not in expected]
    lacking = [task for task in expected if task not in found]
    assert expected and found == expected, f"the report has {unexpected}, and lacks {lacking}"
    parts = [task for task in recorded if task["recorded"] != "whole"]
    assert all(task["process"] == f"executor {killed}" for task in parts), parts


def merge(run: Path) -> Recording:
    return Merged([run], run.parents[1] / f"merged-{run.name}")


def _home(folder: Path, release: Release) -> Path:
    """One of its own, because workers write there."""
    jars = HOMES / release.name / "jars"
    assert jars.exists(), "Spark's jars are missing: run `make test-build`"
    home = folder / "spark-home"
    home.mkdir()
    (home / "jars").symlink_to(jars)
    (home / "RELEASE").touch()
    return home


def _job_jar(folder: Path) -> Path:
    libraries = [PROGRAMS_JAR, *sorted((HOMES / SPARK_3.name / "jars").iterdir())]
    classes = compile_java(ROOT / "tests/spark/programs", classpath=libraries)
    return Path(shutil.make_archive(str(folder / "job"), "zip", classes)).rename(folder / "job.jar")
