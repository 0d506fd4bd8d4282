"""A folder whose disk fills up, turns read-only, slows down or hangs: tests/native/bad_disk.c."""

from pathlib import Path

from harness.paths import NATIVE


class BadDisk:
    def __init__(self, folder: Path, state_file: Path) -> None:
        """It affects the children that are given `env`."""
        self._state = state_file
        state_file.write_text("ok")
        library = NATIVE / "libbad_disk.so"
        self.env = {"LD_PRELOAD": library, "BAD_DISK_FOLDER": folder, "BAD_DISK_STATE": state_file}

    def becomes(self, state: str) -> None:
        """One of "ok", "full", "read-only", "slow" and "hung"."""
        with self._state.open("r+") as mapped:
            mapped.write(state[0])
