"""`pytest -p hugrun.pytest_plugin` runs a Guppy test suite on hugrun in place of Selene.

Importing this module makes the switch, so that it happens before any test imports Selene.
"""

import os
import sys
from pathlib import Path

import selene_hugr_qis_compiler
import selene_sim

import hugrun
from hugrun._selene.build import build


def _check_hugr(pkg_bytes: bytes) -> None:
    try:
        hugrun.validate(pkg_bytes)
    except hugrun.Error as error:
        raise selene_hugr_qis_compiler.HugrReadError(str(error)) from error


# The function hides the module that has its name.
selene_sim.build = sys.modules["selene_sim.build"].build = build  # type: ignore[attr-defined]
selene_hugr_qis_compiler.check_hugr = _check_hugr
# Tests of notebooks start IPython kernels, which run this file first.
os.environ["PYTHONSTARTUP"] = str(Path(__file__).with_name("_selene") / "startup.py")


def pytest_report_header() -> str:
    return f"hugrun {hugrun.__version__} runs and validates programs in place of Selene"
