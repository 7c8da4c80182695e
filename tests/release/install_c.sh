#!/bin/sh
# Installs the build in the given folder, and runs the C example against it in every supported way.
set -eu
example=$PWD/examples/loss.c
samples=$PWD/tests/python/samples.py
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/prefix" >/dev/null
cd "$work"

library=$(find prefix -name libctckit.so)

PKG_CONFIG_PATH=$work/$(dirname "$library")/pkgconfig
export PKG_CONFIG_PATH
# shellcheck disable=SC2046
cc "$example" -o shared $(pkg-config --cflags --libs ctckit) -Wl,-rpath,"$work/$(dirname "$library")"
# shellcheck disable=SC2046
cc "$example" -o static -static $(pkg-config --static --cflags --libs ctckit)

LD_LIBRARY_PATH=$work/$(dirname "$library") python "$samples"

cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(ctckit 0.1 REQUIRED)
foreach(library ctckit ctckit_static)
  add_executable(\${library} $example)
  target_link_libraries(\${library} ctckit::\${library})
endforeach()
END
cmake -S . -B found -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
MAKEFLAGS= cmake --build found >/dev/null

for program in shared static found/ctckit found/ctckit_static; do
    "./$program" | grep "loss 1.244795"
done
