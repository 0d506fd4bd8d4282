"""The GPU that a child process gets: the fake one, or this machine's."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from harness.paths import NATIVE, cuda_sdk


@dataclass(frozen=True)
class FakeCuda:
    """The fake driver, and unless `with_cupti` is false its libcupti, on the loader's path.

    `settings` are the FAKE_CUDA_* variables of tests/fake-cuda/settings.h, in lower case and
    without the prefix.
    """

    major: int = 13
    with_cupti: bool = True
    settings: dict[str, object] = field(default_factory=dict)

    @property
    def driver(self) -> Path:
        return NATIVE / f"fake-{self.major}/driver/libcuda.so.1"

    @property
    def cupti(self) -> Path:
        return NATIVE / f"fake-{self.major}/cupti/libcupti.so.{self.major}"

    @property
    def options(self) -> str:
        return ""

    @property
    def env(self) -> dict[str, str]:
        libraries = [self.driver, self.cupti] if self.with_cupti else [self.driver]
        return {
            "LD_LIBRARY_PATH": os.pathsep.join(str(library.parent) for library in libraries),
            **{f"FAKE_CUDA_{key.upper()}": str(value) for key, value in self.settings.items()},
        }


@dataclass(frozen=True)
class RealCuda:
    """This machine's driver, with its own libcupti or with that of one release's wheel."""

    wheel: str | None = None

    @property
    def cupti(self) -> Path | None:
        if self.wheel is None:
            return None
        return cuda_sdk(self.wheel) / f"lib/libcupti.so.{self.wheel.partition('.')[0]}"

    @property
    def options(self) -> str:
        return f"cupti={self.cupti}" if self.cupti else ""

    @property
    def env(self) -> dict[str, str]:
        kept = ("LD_LIBRARY_PATH", "CUDA_HOME", "CUDA_PATH", "CUDA_VISIBLE_DEVICES")
        return {name: os.environ[name] for name in kept if name in os.environ}


Cuda = FakeCuda | RealCuda
