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

# Usage: private_apt DIRECTORY
# Sets the array apt_options, with which apt reads Debian 12's packages and Debian 13's sources. Its
# state is kept in the directory, so this needs no root and leaves the system's lists alone.
private_apt() {
  local archive signed='[arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  # shellcheck disable=SC2016  # The variable is apt's.
  archive=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [[ $archive ]] || fail "found no Debian archive in apt's lists; run apt-get update on Debian"
  mkdir -p "$1"/{lists/partial,empty}
  printf '%s\n' "deb $signed $archive bookworm main" "deb-src $signed $archive trixie main" \
    >"$1/sources.list"
  apt_options=(-o Acquire::Retries=3 -o "Dir::Cache=$1" -o "Dir::State::Lists=$1/lists"
    -o "Dir::Etc::SourceParts=$1/empty" -o "Dir::Etc::SourceList=$1/sources.list")
  quietly apt-get "${apt_options[@]}" update --error-on=any
}
