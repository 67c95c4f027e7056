#!/usr/bin/env bash
# Usage: sanitize.sh address|thread VENV JOBS   Builds under build-address or build-thread, and runs the tests there.
set -euo pipefail
kind=$1 python=$(realpath -s "$2/bin/python") jobs=$3
build=$PWD/build-$kind

[[ $kind == address ]] || scripts/install-packages.sh clang
cmake --preset "$kind" -DPython_EXECUTABLE="$python" --no-warn-unused-cli
cmake --build "$build" -j "$jobs"

# A bad address in a GPU module is an error that hugrun itself reports, and so is a lack of memory.
common=allocator_may_return_null=1:handle_segv=0:handle_sigbus=0
export ASAN_OPTIONS=$common UBSAN_OPTIONS=print_stacktrace=1
echo leak:libnvJitLink.so >"$build/leaks.txt"
export LSAN_OPTIONS=suppressions=$build/leaks.txt:print_suppressions=0
# Some tests fork, and start threads in the child.
export TSAN_OPTIONS=$common:halt_on_error=1:ignore_noninstrumented_modules=1:die_after_fork=0
ctest=(ctest --test-dir "$build" -j "$jobs" --output-on-failure --timeout 900)
if [[ $kind == thread ]]; then
    # Archer tells the sanitizer of OpenMP's barriers. The sanitizer cannot follow the graph tests' million nested
    # calls, and holds back the signal that ends a kernel which hangs.
    export OMP_TOOL_LIBRARIES=/usr/lib/llvm-22/lib/libarcher.so
    "${ctest[@]}" -E '^(graph|gpu|gpu_hang)$'
    exec "$build/bin/test_gpu" '~[signal]~[.]'
fi
"${ctest[@]}"

# Python has no sanitizer of its own, and frees little before it ends.
ASAN_OPTIONS+=:detect_leaks=0
# For what the tests build against the installed libraries.
export LDFLAGS=-fsanitize=address,undefined
LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
    HUGRUN_BIN=$build/bin PYTHONPATH=$build/python "$python" -m pytest -q -m "not unsanitized"
