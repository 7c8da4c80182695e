#!/bin/sh
# Installs a wheel with no compiler on the PATH, beside the oldest and the newest Python and NumPy,
# and runs the demo and the command. Further arguments are a loader that starts Python for them.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
wheel=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/examples" "$work"
cd "$work"

for end in "3.11 numpy==1.24.0 rapidfuzz==3.0.0" "3.15 numpy"; do
    version=${end%% *}
    "$root/build/python-$version/bin/python" -m venv "$version"
    bin=$work/$version/bin
    PATH=$bin python -m pip install -q --no-compile --only-binary :all: "$wheel" ${end#* }
    PATH=$bin "$@" "$bin/python" -c "import ctckit, numpy, os
print('Python $version, NumPy', numpy.__version__, os.confstr('CS_GNU_LIBC_VERSION'), ctckit.info())"
    PATH=$bin "$@" "$bin/python" examples/demo.py >demo.log
    PATH=$bin "$@" "$bin/python" "$bin/ctckit" align examples/data/utterance.npy \
        --vocab examples/data/vocab.json --text-file examples/data/utterance.txt --format srt >out.srt
    grep -m 1 -e '-->' out.srt
done
