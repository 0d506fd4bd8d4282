"""Any text in a name goes from a JVM into every command's output, and stays text there."""

import base64
import csv
import io
import json
import re
import subprocess
import unicodedata
import zipfile

import pytest

from harness import AGENT_JAR, FakeCuda, Recording, gpuprof
from harness.control import ctl
from harness.programs import BRIDGE_ARGS, PROGRAMS_JAR
from harness.recording import parse_json
from harness.trace_processor import query

# What a terminal obeys, and a line that would pass for one of the report's own.
BIDI = "\u202e\u2066\u200f\u200e\u061c"
STEERING = f"\x1b]0;title\x07\x9b2J\x7f\r\nFORGED {BIDI}\u2028\x85"
TEXTS = [
    STEERING,
    "nul\0 and \U0001f600",
    "half \ud83d of \U0001f600\0",
    "\U0001f469\u200d\U0001f4bb \u732b e\u0301",
    "\"'`\\,;\t 12",
    "=cmd|' /C calc'!A0",
    "\t@SUM(1)",
    "</script><!--<img src=x onerror=alert(1)>",
    "# %s%n{}$(id)",
]
KERNEL_BYTES = [
    *(text.replace("\0", "").encode(errors="surrogatepass") for text in TEXTS[:-1]),
    b"\xff\xc3(\x9b2J",
]
# Half of a surrogate pair, and bytes that are not UTF-8, have no spelling in any output.
NAMES = [text.replace("\ud83d", "\ufffd") for text in TEXTS]
KERNELS = [name.decode(errors="replace") for name in KERNEL_BYTES]
NATIVE_THREADS = [name[:15].decode(errors="replace") for name in KERNEL_BYTES]
METHOD = "m\x1b7\nFORGED\u200f\U0001f600"
SOURCE = "=S;\x9b\nFORGED\ud83d\U0001f600.java"
FOLDER = "out \"'$(id);\x1b[2J\x9b\nFORGED\u200f\u732b\U0001f600"


def constant(text):
    """As a class file spells it."""
    units = text.encode("utf-16-be", errors="surrogatepass")
    halves = (chr(int.from_bytes(units[at : at + 2])) for at in range(0, len(units), 2))
    spelled = "".join(halves).encode(errors="surrogatepass")
    return len(spelled).to_bytes(2) + spelled


def start(jvm, *jvm_args, count=None, **launch):
    """The program's method and its source file get names that no compiler would give."""
    code = zipfile.Path(PROGRAMS_JAR, "programs/Texts.class").read_bytes()
    for old, new in [("renamedByTheTest", METHOD), ("Texts.java", SOURCE)]:
        code = code.replace(constant(old), constant(new))
    (jvm.folder / "programs").mkdir(exist_ok=True)
    (jvm.folder / "programs/Texts.class").write_bytes(code)
    units = (text.encode("utf-16-be", errors="surrogatepass") for text in TEXTS)
    pairs = [b":".join(map(base64.b64encode, it)) for it in zip(units, KERNEL_BYTES, strict=True)]
    child = jvm.start(
        "programs.Texts",
        *(pair.decode() for pair in pairs[:count]),
        classpath=[jvm.folder, PROGRAMS_JAR],
        cuda=FakeCuda(),
        jvm_args=[*BRIDGE_ARGS, *jvm_args],
        **launch,
    )
    child.await_line("ready")
    return child


def finish(child):
    child.send_line()
    return child.wait()


def assert_inert(text):
    steering = {"Cc", "Zl", "Zp"}
    unseen = {c for c in text if unicodedata.category(c) in steering or c in BIDI}
    assert unseen <= {"\n"}
    assert re.findall(r"\n *FORGED.*", text) == []


@pytest.fixture(scope="module")
def run(module_jvm):
    return finish(start(module_jvm, options="stacks=java,pc=exact"))


@pytest.fixture(scope="module")
def other_run(module_jvm):
    return finish(start(module_jvm, options="keep=1min,dump_slow=*FORGED*:1ms", count=1))


def test_names_arrive_unchanged_in_the_report(run):
    assert set(run.regions) == {*NAMES, "step"}
    for rows, names in [("marks", NAMES), ("counters", NAMES), ("kernels", KERNELS)]:
        assert {row["name"] for row in run.report[rows]} == set(names)
    line = f"programs.Texts.{METHOD}({SOURCE}:".replace("\ud83d", "\ufffd")
    assert any(row["line"].startswith(line) for row in run.report["java_lines"]["lines"])


