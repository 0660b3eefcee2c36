# The part of tools/wheel/build that is for x86-64, whose compiler has made the source archive.
# shellcheck shell=bash disable=SC2034,SC2154  # The variables are shared with that script.

prepare() {
  strip_folder=$toolchain/x86_64-conda-linux-gnu/bin
  tried_versions=(3.10 3.11 "$stable" 3.14)
}

prepare_build() { :; }

install_wheel() {
  "$tools/python-$1/bin/python" -m venv "$here/clean"
  quietly env PATH="$here/clean/bin" pip download --only-binary=:all: numpy -d "$here/numpy"
  quietly env PATH="$here/clean/bin" pip install --no-index --only-binary=:all: \
    --find-links={"$root/dist","$here/numpy"} fusenorm
}
