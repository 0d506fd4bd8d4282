"""Options and arguments as people type them, under other locales and with other alphabets."""

import os
import re
import subprocess

import pytest

from agent.support import calls, run_program
from harness import AGENT_JAR, ROOT, Recording, gpuprof, jdk_home
from harness.journal import entries_named

STORED = ROOT / "examples/recordings/mlp"
TYPED = " GPU = Off , EXCLUDE='*#work' , Buffer=64m, GPU-WAIT=1.5 S , EXPORT_WAIT=2MIN,"
# Above the highest id that Linux gives out.
NO_PROCESS = 2**22 + 1
FOLDER = "größe ıİ 日本 🚀"
JAVA_LOCALES = {
    "turkish": ["-Duser.language=tr", "-Duser.country=TR"],
    "german": ["-Duser.language=de", "-Duser.country=DE"],
    "arabic digits": ["-Duser.language=ar", "-Duser.country=SA"],
}


def hello(jvm, options="", flags=(), **launch):
    flags = [f"-javaagent:{AGENT_JAR}={options}", *flags]
    return run_program(jvm, "Endings", "normally", agent=False, jvm_args=flags, **launch)


def settings(out):
    [header] = entries_named(out, "header")
    return header["settings"]


@pytest.mark.parametrize("locale", JAVA_LOCALES)
def test_javas_locale_changes_neither_the_options_nor_the_report(jvm, locale):
    out = jvm.folder / "out"
    run = hello(jvm, f"OUT={out},{TYPED}", JAVA_LOCALES[locale])
    clean = {"gpu": "off", "buffer": "64MB", "gpu_wait": "1500ms", "export_wait": "120s"}
    assert clean.items() <= settings(out).items()
    assert calls(Recording(out)).keys() == {"open"}
    assert re.search(r"[0-9]\.[0-9]+ [µm]?s", run.stderr)


@pytest.mark.parametrize(
    ("jdk", "locale", "way"), [(11, "C", "flag"), (25, "C.UTF-8", "flag"), (17, "C", "variable")]
)
def test_the_output_folder_may_have_any_name(jvm, jdk, locale, way):
    out = jvm.folder / FOLDER
    variables = {"GPUPROF_OUT": out} if way == "variable" else {}
    options = "gpu=off" if variables else f"out={out},gpu=off"
    run = hello(jvm, options, env={"LC_ALL": locale, **variables}, jdk=jdk)
    assert calls(Recording(out))["work"] == 100
    assert f"{FOLDER}/trace.json.gz" in run.stderr


def test_an_emoji_that_java_garbles_is_restored_or_else_refused(jvm):
    flag = f"-javaagent:{AGENT_JAR}=gpu=off,out=🚀run,export=off"
    run_program(jvm, "Endings", "normally", agent=False, env={"JAVA_TOOL_OPTIONS": flag})
    assert settings(jvm.folder / "🚀run")["export"] == "off"
    (jvm.folder / "flags").write_text(flag, encoding="utf-8")
    run = run_program(jvm, "Endings", "normally", agent=False, jvm_args=["@flags"], expect=2)
    [line] = run.agent_lines
    assert "emoji" in line and "GPUPROF_" in line


def test_a_folder_whose_name_is_not_utf8_is_refused_and_no_other_is_made(jvm):
    out = jvm.folder / os.fsdecode("größe".encode("latin-1"))
    [line] = hello(jvm, env={"GPUPROF_OUT": out}, expect=2).agent_lines
    assert "GPUPROF_OUT" in line and "not UTF-8" in line
    assert not list(jvm.folder.glob("gr*"))


def test_the_command_takes_any_path_in_the_c_locale(tmp_path):
    out = tmp_path / FOLDER
    out.symlink_to(STORED)
    export = tmp_path / f"{FOLDER}.CSV"
    said = gpuprof("export", out, "-o", export, "--table", "KERNELS", env={"LC_ALL": "C"}).stderr
    assert export.name in said and export.read_text().count("\n") > 1


def test_the_jar_refuses_an_argument_that_java_could_not_decode(jvm):
    def export(locale):
        words = [jdk_home(17) / "bin/java", f"-Duser.home={jvm.home}", "-jar", AGENT_JAR]
        words += ["export", STORED, "-o", jvm.folder / "größe.csv"]
        env = jvm.environment(extra={"LC_ALL": locale})
        return subprocess.run(words, env=env, capture_output=True, text=True, check=False)

    refused = export("C")
    assert refused.returncode == 1 and "LC_ALL=C.UTF-8" in refused.stderr
    assert export("C.UTF-8").returncode == 0
    assert [path.name for path in jvm.folder.glob("*.csv")] == ["größe.csv"]


@pytest.mark.parametrize(
    "words",
    [
        ["attach", NO_PROCESS, "--duration", "1,5s"],
        ["attach", NO_PROCESS, "--options", "buffer=1,5GB"],
        ["ctl", NO_PROCESS, "start", "--duration", "1,5s"],
        ["record", "--options", "gpu_wait=0,5s", "--", "true"],
        ["export", STORED, "-o", "-", "--time", "0,5s..1s"],
        ["diff", STORED, STORED, "--threshold", "2,5%"],
        ["check", STORED, "--peak-memory", "1,5GB"],
        ["check", STORED, "--launches", "step=1,000"],
    ],
    ids=lambda words: words[0],
)
def test_a_comma_in_a_number_is_named_before_anything_is_done(words):
    assert "without a comma, as in 1.5" in gpuprof(*words, expect=2).stderr
