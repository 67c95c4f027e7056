#!/usr/bin/env bash
# Usage: gpu-bundle.sh BUILD PYTHON   Makes BUILD/gpu-bundle, whose run.sh needs a driver, the CUDA Toolkit and c++.
set -euo pipefail
bundle=$1/gpu-bundle

rm -rf "$bundle"
mkdir -p "$bundle"/{bin,lib}
for program in hugrun test_gpu bench_{gpu_call,state_vector,decoder}; do
    strip -o "$bundle/bin/$program" "$1/bin/$program"
done
# All the libraries that these need but the C library, which must be the other machine's own.
ldd "$bundle"/bin/* | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|pthread|rt)\.so/ { print $3 }' | sort -u |
    xargs -r cp -L -t "$bundle/lib"
cp --parents -r examples/*.{cu,hugr} tests/data/gpu benchmarks/next.cu "$bundle"
"$2" benchmarks/t9_gpu_state_vector.py "$bundle/benchmarks"
[[ -z ${HUGRUN_SHARED:-} ]] || "$2" benchmarks/gross_code.py "$bundle/benchmarks/gross"
cp scripts/run-gpu-bundle.sh "$bundle/run.sh"

size=$(du -sm "$bundle" | cut -f 1)
echo "$bundle: $size MiB"
((size < 64))
