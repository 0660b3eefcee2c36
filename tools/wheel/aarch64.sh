# The part of tools/wheel/build that is for Arm. The compiler and pip run on this CPU. Arm's Pythons
# run under QEMU, on glibc 2.17 itself.
# shellcheck shell=bash disable=SC2034,SC2154  # The variables are shared with that script.

triplet=aarch64-conda-linux-gnu
compiler=$here/compiler/bin/$triplet
sysroot=$here/compiler/$triplet/sysroot
qemu=(qemu-aarch64 -cpu cortex-a53 -L "$sysroot" -E "LD_LIBRARY_PATH=$sysroot/lib64")

# Usage: arm_environment NAME PACKAGE...
arm_environment() {
  CONDA_OVERRIDE_GLIBC=2.17 environment "$here/$1" --platform linux-aarch64 --no-pyc "${@:2}"
}

prepare() {
  "$root/tools/install" qemu
  environment "$here/compiler" gxx_linux-aarch64=14 sysroot_linux-aarch64=2.17
  arm_environment libraries libjpeg-turbo=3
  use_compiler "$compiler" "$here/libraries"
  # Only Highway's headers are used, and those serve every CPU.
  ln -sf "$toolchain/include/hwy" "$libraries/include/"
  printf '%s\n' 'Name: libhwy' 'Description: headers' "Version: $highway" >"$PKG_CONFIG_LIBDIR/libhwy.pc"
  strip_folder=$here/compiler/$triplet/bin
  # NumPy has no wheel for both Python 3.14 and this glibc.
  tried_versions=(3.10 3.11 "$stable")
}

# Meson asks Arm's Python where its headers and nanobind are, and how a module's file is named.
prepare_build() {
  arm_environment "python-$1" "python=$1"
  cat >"$here/python" <<SCRIPT
#!/bin/sh
PYTHONPATH='$tools/python-$1/lib/python$1/site-packages' exec ${qemu[*]@Q} '$here/python-$1/bin/python' "\$@"
SCRIPT
  chmod +x "$here/python"
  cat >"$here/cross.ini" <<INI
[binaries]
ar = '$compiler-ar'
strip = '$compiler-strip'
pkg-config = 'pkg-config'
python = '$here/python'

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'armv8-a'
endian = 'little'
INI
  setup+=("--cross-file=$here/cross.ini")
}

# Arm's Python runs pip for the install itself, so that it is the judge of which wheel fits.
install_wheel() {
  launcher=("${qemu[@]}")
  "${qemu[@]}" "$here/python-$1/bin/python" -m venv --without-pip "$here/clean"
  quietly "$tools/python-$1/bin/pip" download --only-binary=:all: --platform manylinux2014_aarch64 \
    numpy -d "$here/numpy"
  quietly "${qemu[@]}" "$here/clean/bin/python" "$tools/python-$1/lib/python$1/site-packages/pip" \
    install --no-index --no-compile --only-binary=:all: --find-links={"$root/dist","$here/numpy"} fusenorm
}
