#!/usr/bin/env bash
# Usage: check-wheel.sh ARCH FOLDER HUGRUN   Checks the wheel that wheel.sh built in FOLDER against the command HUGRUN.
set -euo pipefail
cd "$(dirname "$0")/.."
arch=$1 folder=$(realpath "$2") reference=$(realpath "$3") subdir=linux-${1/x86_64/64}
python=$folder/tools/bin/python compiler=$folder/tools/bin/$arch-conda-linux-gnu-g++
wheel=$(realpath "$folder"/stage/final/*.whl)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

if [[ $arch == "$(uname -m)" ]]; then
    "$python" -m venv "$scratch/venv"
    "$scratch/venv/bin/pip" install --quiet "$wheel"
    scripts/check-example.sh "$reference" "$scratch/venv/bin/hugrun" "$scratch/venv/bin/python"
    # Systems with glibc 2.28 come with GCC 8, which must be able to compile a GPU module.
    old=$folder/gcc-8/bin/$arch-conda-linux-gnu-g++
    [[ -x $old ]] || scripts/from-conda-forge.sh "$folder/gcc-8" "gxx_impl_$subdir 8.*" "sysroot_$subdir 2.28.*"
    HUGRUN_CXX=$old scripts/check-example.sh "$reference" "$scratch/venv/bin/hugrun"
    emulator=()
else
    emulator=("qemu-$arch-static")
fi

# This Python is later than the one that built the wheel, which tests the stable ABI.
version=3.13
[[ -x $folder/python/bin/python ]] || CONDA_SUBDIR=$subdir scripts/from-conda-forge.sh "$folder/python" "python $version.*"
"$python" -m pip install --quiet --no-compile --target "$scratch/site" --only-binary :all: --python-version $version \
    --platform "manylinux_2_28_$arch" "$wheel"

# Programs start through the loader of glibc 2.28, and the host back end compiles modules for that glibc too.
glibc=$("$compiler" -print-sysroot)/lib64
XDG_CACHE_HOME=$scratch/cache "$python" scripts/compare_wheel.py \
    --reference "$reference" --site "$scratch/site" --python "$folder/python/bin/python$version" \
    -- env HUGRUN_CXX="$compiler" "${emulator[@]}" "$glibc/ld-2.28.so" --library-path "$glibc:$folder/python/lib"