def test_names_arrive_unchanged_in_the_trace(run):
    steps = run.slices("user_annotation", "step")
    assert [run.thread_name(step) for step in steps] == NAMES
    assert [list(step["args"].values())[1] for step in steps] == NAMES
    launchers = [run.thread_name(call) for call in run.slices("cuda_driver", "cuLaunchKernel")]
    assert launchers[1::2] == NATIVE_THREADS
    kernels = run.slices("kernel")[::2]
    assert [(k["name"], k["args"]["region"]) for k in kernels] == [
        *zip(KERNELS, NAMES, strict=True)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("file", ["trace.json", "trace.pftrace"])
def test_perfetto_reads_them_without_complaint(run, tmp_path, file):
    gpuprof("export", run.out, "-o", tmp_path / file)
    found = query(
        tmp_path / file,
        problems="select name from stats where severity != 'info' and value > 0",
        kernels="select hex(name) as bytes from slice where category = 'kernel' order by ts",
    )
    assert found["problems"] == []
    names = [bytes.fromhex(name).decode() for (name,) in found["kernels"][::2]]
    if file == "trace.json":
        # Its reader of JSON leaves the escapes in some names as they are.
        meant = {json.dumps(name, ensure_ascii=False)[1:-1]: name for name in KERNELS}
        names = [meant.get(name, name) for name in names]
    assert names == KERNELS


def test_what_the_agent_prints_and_writes_cannot_steer_a_terminal(run, other_run):
    assert any("FORGED" in line and "the dump is in" in line for line in other_run.agent_lines)
    [dump] = (other_run.out / "dumps").iterdir()
    for text in (run.stderr, other_run.stderr, gpuprof("report", dump).stdout):
        assert_inert(text)
        assert r"\u{1b}]0;title" in text
    assert_inert((run.out / "report.txt").read_bytes().decode())


@pytest.mark.parametrize(
    "words",
    [
        ["report", "--top", "100"],
        ["kernel"],
        ["kernel", STEERING],
        ["kernel", "no\x1bsuch"],
        ["diff", "OTHER", "--all"],
        ["check", "--launches", f"{STEERING}=0"],
        ["check", "--launches", "\x1b]0;title=0"],
        ["export", "-o", "-", "--region", "\x1b]0;title"],
        ["export", "-o", "-", "--format", "folded"],
        ["export", "-o", "-", "--format", "html"],
    ],
    ids=ascii,
)
def test_no_command_lets_them_steer_a_terminal(run, other_run, words):
    command, *rest = (other_run.out if word == "OTHER" else word for word in words)
    result = gpuprof(command, run.out, *rest, expect=None)
    assert result.returncode in (0, 1)
    assert_inert(result.stdout + result.stderr)
    assert "]0" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "words", [["report"], ["kernel"], ["kernel", STEERING], ["diff", "OTHER"]], ids=ascii
)
def test_json_has_them_unchanged_and_cannot_steer_a_terminal_either(run, other_run, words):
    command, *rest = (other_run.out if word == "OTHER" else word for word in words)
    printed = gpuprof(command, run.out, *rest, "--json").stdout
    assert_inert(printed)
    assert repr(STEERING) in repr(parse_json(printed))


@pytest.mark.parametrize("table", ["work", "regions", "kernels", "lines"])
def test_a_table_has_them_in_one_cell_each_and_none_is_a_formula(run, table):
    printed = gpuprof("export", run.out, "--format", "csv", "--table", table, "-o", "-").stdout
    header, *rows = csv.reader(io.StringIO(printed), strict=True)
    assert {len(row) for row in rows} == {len(header)}
    cells = {cell for row in rows for cell in row}
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []
    assert_inert(printed.replace("\nFORGED", ""))
    assert table == "lines" or {NAMES[3], "'" + NAMES[5], NAMES[7]} <= cells


def test_folded_stacks_have_each_region_as_one_frame(run):
    lines = gpuprof("export", run.out, "--format", "folded", "-o", "-").stdout.splitlines()
    stacks = [line.rsplit(" ", 1)[0].split(";") for line in lines if line.startswith("step;")]
    assert len({frames[1] for frames in stacks}) == len(stacks) == len(NAMES)
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == run.report["gpu"]["gpu_ns"]


@pytest.mark.parametrize("where", ["option", "environment"])
def test_a_folder_of_any_name_is_used_as_given_and_told_as_text(jvm, where):
    folder = jvm.folder / FOLDER
    flag = f"-javaagent:{AGENT_JAR}=keep=1min" + (f",out={folder}" if where == "option" else "")
    env = {"GPUPROF_OUT": folder} if where == "environment" else {}
    child = start(jvm, flag, count=1, agent=False, env=env)
    said = [gpuprof("ctl", child.pid, request) for request in ("status", "dump", "stop", "start")]
    said.append(gpuprof("ctl", child.pid, "status", "--json"))
    assert ctl(child.pid, "status")["folder"] == str(folder)
    run = finish(child)
    assert STEERING in Recording(folder).regions
    said += [
        gpuprof("finish", folder),
        gpuprof("export", folder, "-o", folder / f"{FOLDER}.csv"),
        gpuprof("open", folder, "--no-browser"),
        gpuprof("check", folder, "--launches", "absent=1", expect=1),
        gpuprof("diff", folder, folder),
        gpuprof("report", folder / FOLDER, expect=1),
    ]
    assert (folder / f"{FOLDER}.csv").exists()
    for text in [run.stderr, *(result.stdout + result.stderr for result in said)]:
        assert_inert(text)


def test_the_command_that_the_agent_suggests_for_such_a_folder_can_be_pasted(jvm):
    folder = jvm.folder / FOLDER
    flag = f"-javaagent:{AGENT_JAR}=export=off"
    run = finish(start(jvm, flag, count=1, agent=False, env={"GPUPROF_OUT": folder}))
    command = run.agent_lines[-1].rpartition(", run: ")[2]
    subprocess.run(["bash", "-c", command], capture_output=True, check=True)
    assert (folder / "report.txt").exists()
