#!/bin/sh
# Builds, in the given folder, a project that takes ctckit through FetchContent and sets nothing.
set -eu
build=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "as a subproject, ctckit $1" && exit 1; }

cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.21)
project(user C)
include(FetchContent)
FetchContent_Declare(ctckit SOURCE_DIR "$PWD")
FetchContent_MakeAvailable(ctckit)
add_executable(user "$PWD/examples/loss.c")
target_link_libraries(user ctckit::ctckit_static)
install(TARGETS user)
END
rm -rf "$build"
# SKBUILD is set where the parent is a Python package.
cmake -S "$work" -B "$build" -G Ninja -DSKBUILD=2 -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >/dev/null
MAKEFLAGS= cmake --build "$build" >/dev/null
cmake --install "$build" --prefix "$work/prefix" >/dev/null
"$work/prefix/bin/user" | grep "loss 1.244795"

[ "$(find "$work/prefix" ! -type d)" = "$work/prefix/bin/user" ] || fail "installs files"
[ -z "$(find "$build" -name '*.so*')" ] || fail "builds a library that nothing links"
! grep -q CMAKE_CUDA_COMPILER "$build/CMakeCache.txt" || fail "looks for CUDA"
grep '"command"' "$build/compile_commands.json" | grep -v -e ' -O3 ' >"$work/plain" || true
! grep -v examples/loss.c "$work/plain" || fail "is not optimised"
grep -q examples/loss.c "$work/plain" || fail "changes the parent's flags"
