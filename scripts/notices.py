"""Prints the licence notices of what the jar and the command contain, from the lock files.

Usage: notices.py ROOT [ZIG_LICENCE]. Fails on a licence that is not known to be permissive.
It runs on the system's Python, so it keeps to 3.8 and the standard library.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

TARGETS = ("x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu")
APACHE = "Apache-2.0"
# Where a crate offers a choice, we take the first of these.
PERMISSIVE = (
    *("MIT", "BSD-2-Clause", "BSD-3-Clause", "ISC", "Zlib", "0BSD", APACHE),
    *("Apache-2.0 WITH LLVM-exception", "Unicode-3.0", "Unlicense", "BSL-1.0"),
)
LICENCE_FILE = re.compile(r"(LICEN[CS]ES/.*|(LICEN[CS]E|COPYING|COPYRIGHT|NOTICE)[^/]*)$", re.I)
COPYLEFT_TEXT = re.compile(r"\s*(GNU \w* ?GENERAL PUBLIC LICENSE|Mozilla Public License)")

# C code inside crates. A copyleft text in any other crate is an error.
OFFERED_UNDER_GPL_TOO = {"ittapi-sys", "zstd-sys"}
CONTENTS = {
    "ittapi-sys": "Intel's ITT API",
    "nvtx": "NVTX, copyright 2009-2020 NVIDIA Corporation, Apache-2.0 WITH LLVM-exception",
    "zstd-sys": "Zstandard",
}
# Jars carry no licence text, so each group's is kept in the repository.
JAVA_GROUPS = {
    "org.ow2.asm": ("BSD-3-Clause", "agent/src/main/resources/META-INF/LICENSE-ASM"),
}


class Part(NamedTuple):
    title: str
    licence: str
    texts: list[str]


class NoticeError(Exception):
    pass


def choices(expression: str) -> list[list[str]]:
    """The sets of licences that satisfy an SPDX expression. Old crates write OR as a slash."""
    tokens = re.findall(r"[()]|[^\s()]+(?: WITH [^\s()]+)?", expression.replace("/", " OR "))

    def take(token: str) -> bool:
        found = tokens[:1] == [token]
        del tokens[:found]
        return found

    def either() -> list[list[str]]:
        first = both()
        return first + either() if take("OR") else first

    def both() -> list[list[str]]:
        if take("("):
            first = either()
            take(")")
        else:
            first = [[tokens.pop(0)]] if tokens else []
        rest = both() if take("AND") else [[]]
        return [left + right for left in first for right in rest]

    found = either()
    return [] if tokens else found


def linked_crates(root: Path) -> list[dict[str, Any]]:
    """Without macros, build scripts and test libraries, which leave no code in the binaries."""
    command = ["cargo", "metadata", "--quiet", "--locked", "--format-version=1"]
    command += [f"--filter-platform={target}" for target in TARGETS]
    metadata = json.loads(subprocess.check_output(command, cwd=root))
    packages = {package["id"]: package for package in metadata["packages"]}
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    ours = set(metadata["workspace_default_members"])
    pending, linked = list(ours), set()
    while pending:
        crate = pending.pop()
        if crate in linked or any("proc-macro" in t["kind"] for t in packages[crate]["targets"]):
            continue
        linked.add(crate)
        pending += [e["pkg"] for e in edges[crate] if any(not k["kind"] for k in e["dep_kinds"])]
    return sorted((packages[crate] for crate in linked - ours), key=lambda p: (p["name"], p["id"]))


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")


def licence_texts(crate: dict[str, Any], chosen: list[str]) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    texts = []
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        name = file.relative_to(folder).as_posix()
        if file.suffix == ".rs" or not LICENCE_FILE.search(name):
            continue
        if COPYLEFT_TEXT.match(read(file)):
            if crate["name"] not in OFFERED_UNDER_GPL_TOO:
                raise NoticeError(f"{crate['name']} has a copyleft licence in {name}")
        elif "/" in name or "apache" not in name.lower() or APACHE in " ".join(chosen):
            texts.append(read(file))
    return texts


def crate_part(crate: dict[str, Any], crates: list[dict[str, Any]], apache: str) -> Part:
    title, offer = f"{crate['name']} {crate['version']}", crate["license"] or ""
    allowed = [choice for choice in choices(offer) if set(choice) <= set(PERMISSIVE)]
    if not allowed:
        raise NoticeError(f"{title} has no permissive licence (it states {offer or 'none'})")
    chosen = min(allowed, key=lambda choice: max(map(PERMISSIVE.index, choice)))
    texts = licence_texts(crate, chosen)
    # Only Apache's text names no holder, so only it can be supplied for a crate that lacks one.
    if [APACHE] in allowed and not any("Permission is hereby granted" in text for text in texts):
        chosen, texts = [APACHE], licence_texts(crate, [APACHE])
        if not any("TERMS AND CONDITIONS" in text for text in texts):
            texts.append(apache)
    for sibling in crates:
        if not texts and (sibling["name"], sibling["license"]) == (f"{crate['name']}-sys", offer):
            texts = licence_texts(sibling, chosen)
    if not texts:
        raise NoticeError(f"{title} comes without the text of its licence")
    if crate["name"] in CONTENTS:
        title += f" (with {CONTENTS[crate['name']]})"
    return Part(title, " AND ".join(chosen), texts)


def java_parts(root: Path) -> list[Part]:
    parts = []
    for line in read(root / "agent/gradle.lockfile").splitlines():
        module, _, uses = line.partition("=")
        if ":" in module and "runtimeClasspath" in uses.split(","):
            group = module.split(":")[0]
            if group not in JAVA_GROUPS:
                raise NoticeError(f"the licence of {module} is not known")
            licence, file = JAVA_GROUPS[group]
            parts.append(Part(module, licence, [read(root / file)]))
    return parts


def render(parts: list[Part]) -> str:
    lines = ["gpuprof contains the following software, under the licence named beside each.", ""]
    lines += [f"{part.title}: {part.licence}" for part in parts]
    # Texts that differ only in white space are printed once.
    users: dict[str, tuple[str, dict[str, None]]] = {}
    for part in parts:
        for text in part.texts:
            users.setdefault(" ".join(text.split()), (text, {}))[1][part.title] = None
    for text, titles in users.values():
        lines += ["", "=" * 100, *titles, "=" * 100, "", text.strip("\n")]
    return "\n".join(lines) + "\n"


def main(root: Path, zig_licence: Path | None = None) -> None:
    apache = read(root / "LICENSE")
    crates = linked_crates(root)
    parts = [crate_part(crate, crates, apache) for crate in crates] + java_parts(root)
    parts.append(
        Part("The Rust standard library, by The Rust Project Developers", APACHE, [apache])
    )
    if zig_licence:
        parts.append(Part("Zig's compiler-rt", "MIT", [read(zig_licence)]))
    sys.stdout.buffer.write(render(parts).encode())


if __name__ == "__main__":
    try:
        main(*map(Path, sys.argv[1:]))
    except NoticeError as error:
        sys.exit(f"notices: {error}. Drop the dependency, or review it in scripts/notices.py.")
