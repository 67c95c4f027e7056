#!/usr/bin/env bash
# Usage: check-install.sh BUILD   Installs hugrun from BUILD with CMake, and from the last commit with pip, and tries each.
set -euo pipefail
cd "$(dirname "$0")/.."
reference=$(realpath "$1/bin/hugrun")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

cmake --install "$1" --prefix "$scratch/prefix" >/dev/null
scripts/check-example.sh "$reference" "$scratch/prefix/bin/hugrun"

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install "git+file://$PWD@$(git rev-parse HEAD)"
scripts/check-example.sh "$reference" "$scratch/venv/bin/hugrun" "$scratch/venv/bin/python"
