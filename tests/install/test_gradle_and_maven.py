"""A new user's projects, outside the checkout. The commands and build files are the manual's own.

gradle-plugin/src/functionalTest tests what the plugin does once it is installed.
"""

import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import ROOT, FakeCuda, Recording
from harness.paths import NATIVE, PROGRAMS, TOOLS, tool

pytestmark = pytest.mark.slow

# In place of ~/.m2/repository. It is kept, so that Maven fetches its own plugins once.
REPOSITORY = TOOLS / "maven-repository"
# Maven splits its options at any space, so each project reaches that folder through a link.
REPOSITORY_LINK = ".repository"
# For JVMs that end before compiling hot code would pay.
BRIEF = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
MAIN = """package com.acme;
public class Main {
  @dev.gpuprof.GpuRegion("work") static void work() {}
  public static void main(String[] args) { work(); }
}"""
# It launches two kernels on the fake GPU.
TEST = """package com.acme;
class MainTest {
  @org.junit.jupiter.api.Test @dev.gpuprof.GpuRegion("forward")
  void launches() throws Exception {
    var main = Class.forName("programs.Launches").getMethod("main", String[].class);
    main.setAccessible(true);
    main.invoke(null, (Object) new String[] {"2"});
  }
}"""
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.acme</groupId><artifactId>app</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
  </properties>
  <dependencies>{dependency}
    <dependency>
      <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version><scope>test</scope>
    </dependency>
  </dependencies>
  <build><plugins><plugin>
    <artifactId>maven-surefire-plugin</artifactId><version>3.5.3</version>
    <configuration><additionalClasspathElements>
      <element>{programs}</element>
    </additionalClasspathElements></configuration>
  </plugin></plugins></build>
  <profiles>{profile}</profiles>
</project>"""


def block(page: str, part: str) -> str:
    """The first block of code in a page of the manual that has `part` in it."""
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return next(found for found in blocks if part in found)


def shell(command: str, folder: Path, **variables: str) -> str:
    commands = [tool("find-gradle"), tool("find-maven"), tool("find-jdk", "build") / "bin/java"]
    repository = f"-Dmaven.repo.local={REPOSITORY}"
    env = {
        **os.environ,
        "PATH": os.pathsep.join([*(str(path.parent) for path in commands), os.environ["PATH"]]),
        "JAVA_HOME": str(tool("find-jdk", "build")),
        "GRADLE_OPTS": f"'{repository}' -Dorg.gradle.daemon=false '-Dorg.gradle.jvmargs={BRIEF}'",
        "MAVEN_OPTS": f"-Dmaven.repo.local={REPOSITORY_LINK} {BRIEF}",
        **variables,
    }
    result = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=1200,
        check=False,
    )
    assert result.returncode == 0, f"{command}\n{result.stdout[-5000:]}"
    return result.stdout


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A clone of the working tree as it is, which is spared the downloads and Cargo's work."""
    home = tmp_path_factory.mktemp("user")
    origin, clone = home / "origin", home / "gpuprof"
    listed = shell("git ls-files -z --cached --others --exclude-standard", ROOT).split("\0")
    names = [name for name in listed if (ROOT / name).is_file()]
    for name in names:
        (origin / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, origin / name)
    identity = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false"
    shell(f"git init && git add --all && git {identity} commit --message all", origin)
    shell(f"git clone {origin.as_uri()} gpuprof", home)
    # Cargo goes by the files' times.
    for name in names:
        shutil.copystat(ROOT / name, clone / name)
    for shared in (".tools", "target"):
        (clone / shared).symlink_to(ROOT / shared)
    return clone


def test_a_gradle_project_builds_the_plugin_from_a_clone(clone):
    """First, so that nothing has been built in the clone."""
    project = gradle_project(clone.parent / "beside", block("gradle.md", "includeBuild"))
    assert_profiles(project)


@pytest.fixture(scope="module")
def installed(clone):
    shutil.rmtree(REPOSITORY / "dev/gpuprof", ignore_errors=True)
    assert block("gradle.md", "make") == block("maven.md", "make")
    shell(block("gradle.md", "make"), clone)
    return REPOSITORY / "dev/gpuprof"


def gradle_project(folder: Path, settings: str) -> Path:
    files = {
        "settings.gradle.kts": settings,
        "build.gradle.kts": block("gradle.md", "plugins {"),
        "src/main/java/com/acme/Main.java": MAIN,
    }
    return write(folder, files)


def assert_profiles(project: Path) -> None:
    printed = shell(block("gradle.md", "gradle profileRun"), project)
    out = (project / "build/gpuprof/profileRun/latest").resolve()
    assert Recording(out).region("work")["calls"] == 1
    assert (out / "trace.json.gz").is_file()
    assert "Regions" in printed and f"See the profile at: file://{out.parent.parent}" in printed


