"""Every command that reads a recording, on a stored one whose files have come to harm."""

import json
import os
import shutil

import pytest

from harness import ROOT, Recording, gpuprof
from harness.journal import entries_of, journal_of

WHOLE = ROOT / "examples/recordings/kernels-instructions-and-samples"
FORMATS = ["chrome", "perfetto", "pprof", "folded", "csv", "html"]


def every_command(out):
    """What each printed, and its exit code, by its name."""
    commands = {
        "report": ["report", out],
        "kernel": ["kernel", out],
        "diff": ["diff", WHOLE, out],
        "check": ["check", out, "--peak-memory", "1TB"],
        "open": ["open", out, "--no-browser", "--nvdisasm", "off"],
        "finish": ["finish", out],
        **{kind: ["export", out, "--format", kind, "-o", out / "export"] for kind in FORMATS},
    }
    results = {name: gpuprof(*words, expect=None) for name, words in commands.items()}
    return {name: (run.returncode, run.stdout + run.stderr) for name, run in results.items()}


def blocks_of(segment):
    blocks = []
    while segment:
        length = 28 + int.from_bytes(segment[8:12], "little")
        blocks.append(segment[:length])
        segment = segment[length:]
    return blocks


@pytest.fixture
def files(tmp_path):
    """A copy, with its first and its last block in segments of their own."""
    folder = shutil.copytree(WHOLE / "recording", tmp_path / "recording")
    first, *middle, last = blocks_of((folder / "segment-000001").read_bytes())
    assert middle
    for number, blocks in enumerate([[first], middle, [last]], 1):
        (folder / f"segment-{number:06}").write_bytes(b"".join(blocks))
    return folder


def cut_short(path):
    os.truncate(path, path.stat().st_size - 20)


def flip(offset):
    def flipped(path):
        content = bytearray(path.read_bytes())
        content[offset] ^= 0x10
        path.write_bytes(content)

    return flipped


def replace_by(make):
    def replaced(path):
        path.unlink(missing_ok=True)
        make(path)

    return replaced


def swap_with(name):
    def swapped(path):
        mine, theirs = path.read_bytes(), path.with_name(name).read_bytes()
        path.write_bytes(theirs)
        path.with_name(name).write_bytes(mine)

    return swapped


def repeat(path):
    path.write_bytes(path.read_bytes() * 2)


def from_the_future(**changes):
    def rewritten(path):
        header, *rest = entries_of(path.read_text())
        fields = json.loads(header)["header"] | {"format": 2, "gpuprof": "9.1.0"} | changes
        path.write_text(journal_of([json.dumps({"header": fields}), *rest]))

    return rewritten


