#!/usr/bin/env bash
# Usage: from-conda-forge.sh FOLDER PACKAGE...   Installs what Debian has only in too old a version. It needs no conda.
set -euo pipefail

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet 'py-rattler==0.30.*'
"$tools/bin/python" - "$(realpath -m "$1")" "${@:2}" <<'END'
import asyncio, sys, rattler
machine = rattler.VirtualPackage.detect()
packages = asyncio.run(rattler.solve(["conda-forge"], sys.argv[2:], virtual_packages=machine))
asyncio.run(rattler.install(packages, sys.argv[1], show_progress=False))
END
