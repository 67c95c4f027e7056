#!/usr/bin/env bash
# Usage: lint.sh BUILD VENV JOBS [FILE]...   With files, clang-tidy checks only those.
set -euo pipefail
build=$1 python=$2/bin/python jobs=$3
shift 3

tracked() { git ls-files -co --exclude-standard "$@"; }

tracked '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh' | xargs clang-format-14 --dry-run --Werror
"$python" scripts/check_layers.py
"$python" -m ruff format --check
"$python" -m ruff check
tracked '*.py' ':!tests/' | xargs -r "$python" -m mypy

(($#)) || set -- $(tracked '*.cpp')
# Versions before 22 also search the system's headers, and take four times as long. omp.h is GCC's.
printf '%s\n' "$@" | xargs -P "$jobs" -n 1 clang-tidy-22 -p "$build" --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-deprecated-declarations --extra-arg=-Qunused-arguments \
    --extra-arg="-idirafter$(g++ -print-file-name=include)" 2> >(grep -v ' generated\.$' >&2)
