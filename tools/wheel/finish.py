"""Adds the licences of all that a wheel holds, and tags one for the stable ABI as such."""

import argparse
import importlib.metadata
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Each is a package of conda-forge, with its licences as SPDX names them.
LINKED = {
    "libhwy": "(Apache-2.0 OR BSD-3-Clause)",
    "cpu_features": "Apache-2.0",
    "libjpeg-turbo": "IJG AND BSD-3-Clause AND Zlib",
}
NANOBIND = "BSD-3-Clause AND MIT"
LIBSTDCXX = "GPL-3.0-or-later WITH GCC-exception-3.1"
# The IJG's licence asks that programs without its source say so.
JPEG_NOTICE = "This software is based in part on the work of the Independent JPEG Group.\n"


def package_licences(environment: Path, package: str) -> dict[str, bytes]:
    [record] = (environment / "conda-meta").glob(f"{package}-[0-9]*.json")
    folder = Path(json.loads(record.read_text())["extracted_package_dir"]) / "info/licenses"
    files = [file for file in folder.rglob("*") if file.is_file()]
    if not files:
        sys.exit(f"found no licence of {package} in {folder}")
    return {f"{package}/{file.name}": file.read_bytes() for file in files}


def nanobind_licences() -> dict[str, bytes]:
    """It brings robin-map, whose licence is the comment at the top of its header."""
    files = {file.name: file for file in importlib.metadata.files("nanobind") or []}
    comment, end, _ = files["robin_map.h"].read_binary().partition(b"*/")
    return {"nanobind/LICENSE": files["LICENSE"].read_binary(), "robin-map/LICENSE": comment + end}


def libstdcxx_licences(toolchain: Path) -> dict[str, bytes]:
    """Its package has only the exception to the GPL, so the GPL itself is Debian's copy."""
    exception = toolchain / "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION"
    files = [exception, Path("/usr/share/common-licenses/GPL-3")]
    return {f"libstdc++/{file.name}": file.read_bytes() for file in files}


def add_licences(info: Path, toolchain: Path, libraries: Path, is_x86: bool) -> None:
    licences = {**nanobind_licences(), "libjpeg-turbo/NOTICE": JPEG_NOTICE.encode()}
    licences.update(libstdcxx_licences(toolchain))
    sources = {"libhwy": toolchain, "libjpeg-turbo": libraries}
    if is_x86:
        sources["cpu_features"] = libraries
    for package, environment in sources.items():
        licences.update(package_licences(environment, package))
    for name, text in licences.items():
        (info / "licenses" / name).parent.mkdir(exist_ok=True)
        (info / "licenses" / name).write_bytes(text)
    terms = ["Apache-2.0", *(LINKED[package] for package in sources), NANOBIND, LIBSTDCXX]
    expression = " AND ".join(dict.fromkeys(" AND ".join(terms).split(" AND ")))
    fields = "".join(f"\nLicense-File: {name}" for name in sorted(licences))
    replace_in(
        info / "METADATA", r"^License-Expression: .*", f"License-Expression: {expression}{fields}"
    )


def tag_as_stable(folder: Path, info: Path) -> None:
    [module] = folder.glob("fusenorm/_core.*.so")
    module.rename(module.with_name("_core.abi3.so"))
    replace_in(info / "WHEEL", r"^(Tag: cp\d+)-cp\d+-", r"\1-abi3-")


def replace_in(file: Path, pattern: str, replacement: str) -> None:
    text, count = re.subn(pattern, replacement, file.read_text("utf-8"), flags=re.MULTILINE)
    if count == 0:
        sys.exit(f"{file.name} has no line like {pattern}")
    file.write_text(text, "utf-8")


def run_wheel_tool(*arguments: str | Path) -> None:
    subprocess.run(
        [sys.executable, "-m", "wheel", *arguments], check=True, stdout=subprocess.DEVNULL
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "wheel", "toolchain", "libraries", "destination":
        parser.add_argument(name, type=Path)
    parser.add_argument("--stable-abi", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run_wheel_tool("unpack", "--dest", scratch, arguments.wheel)
        [folder] = Path(scratch).iterdir()
        [info] = folder.glob("*.dist-info")
        is_x86 = arguments.wheel.stem.endswith("x86_64")
        add_licences(info, arguments.toolchain, arguments.libraries, is_x86)
        if arguments.stable_abi:
            tag_as_stable(folder, info)
        run_wheel_tool("pack", "--dest-dir", arguments.destination, folder)


if __name__ == "__main__":
    main()
