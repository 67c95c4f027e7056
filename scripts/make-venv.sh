#!/usr/bin/env bash
# Makes a Python environment in the given folder, if there is none. Guppy needs Python 3.12 or newer.
set -euo pipefail

folder=$(realpath -m "$1")
[[ -x $folder/bin/python ]] && exit 0

if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
    python3 -m venv "$folder"
else
    tools=$(mktemp -d)
    trap 'rm -rf "$tools"' EXIT
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet 'py-rattler==0.30.*'
    "$tools/bin/python" - "$folder" <<'END'
import asyncio, sys, rattler
machine = rattler.VirtualPackage.detect()
packages = asyncio.run(rattler.solve(["conda-forge"], ["python 3.12.*", "pip"], virtual_packages=machine))
asyncio.run(rattler.install(packages, sys.argv[1], show_progress=False))
END
fi
