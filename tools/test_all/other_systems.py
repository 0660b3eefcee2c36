"""Builds for Windows and macOS. Debian has no libraries for them, so this supplies those too."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from . import cpus
from .builds import WORK, Build
from .process import CORES, ROOT, Failure, attempt, check, install
from .report import Row, passed
from .suite import run_suite

GOOGLETEST = Path("/usr/src/googletest/googletest")
MINGW = "x86_64-w64-mingw32-"


def describe_package(prefix: Path, name: str, version: str, libraries: str = "") -> None:
    lines = [f"Name: {name}", f"Description: {name}", f"Version: {version}"]
    lines += [f"Cflags: -I{prefix}/include", f"Libs: {libraries}"]
    (prefix / f"{name}.pc").write_text("\n".join(lines) + "\n")


def link_headers(prefix: Path, folder: Path) -> None:
    """A cross compiler must not see the rest of this system's headers."""
    link = prefix / "include" / folder.name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(folder)


def with_dependencies(prefix: Path) -> str:
    """Supplies Highway and cpu_features, and returns the option with which Meson finds them."""
    check([ROOT / "tools/cross/unpack-cpu-features"])
    link_headers(prefix, Path("/usr/include/hwy"))
    describe_package(prefix, "libhwy", check(["pkg-config", "--modversion", "libhwy"]).strip())
    cross_file = prefix / "dependencies.ini"
    cross_file.write_text(
        f"[binaries]\npkgconfig = 'pkg-config'\n[properties]\npkg_config_libdir = '{prefix}'\n"
    )
    return f"--cross-file={cross_file}"


def build_googletest(prefix: Path) -> None:
    link_headers(prefix, GOOGLETEST / "include/gtest")
    objects = [prefix / "gtest-all.o", prefix / "gtest_main.o"]
    for built in objects:
        source = GOOGLETEST / "src" / built.with_suffix(".cc").name
        includes = [f"-I{GOOGLETEST}", f"-I{GOOGLETEST}/include"]
        check(["ccache", f"{MINGW}g++-posix", "-std=c++17", *includes, "-c", source, "-o", built])
    check([f"{MINGW}ar", "rcs", prefix / "libgtest_main.a", *objects])
    describe_package(prefix, "gtest_main", "1", f"-L{prefix} -lgtest_main")


def check_exports(exported: set[str], library: Path) -> None:
    declared = set(re.findall(r"\b(fusenorm_\w+)\(", (ROOT / "include/fusenorm/c.h").read_text()))
    if exported != declared:
        raise Failure(f"{library} and c.h differ in {', '.join(sorted(exported ^ declared)[:20])}")


def check_unknown_compilers_are_refused() -> None:
    """One that is not GCC or Clang, and one that Highway does not trust with AVX2."""
    source = ROOT / "kernels/simd/targets.cc"
    cases = {"-U__GNUC__": "needs GCC or Clang", "-DHWY_BROKEN_TARGETS=HWY_AVX2": "neither AVX2"}
    for disguise, words in cases.items():
        flags = ["-std=c++17", "-fsyntax-only", "-DFUSENORM_EXPECTS_SIMD", disguise]
        status, output = attempt(["c++", *flags, f"-I{ROOT}", source])
        if status == 0 or words not in output:
            raise Failure(f"with {disguise}, the build does not stop with '{words}'")


def tidy_windows_files(prefix: Path) -> None:
    """tools/run lint leaves these out, since it does not install MinGW's headers."""
    install("lint", "clang")
    cxx_headers = Path(check([f"{MINGW}g++-posix", "-print-file-name=include/c++"]).strip())
    flags = ["-std=c++17", f"--target={MINGW[:-1]}", f"-I{ROOT}", f"-I{ROOT}/include"]
    flags += [f"-isystem{folder}" for folder in (cxx_headers, cxx_headers / MINGW[:-1])]
    files = [*ROOT.glob("dispatch/*/*_windows.cc"), *ROOT.glob("tests/*/*_windows.cc")]
    check(["clang-tidy-22", "--quiet", *files, "--", *flags, f"-isystem{prefix}/include"])


