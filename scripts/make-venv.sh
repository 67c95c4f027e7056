#!/usr/bin/env bash
# Makes a Python environment in the given folder, if there is none. Guppy needs Python 3.12 or newer.
set -euo pipefail

folder=$(realpath -m "$1")
[[ -x $folder/bin/python ]] && exit 0

if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    python3 -m venv "$folder"
elif conda=$(command -v micromamba || command -v conda); then
    "$conda" create -y -q -p "$folder" --override-channels -c conda-forge python=3.12 pip
else
    tools=$(mktemp -d)
    trap 'rm -rf "$tools"' EXIT
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet uv
    "$tools/bin/uv" venv --seed --python 3.12 "$folder"
fi
