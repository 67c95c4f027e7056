#!/usr/bin/env bash
# Usage: run.sh TARGET [SECONDS] [LIBFUZZER OPTION]...
# The targets are binary, text, json, manifest, config, module_data, noise_model, pauli_sum and pytket.
# Needs a built hugrun, which makes seeds.
# The corpus, and any input that fails, stay under build-fuzz/.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$1 seconds=${2:-600}
shift $(($# < 2 ? $# : 2))
build=build-fuzz hugrun=${HUGRUN_BIN:-build/bin}/hugrun
corpus=$build/corpus/$target

scripts/install-packages.sh clang
[[ -f $build/build.ninja ]] || cmake -S fuzz -B $build -G Ninja -DCMAKE_CXX_COMPILER="${CXX:-clang++-22}"
cmake --build $build -j "${JOBS:-$(nproc)}" --target "fuzz_$target"

mkdir -p "$corpus"
if [[ $target == json ]]; then
    tail -c +11 tests/data/formats/legacy.txt >"$corpus/legacy"
    cp tests/data/formats/*.json schemas/extensions/{collections.array,ptr,tket.gpu,tket.modifier}-* "$corpus"
elif [[ $target == manifest ]]; then
    cp tests/data/gpu/*.json examples/modules/*.json "$corpus"
elif [[ $target == config ]]; then
    cp fuzz/seeds/config/* tests/data/gpu/*.yaml "$corpus"
elif [[ -f fuzz/seeds/$target.txt ]]; then
    # Each line is one seed.
    split -l 1 --filter='tr -d "\n" >"$FILE"' "fuzz/seeds/$target.txt" "$corpus/seed-"
else
    # Inputs with definitions run slowly, and those have a target of their own.
    seeds=(tests/data/formats/*.txt) bare=40
    [[ $target == text ]] || seeds+=(tests/data/formats/*.hugr) bare=1
    for file in "${seeds[@]}"; do
        "$hugrun" convert "$file" --to $bare --no-zstd -o "$corpus/${file##*/}-$bare" 2>/dev/null
    done
    "$hugrun" convert tests/data/formats/legacy.txt --to "$target" --no-zstd -o "$corpus/definitions"
    "$hugrun" convert tests/data/formats/legacy.txt --to "$target" --zstd -o "$corpus/compressed"
    [[ $target == binary ]] || cp tests/data/formats/{nodes,constants}.txt "$corpus"
fi

exec "$build/fuzz_$target" -max_total_time="$seconds" -max_len=16384 -timeout=20 -rss_limit_mb=2048 \
    -entropic_scale_per_exec_time=1 -print_final_stats=1 -artifact_prefix="$build/$target-" "$@" "$corpus"
