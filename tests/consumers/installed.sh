#!/usr/bin/env bash
# Usage: installed.sh BUILD_DIRECTORY WAY, where WAY is one of the cases below.
# Installs a built library in a temporary folder and uses it from there, as a user would.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1")
read -ra cxx <<<"${CXX:-c++}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$here/." "$scratch"
cd "$scratch"

# Installing overwrites the log that `ninja uninstall` reads, so a real install's is put back.
(
  flock 9
  log=$build/meson-logs/install-log.txt
  [[ ! -f $log ]] || cp "$log" install-log.txt
  meson install -C "$build" --no-rebuild --quiet --tags devel,runtime --destdir "$scratch/root"
  [[ ! -f install-log.txt ]] || cp install-log.txt "$log"
) 9<"$build/build.ninja"
pc=$(find "$scratch/root" -name fusenorm.pc)
prefix=$scratch/root$(pkg-config --variable=prefix "$pc")
libdir=$(dirname "$(dirname "$pc")")
sed -i "s|^prefix=.*|prefix=$prefix|" "$libdir"/pkgconfig/*.pc
export PKG_CONFIG_PATH=$libdir/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
read -ra flags <<<"$(pkg-config --cflags --libs fusenorm)"
cxx+=(-std=c++17)
photo=$here/../../examples/cat.jpg

# Usage: check_c_app PROGRAM. Without fusenorm-jpeg it must still link, and then say what is missing.
check_c_app() {
  if [[ -f $libdir/libfusenorm-jpeg.a ]]; then
    [[ $("$1" "$photo") == 'padding 114, box 10 20 451 300' ]]
  else
    [[ $("$1" "$photo") == *-Djpeg=enabled && $(ldd "$1") != *libjpeg* ]]
  fi
}
set -x

case $2 in
  pkg-config)
    [[ ${flags[*]} != *-lhwy* && ${flags[*]} != *jpeg* ]]
    "${cxx[@]}" -fno-exceptions -fno-rtti -static app.cc "${flags[@]}" -o static
    ./static
    "${cxx[@]}" -O2 -ffast-math app.cc "${flags[@]}" -o fast-math
    ./fast-math
    # With the app's own copies of inline functions hidden, what is exported came from the library.
    "${cxx[@]}" -shared -fPIC -fvisibility-inlines-hidden -Wl,-z,defs app.cc "${flags[@]}" -o libapp.so
    "${cxx[@]}" "$scratch/libapp.so" -o shared
    ./shared
    [[ $(nm -DC libapp.so) != *fusenorm::internal* ]]
    ;;
  manual)
    awk '/^```/ { inside = /app\.cc$/; next } inside' "$here/../../docs/linking.md" >manual.cc
    "${cxx[@]}" manual.cc "${flags[@]}" -o manual
    [[ $(./manual) == 2.2489,* ]]
    ;;
  c-pkg-config)
    read -ra flags <<<"$(pkg-config --cflags --libs fusenorm-c)"
    cc=(cc -std=c99 -pedantic-errors "-W"{all,extra,error})
    export LD_LIBRARY_PATH=$libdir
    "${cc[@]}" "$here/../../examples/letterbox.c" "${flags[@]}" -o app
    [[ $(./app) == *'frame:  (300, 150) to (900, 600)' ]]
    "${cc[@]}" -DVERSION="\"$(pkg-config --modversion fusenorm-c)\"" c_app.c "${flags[@]}" -o app
    check_c_app ./app
    ;;
  c-cmake)
    cmake -S cmake-c -B build -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build build
    check_c_app build/app
    ;;
  version)
    "${cxx[@]}" -include cstdio -include fusenorm/fusenorm.h -x c++ - "${flags[@]}" -o version \
      <<<'int main() { std::puts(fusenorm::Version()); }'
    [[ $(./version) == "$VERSION" && $(pkg-config --modversion fusenorm) == "$VERSION" ]]
    ;;
  cmake)
    cmake -S cmake -B build -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build build
    build/app
    # As where /lib is a link to /usr/lib, and there is no /include.
    mkdir linked
    ln -s "$libdir" linked/lib
    cmake -S cmake -B through-link -DCMAKE_PREFIX_PATH="$scratch/linked"
    cmake --build through-link
    ;;
  jpeg-pkg-config)
    read -ra flags <<<"$(pkg-config --cflags --libs fusenorm-jpeg)"
    "${cxx[@]}" -fno-exceptions -fno-rtti jpeg_app.cc "${flags[@]}" -o app
    ./app "$photo"
    ;;
  jpeg-cmake)
    cmake -S cmake-jpeg -B build -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build build
    build/app "$photo"
    ;;
  plugin)
    "${cxx[@]}" -shared -fPIC -fvisibility=hidden plugin.cc "${flags[@]}" -o plugin.so
    "${cxx[@]}" plugin_host.cc -ldl -pthread -o host
    ./host "$scratch/plugin.so"
    ;;
  own-cpu-features)
    [[ ${flags[*]} != *cpu_features* ]]
    [[ $(nm -g "$(find "$prefix" -name libfusenorm.a)") != *\ @(GetX86|CpuFeatures_)* ]]
    "${cxx[@]}" app.cc "${flags[@]}" -o alone
    # Another version's result has another layout. This one says that the CPU can do nothing.
    echo 'struct Info { char bytes[64]; }; extern "C" Info GetX86Info() { return {}; }' >other.cc
    "${cxx[@]}" app.cc other.cc "${flags[@]}" -o beside
    [[ $(./beside) == "$(./alone)" ]]
    ;;
  headers)
    if grep -rE '^#include.*(hwy|cpuinfo)' "$prefix/include"; then exit 1; fi
    strict=(-I"$prefix/include" -fsyntax-only -Werror -Wzero-as-null-pointer-constant
      -W{all,extra,pedantic,shadow,conversion,sign-conversion,double-promotion,undef}
      -W{old-style-cast,cast-qual,non-virtual-dtor,overloaded-virtual,suggest-override})
    for header in "$prefix"/include/fusenorm/*.h; do
      "${cxx[@]}" "${strict[@]}" -x c++ - <<<"#include <fusenorm/${header##*/}>"
    done
    "${cxx[@]}" "${strict[@]}" -std=c++20 app.cc
    ;;
  own-highway)
    [[ $(nm -C "$(find "$prefix" -name libfusenorm.a)") != *\ hwy::* ]]
    read -ra highway <<<"$(pkg-config --cflags --libs libhwy)"
    "${cxx[@]}" -I. own_highway.cc app.cc "${flags[@]}" "${highway[@]}" -o both
    ./both
    ;;
  *) exit 2 ;;
esac
