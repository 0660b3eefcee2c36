# Shared by the scripts in tools/. Source it; don't run it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# Downloads and tools built from source, kept across checkouts.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fusenorm
work=$root/build-run
venv=$work/venv
export root cache

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  tail -n 60 <<<"$output" >&2
  fail "failed: $*"
}

# Usage: configure DIRECTORY [OPTION...]
# Sets up a build of the library alone, or changes the options of one that exists.
configure() {
  local extra
  read -ra extra <<<"${MESON_ARGS:-}"
  if [[ -f $1/build.ninja ]]; then
    quietly meson configure "$@" "${extra[@]}"
  else
    quietly meson setup "$1" "$root" -Dauto_features=disabled "${@:2}" "${extra[@]}"
  fi
}

make_venv() {
  [[ -x $venv/bin/pip ]] || quietly python3 -m venv "$venv"
}
