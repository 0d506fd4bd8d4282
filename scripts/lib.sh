# shellcheck shell=bash
# Shared by the set-up scripts. Each installs under .tools/, reports on stderr and prints a path on stdout.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# at_least VERSION MINIMUM
at_least() { [ -n "$1" ] && printf '%s\n%s\n' "$2" "$1" | sort -CV; }

# locked NAME COMMAND...: two builds at once must not install into the same folder.
locked() {
  mkdir -p "$tools"
  (
    flock 9
    "${@:2}"
  ) 9>"$tools/.$1.lock"
}

# conda_install FOLDER PACKAGE [OPTION...]: fails if there is no conda client, or it fails.
conda_install() {
  local client
  for client in micromamba mamba conda; do
    have "$client" || continue
    say "Installing $2 from conda-forge into ${1#"$root"/}"
    rm -rf "$1"
    "$client" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2 && return
    rm -rf "$1"
  done
  return 1
}

# download URL SHA256 FILE
download() {
  say "Downloading $1"
  if have curl; then
    curl --fail --silent --show-error --location --output "$3" "$1" || return
  elif have wget; then
    wget --quiet --output-document "$3" "$1" || return
  else
    return 1
  fi
  printf '%s  %s\n' "$2" "$3" | sha256sum --check --status || die "$1 does not have the pinned checksum"
}

# wheels_install FOLDER REQUIREMENTS [PIP_OPTION...]: unpacks locked wheels, again whenever the lock file changes.
wheels_install() {
  cmp -s "$2" "$1/.installed" && return
  say "Installing ${2#"$root"/} into ${1#"$root"/}"
  local venv
  venv=$("$root/scripts/python-env" bare)
  rm -rf "$1"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --no-compile --require-hashes \
    --only-binary :all: --target "$1" --requirement "$2" "${@:3}" >&2 || die "pip could not install $2"
  cp "$2" "$1/.installed"
}
