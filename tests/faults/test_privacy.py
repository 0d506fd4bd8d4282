"""What gpuprof writes is its owner's alone, and goes through nobody's link."""

import os
import stat

import pytest

from control.support import OTHER, needs_other_users
from harness import gpuprof
from harness.attach import attaching
from harness.flood import Flood
from harness.programs import fake

QUIET = "gpu=off,jvm=off"
FORMATS = ("chrome", "perfetto", "pprof", "folded", "csv", "html")


@pytest.fixture
def no_umask(jvm):
    """Once the home is made. Any other mask only takes permissions away."""
    before = os.umask(0)
    yield
    os.umask(before)


@pytest.fixture
def out(jvm):
    program = Flood(jvm, options=f"{QUIET},export=off")
    program.make("arguments")
    return program.finish().out


@pytest.fixture
def shared(tmp_path):
    folder = tmp_path / "shared"
    folder.mkdir()
    folder.chmod(0o777)
    return folder


@pytest.fixture
def victim(tmp_path):
    folder = tmp_path / "victim"
    folder.mkdir()
    (folder / "file").write_text("precious")
    yield folder
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"file": "precious"}


def mode(path):
    return stat.S_IMODE(path.lstat().st_mode)


def open_to_others(*roots):
    paths = [path for root in roots for path in (root, *root.rglob("*"))]
    return [str(path) for path in paths if mode(path) & 0o077]


def plant_as_another_user(link, target):
    link.symlink_to(target)
    os.lchown(link, OTHER, OTHER)


@pytest.mark.usefixtures("no_umask")
def test_the_agents_files_are_private_while_it_runs_and_afterwards(jvm):
    out = jvm.folder / "made/on/the/way"
    program = Flood(jvm, fake(), options=f"out={out},keep=1MB,pc=on")
    program.make("launches", 3)
    program.make("dumps")
    assert {"ring", "dumps", "trace.json.gz"} <= {path.name for path in out.rglob("*")}
    assert open_to_others(out, *jvm.tmp.iterdir()) == []
    program.finish()
    assert open_to_others(out) == []
    assert {mode(folder) for folder in out.parents[:3]} == {0o755}
    assert {mode(jvm.home / folder) for folder in (".cache", ".cache/gpuprof")} == {0o700}


@pytest.mark.usefixtures("no_umask")
def test_exports_are_private(out, tmp_path):
    files = [tmp_path / f"export.{format}" for format in FORMATS]
    for format, file in zip(FORMATS, files, strict=True):
        gpuprof("export", out, "--format", format, "-o", file)
    gpuprof("open", out, "--no-browser", "-o", tmp_path / "page.html")
    gpuprof("open", out, "--no-browser")
    gpuprof("finish", out)
    assert open_to_others(out, tmp_path / "page.html", *files) == []


@pytest.mark.parametrize("name", ["trace.json.gz", "report.txt", "report.html"])
@pytest.mark.parametrize("suffix", ["", ".part"])
def test_nothing_is_written_through_what_has_the_name_of_an_output(out, victim, name, suffix):
    pipe, place = out.parent / "pipe", out / f"{name}{suffix}"
    os.mkfifo(pipe)
    listener = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    command = ["open", out, "--no-browser"] if name.endswith("html") else ["finish", out]
    for plant in (
        lambda: place.symlink_to(victim / "file"),
        lambda: place.symlink_to(victim / "absent"),
        lambda: place.symlink_to(pipe),
        lambda: place.hardlink_to(victim / "file"),
        lambda: place.hardlink_to(pipe),
        lambda: (place.touch(), place.chmod(0o666)),
    ):
        (out / name).unlink(missing_ok=True)
        plant()
        gpuprof(*command)
        written = (out / name).lstat()
        assert (written.st_mode, written.st_nlink) == (stat.S_IFREG | 0o600, 1)
        assert os.read(listener, 1) == b""
    os.close(listener)


@pytest.mark.parametrize("name", ["recording", "report.txt"])
def test_a_folder_with_a_link_in_the_place_of_an_output_is_passed_over(jvm, shared, victim, name):
    (shared / name).symlink_to(victim / "absent")
    Flood(jvm, options=f"{QUIET},out={shared}").finish()
    assert [path.name for path in shared.iterdir()] == [name]
    assert (jvm.folder / "shared-2/report.txt").is_file()


def test_the_users_own_link_in_a_shared_folder_is_followed(jvm, shared):
    (shared / "link").symlink_to(jvm.home)
    Flood(jvm, options=f"{QUIET},out={shared}/link").finish()
    assert (jvm.home / "report.txt").is_file()


def test_another_users_link_is_not_followed_to_an_output_folder(jvm, shared, victim):
    needs_other_users()
    plant_as_another_user(shared / "link", victim)
    (shared / "mine").symlink_to("link")
    for name in ("link", "mine"):
        Flood(jvm, options=f"{QUIET},out={shared / name}").finish()
        assert (shared / f"{name}-2/report.txt").is_file()
    [line] = Flood(jvm, options=f"{QUIET},out={shared}/link/below").finish().agent_lines
    assert "another user's link" in line and "out=" in line


def test_another_users_link_is_not_followed_to_an_export(out, shared, victim):
    needs_other_users()
    plant_as_another_user(shared / "folder", victim)
    plant_as_another_user(shared / "file.json", victim / "file")
    for file in ("folder/trace.json", "file.json"):
        refusal = gpuprof("export", out, "-o", shared / file, expect=1)
        assert "another user's link" in refusal.stderr


def test_an_attach_follows_no_link_that_came_during_its_capture(jvm, shared, victim):
    program = Flood(jvm, options=f"{QUIET},start=manual")
    with attaching(program.child.pid, shared) as command:
        (shared / "recording").rmdir()
        (shared / "recording").symlink_to(victim)
        command.terminate()
        assert command.wait(60) == 1
