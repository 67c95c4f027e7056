#!/usr/bin/env bash
# Usage: from-conda-forge.sh FOLDER PACKAGE...   Installs what Debian has only in too old a version. It needs no conda.
# CONDA_SUBDIR, such as linux-aarch64, asks for the packages of another processor.
set -euo pipefail

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet 'py-rattler==0.30.*'
"$tools/bin/python" - "$(realpath -m "$1")" "${@:2}" <<'END'
import asyncio, os, sys, rattler
machine = rattler.VirtualPackage.detect()
subdir = rattler.Platform(os.environ["CONDA_SUBDIR"]) if "CONDA_SUBDIR" in os.environ else rattler.Platform.current()
packages = asyncio.run(
    rattler.solve(["conda-forge"], sys.argv[2:], platforms=[subdir, "noarch"], virtual_packages=machine))
asyncio.run(rattler.install(packages, sys.argv[1], platform=subdir, show_progress=False))
# rattler's threads can crash the interpreter as it shuts down.
os._exit(0)
END
