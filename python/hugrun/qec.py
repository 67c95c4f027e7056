"""Tools for error correction: Stim circuits, decoder configurations, single faults and threshold plots."""

from hugrun._qec.configuration import configure
from hugrun._qec.estimates import TaskEstimate, estimate, read_estimates
from hugrun._qec.faults import FaultReport, HarmfulFault, check_faults
from hugrun._qec.mismatches import check_config
from hugrun._qec.plotting import plot
from hugrun._qec.stats import Stats
from hugrun._qec.sweep import collect
from hugrun._qec.table import read_csv
from hugrun._qec.task import Task
from hugrun._qec.tracing import circuit

__all__ = [
    "FaultReport",
    "HarmfulFault",
    "Stats",
    "Task",
    "TaskEstimate",
    "check_config",
    "check_faults",
    "circuit",
    "collect",
    "configure",
    "estimate",
    "plot",
    "read_csv",
    "read_estimates",
]

for _name in __all__:
    globals()[_name].__module__ = __name__
