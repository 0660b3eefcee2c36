"""The configurations that the stages build. ccache shares the objects that they have in common."""

import configparser
import json
import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import CORES, ROOT, Unavailable, check, install

WORK = ROOT / "build-run"


@dataclass(frozen=True)
class Build:
    name: str
    options: tuple[str, ...] = ()
    clang: bool = False
    cross: str = ""  # A file in tools/cross, and the group of packages of the same name.
    newest_highway: bool = False
    setup_options: tuple[str, ...] = ()  # Those that `meson configure` does not take.

    @property
    def directory(self) -> Path:
        return WORK / self.name

    def configure(self) -> None:
        options = ["-Dtests=enabled", *self.options, *shlex.split(os.getenv("MESON_ARGS", ""))]
        env = {}
        if self.clang:
            install("clang")
            env = {"CC": "ccache clang", "CXX": "ccache clang++"}
        if self.cross:
            install(self.cross)
        if self.newest_highway:
            options.append(f"-Dpkg_config_path={fetch_newest_highway()}")
        if (self.directory / "build.ninja").exists():
            check(["meson", "configure", self.directory, *options])
            return
        if self.cross:
            options.append(f"--cross-file={ROOT}/tools/cross/{self.cross}.ini")
        options += self.setup_options
        check(["meson", "setup", self.directory, ROOT, "-Dauto_features=disabled", *options], env)

    def compile(self, programs: list[Path]) -> list[Path]:
        targets = [program.relative_to(self.directory) for program in programs]
        check(["ninja", "-C", self.directory, f"-j{CORES}", *targets])
        return programs

    def introspect(self, subject: str) -> Any:
        self.configure()
        check(["ninja", "-C", self.directory, "build.ninja"])
        return json.loads((self.directory / f"meson-info/intro-{subject}.json").read_text())

    def test_programs(self) -> list[Path]:
        """Builds every GoogleTest program but those of the suite `host`, which need the host."""
        programs = {
            Path(test["cmd"][0])
            for test in self.introspect("tests")
            if test["protocol"] == "gtest" and "fusenorm:host" not in test["suite"]
        }
        return self.compile(sorted(programs))

    def fuzzers(self) -> list[Path]:
        fuzzers = [t for t in self.introspect("targets") if t["name"].startswith("fuzz_")]
        return self.compile([Path(fuzzer["filename"][0]) for fuzzer in fuzzers])

    def installed_libraries(self) -> list[Path]:
        """Builds all that `meson install` copies."""
        libraries = [t for t in self.introspect("targets") if t["installed"]]
        return self.compile([Path(library["filename"][0]) for library in libraries])

    def library(self) -> Path:
        self.configure()
        return self.compile([self.directory / "libfusenorm.a"])[0]


def fetch_newest_highway() -> Path:
    """Installs the release that the wrap names, and returns its pkg-config folder."""
    wrap = configparser.ConfigParser()
    wrap.read(ROOT / "subprojects/highway-headers.wrap")
    version = wrap["wrap-file"]["directory"].rpartition("-")[2]
    prefix = WORK / f"highway-{version}"
    folder = prefix / "lib/pkgconfig"
    if not (folder / "libhwy.pc").exists():
        if not shutil.which("micromamba"):
            raise Unavailable("needs micromamba, to fetch Highway from conda-forge")
        check(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "--no-deps",
               f"libhwy={version}"])  # fmt: skip
    return folder


JPEG = "-Djpeg=enabled"

RELEASE = Build("release", (JPEG,))
STATIC = Build("static", ("-Dcpp_link_args=-static",))
UNOPTIMIZED = Build("unoptimized", ("-Doptimize_kernels=false",))
AARCH64 = Build("aarch64", cross="aarch64")
NEWEST_HIGHWAY = Build("newest-highway", newest_highway=True)
ADDRESS = Build("address", ("-Dfuzzer=true", JPEG), clang=True)
THREAD = Build(
    "thread", ("-Db_sanitize=thread", "-Doptimization=0", "-Doptimize_kernels=false", JPEG)
)

CLANG = Build("clang", (JPEG,), clang=True)
MARCH_NATIVE = Build("march-native", ("-Dcpp_args=-march=native", "-Db_lto=true"))
CORTEX_A72 = Build("cortex-a72", ("-Dcpp_args=-mcpu=cortex-a72",), cross="aarch64")
AARCH64_NEWEST_HIGHWAY = Build("aarch64-newest-highway", cross="aarch64", newest_highway=True)
PPC64EL = Build("ppc64el", cross="ppc64el")
