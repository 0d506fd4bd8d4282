"""The licences of what the jar and the command contain."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from harness import AGENT_JAR, ROOT
from harness.paths import DIST

NOTICES = "THIRD-PARTY-NOTICES.txt"
MIT = "Copyright Someone\n\nPermission is hereby granted"


def test_the_jar_and_the_command_come_with_the_same_notices():
    with zipfile.ZipFile(AGENT_JAR) as jar:
        assert jar.read(f"META-INF/{NOTICES}") == (DIST / NOTICES).read_bytes()


def test_every_crate_that_cargo_links_is_listed():
    options = ["--locked", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree = subprocess.check_output(["cargo", "tree", *options], cwd=ROOT, text=True)
    linked = set(re.findall(r"^(\S+) v(\S+)(?: \(\*\))?$", tree, re.MULTILINE))
    listed = set(re.findall(r"^(\S+) (\d\S*?)[: ]", (DIST / NOTICES).read_text(), re.MULTILINE))
    assert len(linked) > 20 and linked <= listed


def test_code_inside_crates_and_asm_are_credited_under_their_permissive_choice():
    text = (DIST / NOTICES).read_text()
    for holder in ("Intel Corporation", "Meta Platforms", "NVIDIA Corporation", "INRIA"):
        assert holder in text
    assert "(with Intel's ITT API): BSD-3-Clause\n" in text
    assert "GNU GENERAL PUBLIC LICENSE" not in text


def notices_with(folder, licence, files, jars=""):
    """Runs the generator on a project with one dependency."""
    package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    contents = {
        "app/Cargo.toml": package.format("app")
        + '[workspace]\n[dependencies]\nguest = { path = "../guest" }',
        "app/src/lib.rs": "",
        "app/agent/gradle.lockfile": jars,
        "guest/Cargo.toml": package.format("guest") + (f'license = "{licence}"' if licence else ""),
        "guest/src/lib.rs": "",
        **{f"guest/{name}": text for name, text in files.items()},
    }
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    app = folder / "app"
    shutil.copy(ROOT / "LICENSE", app)
    subprocess.run(["cargo", "generate-lockfile", "--offline", "--quiet"], cwd=app, check=True)
    command = [sys.executable, ROOT / "scripts/notices.py", app]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("licence", "chosen"),
    [
        ("GPL-2.0-only OR MIT", "MIT"),
        ("Apache-2.0/MIT", "MIT"),
        ("(MPL-2.0 OR MIT) AND Unicode-3.0", "MIT AND Unicode-3.0"),
        ("GPL-3.0-only AND ISC OR MIT", "MIT"),
    ],
)
def test_a_permissive_choice_is_taken(tmp_path, licence, chosen):
    result = notices_with(tmp_path, licence, {"LICENSE": MIT})
    assert f"guest 1.0.0: {chosen}\n" in result.stdout and MIT in result.stdout


@pytest.mark.parametrize(
    ("licence", "files", "cause"),
    [
        ("GPL-3.0-only", {"LICENSE": MIT}, "no permissive licence"),
        ("(MIT OR Apache-2.0) AND MPL-2.0", {"LICENSE": MIT}, "no permissive licence"),
        (None, {"LICENSE": MIT}, "it states none"),
        ("MIT", {}, "without the text"),
        ("MIT", {"LICENSE": MIT, "c/COPYING": " GNU GENERAL PUBLIC LICENSE"}, "c/COPYING"),
    ],
)
def test_any_other_crate_fails_the_build(tmp_path, licence, files, cause):
    result = notices_with(tmp_path, licence, files)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and "guest" in line and cause in line


def test_a_new_jar_in_the_agent_fails_the_build(tmp_path):
    result = notices_with(tmp_path, "MIT", {"LICENSE": MIT}, "org.new:jar:1=runtimeClasspath")
    assert result.returncode == 1 and "org.new:jar:1" in result.stderr