def windows() -> Iterator[Row]:
    """MinGW's cross build, under Wine on this CPU"""
    install("windows")
    prefix = WORK / "windows-dependencies"
    build = Build("windows", cross="windows", setup_options=(with_dependencies(prefix),))
    build_googletest(prefix)
    launcher = ("env", f"WINEPREFIX={WORK}/wine", "WINEDEBUG=-all", "wine")
    check([*launcher, "wineboot"])
    yield run_suite(
        build, replace(cpus.HOST, name="this machine (Wine)", launcher=launcher), env={}
    )

    [library] = build.compile([build.directory / "tests/c/libfusenorm-c-shared.dll"])
    tables = check([f"{MINGW}objdump", "-p", library])
    names = tables.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
    check_exports(set(re.findall(r"\] (\S+)", names)), library)
    if others := set(re.findall(r"DLL Name: (\S+)", tables)) - {"KERNEL32.dll", "msvcrt.dll"}:
        raise Failure(f"{library} needs {', '.join(others)}")
    program = library.with_name("letterbox.exe")
    example = [f"{ROOT}/examples/letterbox.c", f"-I{ROOT}/include"]
    check([f"{MINGW}gcc-posix", "-std=c99", *example, library, "-o", program])
    if "frame:  (300, 150) to (900, 600)" not in check([*launcher, program]):
        raise Failure(f"{program} did not find its box")
    yield passed(build.name, "the C API as a DLL")

    tidy_windows_files(prefix)
    yield passed(build.name, "clang-tidy")

    check_unknown_compilers_are_refused()
    yield passed("unknown compilers", "refused")


def macos() -> Iterator[Row]:
    """Zig's Clang, for x86-64 and arm64 macOS: compiled and linked, but not run"""
    install("python", "clang")
    tools = WORK / "macos-tools"
    if not (tools / "bin/meson").exists():
        check([sys.executable, "-m", "venv", tools])
        # An older Meson does not know Zig's linker.
        check([tools / "bin/pip", "install", "ziglang==0.17.1", "meson>=1.7,<2"])
    zig = [f"{tools}/bin/python", "-m", "ziglang"]
    for family, targets in ("x86_64", ["N_SSE4", "N_AVX2", "N_AVX3_DL"]), ("aarch64", ["N_NEON"]):
        name = f"macos-{family}"
        prefix, directory = WORK / f"{name}-dependencies", WORK / name
        dependencies = with_dependencies(prefix)
        target = ["-target", f"{family}-macos"]
        (prefix / "compiler.ini").write_text(
            f"[binaries]\nc = {[*zig, 'cc', *target]}\ncpp = {[*zig, 'c++', *target]}\n"
            f"ar = {[*zig, 'ar']}\nranlib = {[*zig, 'ranlib']}\n[host_machine]\nsystem = 'darwin'\n"
            f"cpu_family = '{family}'\ncpu = '{family}'\nendian = 'little'\n"
        )
        options = ["-Dauto_features=disabled", dependencies, f"--cross-file={prefix}/compiler.ini"]
        if not (directory / "build.ninja").exists():
            # When Meson probes it, Zig leaves an empty a.o in the current folder.
            check(["env", "-C", prefix, tools / "bin/meson", "setup", directory, ROOT, *options])
        check(["ninja", "-C", directory, f"-j{CORES}"])

        # Linking shows that no symbol is missing.
        archives = [directory / "dispatch/c/libfusenorm-c.a", directory / "libfusenorm.a"]
        example = [f"{ROOT}/examples/letterbox.c", f"-I{ROOT}/include"]
        check([*zig, "cc", *target, *example, *archives, "-lc++", "-o", directory / "letterbox"])
        symbols = check(["llvm-nm", archives[1]])
        if missing := [namespace for namespace in targets if namespace not in symbols]:
            raise Failure(f"{archives[1]} has no code for {', '.join(missing)}")
        yield passed(name, "compiled and linked only")