FIFO, FOLDER = replace_by(os.mkfifo), replace_by(os.mkdir)
DANGLING = replace_by(lambda path: path.symlink_to("nowhere"))
LAST = "segment-000003"
HARMS = {
    "segment cut short": (LAST, cut_short, LAST),
    "segment flipped": (LAST, flip(40), f"{LAST}, from byte 0"),
    "segment missing": (LAST, os.unlink, "copy the whole folder again"),
    "segment is a fifo": (LAST, FIFO, f"{LAST} can't be read (not a plain file)"),
    "segment is a folder": (LAST, FOLDER, f"{LAST} can't be read (not a plain file)"),
    "segment is a dead link": (LAST, DANGLING, f"{LAST} can't be read"),
    "segment copied twice": (LAST, repeat, "more than the"),
    "segments swapped": (LAST, swap_with("segment-000001"), "not in the order of their times"),
    "ring is a fifo": ("ring", FIFO, "ring can't be read (not a plain file)"),
    "ring is a folder": ("ring", FOLDER, "ring can't be read (not a plain file)"),
    "cut is a fifo": ("cut-000001", FIFO, "cut can't be read (not a plain file)"),
    "journal cut short": ("journal", cut_short, "the last records may be missing"),
    "journal flipped": ("journal", flip(-20), "journal"),
    "header flipped": ("journal", flip(30), "the journal's header is damaged"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_what_is_whole_is_read_and_the_damage_is_named(files, harm):
    name, do_harm, named = HARMS[harm]
    do_harm(files / name)
    results = every_command(files.parent)
    for command, (code, printed) in results.items():
        assert code == (command == "check"), f"{command}: {printed}"
        if command in ("report", "kernel", "finish"):
            assert named in " ".join(printed.split()), command
        else:
            assert any(word in printed for word in ("lost", "died", "incomplete")), command
    assert Recording(files.parent).report["gpu"]["kernels"] > 0


def test_swapped_segments_give_the_figures_of_the_whole(files):
    swap_with("segment-000001")(files / LAST)
    found, whole = Recording(files.parent).report, Recording(WHOLE).report
    assert (found["gpu"], found["regions"]) == (whole["gpu"], whole["regions"])


def as_after_a_kill(files):
    """The clock begins at zero, and the ring has a switch to thread 1 and three marks."""
    start = [{"header": {"format": 1}}, {"start": {"time": 0}}]
    (files / "journal").write_text(journal_of(map(json.dumps, start)))
    ring = bytearray(8192 + 16384)
    ring[:12] = b"GPURING1" + (1).to_bytes(4, "little")
    records = bytes([1, 2, 0, 1] + 3 * [20, 3, 2, 1, 0])
    ring[4096:4100] = (1 << 24 | len(records)).to_bytes(4, "little")
    ring[8192 : 8192 + len(records)] = records
    (files / "ring").write_bytes(ring)


@pytest.mark.parametrize("number", [1, 2])
def test_a_missing_segment_is_noticed_in_a_crashed_recording_too(files, number):
    as_after_a_kill(files)
    (files / f"segment-{number:06}").unlink()
    assert f"before segment-{number + 1:06} is missing" in gpuprof("report", files).stdout


def test_a_ring_that_is_cut_short_gives_its_whole_records(tmp_path):
    as_after_a_kill(tmp_path)
    os.truncate(tmp_path / "ring", 8192 + 16)
    report = Recording(tmp_path).report
    assert report["marks"][0]["count"] == 2
    assert "the ring, from byte 8192, is damaged" in report["notices"][0]


REFUSALS = {
    "newer": (from_the_future(), "use gpuprof 9.1.0 or later"),
    "newer with other fields": (from_the_future(pid="a", settings=[]), "use gpuprof 9.1.0"),
    "missing": (os.unlink, "has segments but no journal"),
    "a fifo": (FIFO, "has segments but no journal"),
    "a folder": (FOLDER, "has segments but no journal"),
    "empty": (lambda path: os.truncate(path, 0), "it is damaged"),
    "swapped with a segment": (swap_with(LAST), "it is damaged"),
}


@pytest.mark.parametrize("journal", REFUSALS)
def test_without_a_journal_that_it_knows_each_command_says_why_in_one_line(files, journal):
    do_harm, cause = REFUSALS[journal]
    do_harm(files / "journal")
    for command, (code, printed) in every_command(files.parent).items():
        [line] = printed.splitlines()
        assert code == 1 and cause in line, command
    assert [path.name for path in files.parent.iterdir()] == ["recording"]


@pytest.mark.parametrize("do_harm", [FIFO, FOLDER])
def test_a_code_object_that_is_no_file_is_named(files, do_harm):
    do_harm(files / "code-000001")
    assert "not a plain file" in gpuprof("kernel", files, "1", "--json").stdout


def test_a_name_that_would_demangle_to_gigabytes_stays_as_it_is(files):
    doublings = "".join(f"S0_IS{level}_S{level}_E" for level in "123456789ABCDEFGHIJKLMNOPQRSTUV")
    name = f"_Z1f1A1BIS_S_E{doublings}"
    entries = [json.loads(entry) for entry in entries_of((files / "journal").read_text())]
    kernel = Recording(WHOLE).report["kernels"][0]["name"]
    for entry in entries:
        if entry.get("name", {}).get("text") == kernel:
            entry["name"]["text"] = name
    (files / "journal").write_text(journal_of(map(json.dumps, entries)))
    assert Recording(files.parent).report["kernels"][0]["name"] == name
