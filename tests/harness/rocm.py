"""The AMD GPU that a child process gets: the fake one, or this machine's."""

from pathlib import Path

from harness.paths import TOOLS, tool


def rocm_headers() -> Path:
    """AMD's real headers for HIP, HSA and a part of rocprofiler-sdk."""
    headers = TOOLS / "rocm-headers"
    return headers if headers.exists() else tool("rocm-headers")
