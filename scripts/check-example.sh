#!/usr/bin/env bash
# Usage: check-example.sh REFERENCE HUGRUN [PYTHON]
# Runs the example that calls a GPU module, outside the checkout and with an empty cache. The installed command HUGRUN,
# and the package in PYTHON, must give the shots that the command REFERENCE gives.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$(dirname "$0")"/../examples/{repetition.hugr,decoder.cu} "$scratch"
cd "$scratch"
unset PYTHONPATH

run=(run repetition.hugr --shots 1000 --seed 1 --format jsonl)
XDG_CACHE_HOME=$scratch/reference env -u HUGRUN_CXX "$1" "${run[@]}" >expected
XDG_CACHE_HOME=$scratch/command "$2" "${run[@]}" | cmp expected
grep -q corrected expected

if (($# > 2)); then
    XDG_CACHE_HOME=$scratch/package "$3" - <<'END'
import json, hugrun
expected = [dict(json.loads(line))["data"] for line in open("expected")]
assert hugrun.run("repetition.hugr", shots=1000, seed=1).column("data").tolist() == expected
END
fi
echo "The example runs with ${*:2}"
