#!/usr/bin/env bash
# Usage: gpu-bundle.sh BUILD PYTHON
# Makes BUILD/gpu-bundle, whose run.sh needs a driver, the CUDA Toolkit, c++ and Python 3.12, but no network.
set -euo pipefail
build=$1 python=$2 bundle=$1/gpu-bundle
export HUGRUN_BIN=$build/bin PYTHONPATH=$build/python

rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib,python,peers}
for program in hugrun test_gpu bench_{gpu_call,state_vector,decoder}; do
    strip -o "$bundle/bin/$program" "$build/bin/$program"
done
cp -rL "$build/python/hugrun" "$bundle/python"
rm "$bundle/python/hugrun/libhugrun_gpu.so"
strip "$bundle"/python/hugrun/*.so
# All the libraries that these need but the C library, which must be the other machine's own.
ldd "$bundle"/bin/* "$bundle"/python/hugrun/*.so |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|rt)\.so/ { print $3 }' | sort -u | xargs -r cp -L -t "$bundle/lib"

cp --parents -r examples/*.{cu,hugr} examples/modules tests/data/gpu benchmarks/{next.cu,peers} "$bundle"
cp -r scripts/gpu_bundle "$bundle/steps"
cp scripts/run-gpu-bundle.sh "$bundle/run.sh"
"$python" benchmarks/gpu_circuits.py "$bundle/benchmarks" &
circuits=$!
"$python" -m pip download --quiet --no-deps --only-binary=:all: -d "$bundle/peers" -r benchmarks/peers/requirements.txt ||
    echo "The peers could not be downloaded, so the bundle goes without them" >&2
"$python" scripts/gpu_bundle/prepare.py "$bundle"
[[ -z ${HUGRUN_SHARED:-} ]] || "$python" benchmarks/gross_code.py "$bundle/benchmarks/gross"

if nvcc=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v nvcc); then
    "$nvcc" -O3 -std=c++17 -arch=all-major benchmarks/peers/gpu_floor.cu -o "$bundle/bin/gpu_floor"
else
    echo "There is no nvcc, so the bundle cannot measure the floors" >&2
fi

wait $circuits
find "$bundle" -name __pycache__ -prune -exec rm -r {} +
size=$(du -sm "$bundle" | cut -f 1)
echo "$bundle: $size MiB"
((size < 64)) || { echo "The bundle must stay under 64 MiB" >&2; exit 1; }