@pytest.mark.usefixtures("installed")
def test_a_gradle_project_takes_the_plugin_from_the_local_repository(tmp_path):
    project = gradle_project(tmp_path, block("gradle.md", "mavenLocal"))
    # The manual's other settings must compile. The budgets would fail the run, so they are off.
    parts = ("addProfileTask", "gpuWait =", "budgets {", "includeTags")
    with (project / "build.gradle.kts").open("a") as build:
        build.writelines(block("gradle.md", part) for part in parts)
        build.write("gpuprof.budgets.enabled = false")
    assert_profiles(project)


@pytest.mark.usefixtures("installed")
def test_an_example_that_is_copied_out_is_profiled_as_it_is(tmp_path):
    example = ROOT / "examples/javacpp-training"
    shutil.copytree(example / "src", tmp_path / "src")
    shutil.copy(example / "build.gradle.kts", tmp_path)
    write(tmp_path, {"settings.gradle.kts": block("gradle.md", "mavenLocal")})
    natives = f"'-Dorg.bytedeco.javacpp.cachedir={TOOLS / 'torch-natives/javacpp'}'"
    command = "gradle profileRun --args='--steps 3'"
    shell(command, tmp_path, JAVA_TOOL_OPTIONS=natives, OMP_WAIT_POLICY="passive")
    recording = Recording(tmp_path / "build/gpuprof/profileRun/latest")
    assert recording.region("backward")["calls"] == 3
    assert recording.slices("cpu_op", "aten::conv2d")


@pytest.fixture(scope="module")
def published(clone):
    folder = clone.parent / "our repository"
    # Without the cross tools, publishing for other machines must be asked for.
    has_both = len(list((ROOT / "build/native").glob("linux-*"))) == 2
    choice = {} if has_both else {"GPUPROF_NATIVE": "host"}
    shell(f"make publish REPOSITORY='{folder}'", clone, **choice)
    return folder / "dev/gpuprof"


def test_a_published_folder_has_what_the_local_repository_has(installed, published):
    def artifacts(folder):
        return {path.name for path in folder.rglob("*") if path.suffix in (".jar", ".pom")}

    assert artifacts(published) == artifacts(installed)


@pytest.mark.parametrize(
    "name", ["gpuprof-agent", "gpuprof-annotations", "gpuprof-gradle-plugin", "gpuprof-spark"]
)
def test_each_publication_has_sources_javadoc_a_licence_and_no_dependencies(published, name):
    [pom] = (published / name).glob("*/*.pom")
    model = ElementTree.parse(pom)
    assert model.findtext("{*}licenses/{*}license/{*}name") == "Apache-2.0"
    assert model.findtext("{*}description") and model.find(".//{*}dependency") is None
    for classifier, suffix in [("", ".class"), ("-sources", ".java"), ("-javadoc", "index.html")]:
        with zipfile.ZipFile(pom.with_name(f"{pom.stem}{classifier}.jar")) as jar:
            assert any(entry.endswith(suffix) for entry in jar.namelist())
            assert jar.read("META-INF/LICENSE") == (ROOT / "LICENSE").read_bytes()


@pytest.fixture
def maven_project(installed, tmp_path):
    pom = POM.format(
        dependency=block("maven.md", "<dependency>"),
        profile=block("maven.md", "<profile>"),
        programs=PROGRAMS / "programs.jar",
    )
    files = {
        "pom.xml": pom,
        "src/main/java/com/acme/Main.java": MAIN,
        "src/test/java/com/acme/MainTest.java": TEST,
    }
    project = write(tmp_path / "my project, too", files)
    (project / REPOSITORY_LINK).symlink_to(REPOSITORY)
    return project


def test_maven_profiles_a_program(maven_project):
    printed = shell(block("maven.md", "exec:exec"), maven_project)
    assert Recording(maven_project / "target/gpuprof/run").region("work")["calls"] == 1
    assert "target/gpuprof/run/trace.json.gz" in printed


def test_maven_profiles_tests_and_the_jar_checks_their_budgets(maven_project):
    libraries = os.pathsep.join([FakeCuda().env["LD_LIBRARY_PATH"], str(NATIVE)])
    shell(block("maven.md", "clean test"), maven_project, LD_LIBRARY_PATH=libraries)
    [fork] = (maven_project / "target/gpuprof").glob("test-*")
    assert "memory=stacks" in (fork / "report.txt").read_text()
    verdicts = shell(block("maven.md", "check target"), maven_project)
    assert 'launches of "forward": 2, and the limit is 200' in verdicts
