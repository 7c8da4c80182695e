#!/bin/sh
# Checks what can be checked of the GitHub workflow without GitHub: its form, and the wheels it builds.
set -eu
actionlint .github/workflows/*.yml

builds() {
    found=$(cibuildwheel --print-build-identifiers --platform "$1" --archs "$2" | xargs)
    [ "$found" = "cp311-$3 cp315-$3" ] || { echo "for $1 on $2, it builds: $found" && exit 1; }
}
builds linux x86_64 manylinux_x86_64
builds linux aarch64 manylinux_aarch64
builds macos x86_64 macosx_x86_64
builds macos arm64 macosx_arm64
builds windows AMD64 win_amd64
