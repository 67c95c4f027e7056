#!/usr/bin/env bash
# Usage: sanitize.sh address|thread VENV JOBS   Builds under build-address or build-thread, and runs the tests there.
set -euo pipefail
kind=$1 python=$(realpath -s "$2/bin/python") jobs=$3
build=$PWD/build-$kind

options=(-DCMAKE_BUILD_TYPE=Sanitized -DHUGRUN_STATIC_COMMAND=OFF)
flags="-O1 -g1 -fno-omit-frame-pointer"
if [[ $kind == address ]]; then
    flags+=" -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
    options+=(-DHUGRUN_PYTHON=ON -DPython_EXECUTABLE="$python")
else
    # GCC's OpenMP library does not tell the sanitizer how it synchronises.
    scripts/install-packages.sh clang
    flags+=" -fsanitize=thread"
    options+=(-DCMAKE_CXX_COMPILER=clang++-22)
fi
cmake -S . -B "$build" -G Ninja "${options[@]}" -DCMAKE_CXX_FLAGS="$flags"
cmake --build "$build" -j "$jobs"
