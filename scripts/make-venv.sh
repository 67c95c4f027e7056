#!/usr/bin/env bash
# Makes a Python environment in the given folder, if there is none. Guppy needs Python 3.12 or newer.
set -euo pipefail

folder=$(realpath -m "$1")
[[ -x $folder/bin/python ]] && exit 0

if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    python3 -m venv "$folder"
else
    "$(dirname "$0")/from-conda-forge.sh" "$folder" 'python 3.12.*' pip
fi
