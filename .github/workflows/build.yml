# Tests on each system, and keeps the wheels and the sdist as the run's artifacts. It publishes nothing.
name: Build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: python -m pip install build 'cibuildwheel==4.4.*' cmake ninja

      - name: Build the wheel, and run the demo and the Python tests on it
        run: python -m cibuildwheel --output-dir dist
      - name: Build the sdist
        if: matrix.runner == 'ubuntu-24.04'
        run: python -m build --sdist
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.runner }}
          path: dist
          if-no-files-found: error

      - name: Choose the compiler for Windows
        if: runner.os == 'Windows'
        shell: bash
        run: |
          python -m pip install -r requirements-cross.txt
          echo "CMAKE_TOOLCHAIN_FILE=cmake/zig.cmake" >>"$GITHUB_ENV"
      - name: Run the C tests
        shell: bash
        run: |
          cmake -S . -B build/c -G Ninja -DCTCKIT_TESTS=ON
          cmake --build build/c
          ctest --test-dir build/c --output-on-failure --no-tests=error -j 2
