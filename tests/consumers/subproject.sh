#!/usr/bin/env bash
# Usage: subproject.sh [--quick]
# Builds a Meson project that fetches this working tree from a git URL, and runs it. --quick checks
# that the library would be optimized, then builds it unoptimized.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git init --quiet --initial-branch=main origin
git -C "$here/../.." --git-dir="$scratch/origin/.git" --work-tree=. add .
git -C origin -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false \
  commit --quiet --message snapshot

mkdir -p app/subprojects
cp "$here"/{app.cc,jpeg_app.cc,known_values.h,meson/meson.build} app
cat >app/subprojects/fusenorm.wrap <<WRAP
[wrap-git]
url = file://$scratch/origin
revision = main

[provide]
dependency_names = fusenorm, fusenorm-jpeg
WRAP

# Usage: expect_level FLAG. The parent gets the library alone, and that flag is its last -O.
expect_level() {
  python3 - "$1" <<'PYTHON'
import json, pathlib, sys
build = pathlib.Path("app/build")
targets = json.loads((build / "meson-info/intro-targets.json").read_text())
built = {target["name"] for target in targets if target["build_by_default"]}
assert built <= {"app", "jpeg_app", "fusenorm", "cpu_features"}, targets
levels = {
    [flag for flag in entry["command"].split() if flag.startswith("-O")][-1]
    for entry in json.loads((build / "compile_commands.json").read_text())
    if "libfusenorm.a" in entry["output"]
}
assert levels == {sys.argv[1]}, levels
PYTHON
}

set -x
meson setup app/build app --force-fallback-for=fusenorm
expect_level -O3
if [[ ${1:-} == --quick ]]; then
  meson setup --reconfigure app/build app -Dfusenorm:optimize_kernels=false
  expect_level -O0
fi

meson install -C app/build --destdir "$scratch/root"
app/build/app
app/build/jpeg_app "$here/../../examples/cat.jpg"
[[ $(find root -type f -printf '%f') == app ]]
