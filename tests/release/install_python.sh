#!/bin/sh
# Installs the package in each supported way, and runs the demo from outside the checkout.
# `python` has pip and build, and nvcc is on the PATH.
set -eu
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r examples "$work"
cd "$work"
# With one layout for all three builds, a compiler cache serves them from the checkout's own.
export SKBUILD_BUILD_DIR=build/package TMPDIR="$work" CCACHE_BASEDIR="$work"

python -m build --outdir dist "$root" >build.log 2>&1 || { cat build.log && exit 1; }
python -m zipfile -l dist/*.whl >files
for name in py.typed _core.pyi _core.abi3.so libctckit_cuda.so; do
    grep -q "^ctckit/$name " files || { echo "the wheel lacks $name" && exit 1; }
done
sh "$root/tests/release/install_wheel.sh" dist/*.whl

python -m venv --without-pip user
for source in dist/*.tar.gz "git+file://$root"; do
    python -m pip --python user/bin/python install -q --no-compile "$source"
    user/bin/python examples/demo.py >demo.log
    user/bin/ctckit align examples/data/utterance.npy --vocab examples/data/vocab.json \
        --text-file examples/data/utterance.txt --format srt | grep -m 1 -e '-->'
    python -m pip --python user/bin/python uninstall -q -y ctckit
done
