"""Runs the gpuprof command."""

import subprocess
from collections.abc import Mapping

from harness.paths import COMMAND


def gpuprof(
    *args: object, env: Mapping[str, str] | None = None, expect: int | None = 0
) -> subprocess.CompletedProcess[str]:
    command = [str(COMMAND), *map(str, args)]
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", env=env, timeout=120, check=False
    )
    assert expect in (None, result.returncode), (
        f"{' '.join(command)} exited with {result.returncode}:\n{result.stdout}{result.stderr}"
    )
    return result
