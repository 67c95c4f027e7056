"""Times `relay-bp`, which has no wheel for Python 3.12, in a process of its own.

The argument is an .npz file of the problem. It prints the seconds taken, and then each shot's observables.
"""

import json
import sys
import time

import numpy as np
import relay_bp
from scipy.sparse import csr_matrix

if __name__ == "__main__":
    problem = np.load(sys.argv[1])
    settings = json.loads(str(problem["settings"]))
    legs = settings["srelay_config"]
    decoder = relay_bp.RelayDecoderF32(
        csr_matrix(problem["checks"]),
        error_priors=problem["priors"],
        gamma0=settings["gamma0"],
        pre_iter=legs["pre_iter"],
        num_sets=legs["num_sets"],
        set_max_iter=settings["max_iterations"],
        gamma_dist_interval=tuple(settings["gamma_dist"]),
        stop_nconv=legs["stop_nconv"],
    )
    syndromes = problem["syndromes"]
    start = time.perf_counter()
    faults = decoder.decode_batch(syndromes)
    print(json.dumps([time.perf_counter() - start, (faults @ problem["observables"].T % 2).tolist()]))
