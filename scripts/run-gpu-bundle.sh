#!/usr/bin/env bash
# Runs the GPU tests, the example and the GPU benchmarks, from within the bundle.
# `run.sh cpu` tries the bundle on a machine with no GPU.
set -euo pipefail
cd "$(dirname "$0")"
device=${1:-cuda}

export LD_LIBRARY_PATH=$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} HUGRUN_TEST_ROOT=$PWD
[[ $device == cpu ]] || export HUGRUN_NEED_GPU=1

status=0
# A trap and a hang each spoil CUDA for their process.
for tests in '~[host]~[.]' '[trap]' '[hang]'; do
    bin/test_gpu "$tests" || status=1
done
if [[ $device != cpu ]] && sanitizer=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v compute-sanitizer); then
    for tool in memcheck racecheck synccheck; do
        "$sanitizer" --tool $tool --error-exitcode 1 bin/test_gpu '~[host]~[.]~[long]' || status=1
    done
else
    echo "Nothing ran under compute-sanitizer"
fi
bin/hugrun run examples/repetition.hugr --shots 1000 --seed 1 --device "$device" || status=1
bin/bench_gpu_call benchmarks || status=1
bin/bench_state_vector benchmarks || status=1
if [[ -d benchmarks/gross ]]; then
    for config in benchmarks/gross/*.yaml; do
        echo "T13 $config"
        bin/bench_decoder "$config" || status=1
    done
    echo "T13 a million shots of the whole program, which should take 2 s"
    [[ $device == cpu ]] || time bin/hugrun run benchmarks/gross/memory.hugr --shots 1000000 --device cuda \
        --config cudaq-qec=benchmarks/gross/first-solution.yaml | sed -n 1p || status=1
fi
exit $status
