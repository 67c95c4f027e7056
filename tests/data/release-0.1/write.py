"""Has release 0.1 write the files of this folder, and records what it makes of them in results.json.

Run it in this folder, with that release's package on PYTHONPATH and its command on PATH.
"""

import json
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import sinter
import stim
from guppylang import guppy
from guppylang.std.builtins import array, nat, output
from guppylang.std.quantum import measure, qubit
from guppylang_internals.decorator import gpu, gpu_module

import hugrun
import hugrun.gpu
from hugrun import noise, qec
from hugrun.decoding import DecoderConfig, program_from_stim, save_config

assert hugrun.__version__ == "0.1.0"


@guppy
def noisy() -> None:
    a, b = qubit(), qubit()
    noise.pauli_channel(a, 1.0, 0.0, 0.0)
    noise.depolarize1(a, 0.0)
    noise.depolarize2(a, b, 0.0)
    noise.idle(b, 0.0, 1.0, 1.0)
    noise.fault(b, False, True)
    output("bits", array(measure(a).read(), measure(b).read()))


@gpu_module("all.json", None)
class Everything:
    @hugrun.gpu.function
    def accumulate(self, items: array[int, 3]) -> tuple[int, array[int, 3], array[int, 3], array[int, 3]]: ...

    @hugrun.gpu.function
    def differentiate(self, x: array[float, 2]) -> tuple[array[float, 2], array[float, 2]]: ...

    @gpu(4)
    def calls(self) -> int: ...


@guppy
def everything() -> None:
    module = Everything()
    module.accumulate(array(1, 1, 0))
    largest, before, through, differences = module.accumulate(array(2, 3, 5))
    y, dx = module.differentiate(array(1.0, 3.0))
    output("largest", largest)
    output("before", before)
    output("through", through)
    output("differences", differences)
    output("y", y)
    output("dx", dx)
    output("calls", module.calls())
    module.discard()


@gpu_module("tally.cu", None)
class Tally:
    @gpu
    def add(self, amount: int) -> None: ...

    @gpu(2)
    def total(self) -> int: ...

    @gpu
    def scaled(self, factor: float, offset: nat) -> float: ...


@guppy
def tally() -> None:
    module = Tally()
    module.add(7)
    output("total", module.total())
    output("scaled", module.scaled(0.5, nat(2)))
    module.discard()


def repetition(rounds: int) -> stim.Circuit:
    rates = {"after_clifford_depolarization": 0.04, "before_measure_flip_probability": 0.02}
    return stim.Circuit.generated("repetition_code:memory", distance=3, rounds=rounds, **rates)


def write_envelopes() -> None:
    """Converts a graph with every kind of node to each form, and saves programs with hugrun's own ops."""
    for form in "1", "2", "40", "41":
        for packing in "zstd", "no-zstd":
            flags = "-o", f"envelopes/nodes-{form}-{packing}.hugr", "--to", form, f"--{packing}"
            subprocess.run(["hugrun", "convert", "../formats/nodes.json", *flags], check=True)
    for form in "1", "40":
        flags = "-o", f"envelopes/constants-{form}.hugr", "--to", form
        subprocess.run(["hugrun", "convert", "../formats/constants.json", *flags], check=True)
    Path("envelopes/noisy.hugr").write_bytes(noisy.compile().to_bytes())
    subprocess.run(
        ["hugrun", "convert", "envelopes/noisy.hugr", "-o", "envelopes/noisy-41.hugr", "--to", "41"],
        check=True,
    )
    circuit = stim.Circuit(
        "X_ERROR(1) 0\nE(1) X1\nM 0 1\nM(1) 2\nDETECTOR rec[-2]\nOBSERVABLE_INCLUDE(0) rec[-1]"
    )
    Path("envelopes/from_stim.hugr").write_bytes(program_from_stim(circuit, None, measurements=True))


def write_modules() -> None:
    Path("modules/all.hugr").write_bytes(everything.compile().to_bytes())
    settings = hugrun.gpu.selene_utility(tally, "modules/tally.cu").library_file.with_suffix(".so.json")
    # The file names its module by an absolute path, which would tie it to this machine.
    Path("modules", settings.name).write_text(settings.read_text().replace(f"{Path.cwd()}/modules/", ""))


def write_decoders() -> None:
    """The decoders take the 7 measurements of two rounds."""
    window = {"window_size": 2, "num_syndromes_per_round": 2}
    relay = {"pre_iter": 3, "num_sets": 3, "stopping_criterion": "NConv", "stop_nconv": 2}
    ignored = {"use_sparsity": True, "n_threads": 2, "proc_float": "fp32", "osd_init_method": "final_llr"}
    decoders = {
        "single_table": ("single_error_lut", {}),
        "merged": ("pymatching", {"merge_strategy": "smallest_weight"}),
        "sinter": ("vacuous", {}),
        "osd": (
            "nv-qldpc-decoder",
            {
                "bp_method": 1,
                "max_iterations": 2,
                "use_osd": True,
                "osd_method": 3,
                "osd_order": 2,
                **ignored,
            },
        ),
        "relay": (
            "nv-qldpc-decoder",
            {
                "bp_method": 3,
                "composition": 1,
                "gamma0": 0.1,
                "gamma_dist": [-0.2, 0.6],
                "bp_seed": 1,
                "srelay_config": relay,
            },
        ),
        "window_table": (
            "sliding_window",
            {
                **window,
                "inner_decoder_name": "multi_error_lut",
                "inner_decoder_params": {"lut_error_depth": 2},
            },
        ),
        "window_belief": ("sliding_window", {**window, "inner_decoder_name": "nv-qldpc-decoder"}),
    }
    for name, (kind, args) in decoders.items():
        save_config(f"decoders/{name}.yaml", DecoderConfig.from_stim(repetition(2), kind, **args))
    pair = (
        DecoderConfig.from_stim(repetition(2), kind, id=i) for i, kind in enumerate(("vacuous", "pymatching"))
    )
    save_config("decoders/pair.yaml", *pair)


def corrections(config: Path) -> str:
    """Returns the correction that the file's last decoder gives for each word of 7 bits."""
    decoder = 1 if config.stem == "pair" else 0
    program = program_from_stim(
        stim.Circuit("M(0.5) 0\n" * 7 + "OBSERVABLE_INCLUDE(0)"), decoder, measurements=True
    )
    result = hugrun.run(program, configs={"cudaq-qec": config}, shots=4096, seed=1)
    words = result.column("measurements") @ (1 << np.arange(7))
    found = dict(zip(words.tolist(), result.column("logical")[:, 0].tolist(), strict=True))
    return "".join(str(int(found[word])) for word in range(128))


def write_sweeps() -> None:
    coins = program_from_stim(
        stim.Circuit("M(0.3) 0\nDETECTOR rec[-1]\nM(0.2) 0\nOBSERVABLE_INCLUDE(0) rec[-1]"), None
    )
    odd = {"name": 'a "b", c;\n#d', "größe": [1, None, {"x": True}], "tiny": 1e-9, "huge": float("inf")}
    memory = program_from_stim(repetition(2))
    tasks = [
        qec.Task(coins, observables="observables"),
        qec.Task(coins, metadata=odd, observables="observables", discards="detectors"),
        qec.Task(memory, metadata={"p": 0.04}, options={"configs": {"cudaq-qec": "decoders/osd.yaml"}}),
        qec.Task(memory, metadata={"p": 0.04}, decoder="single_error_lut"),
    ]
    Path("sweeps/varied.csv").unlink(missing_ok=True)
    qec.collect(tasks, max_shots=200, csv="sweeps/varied.csv", seed=1)
    # A sweep that is killed may leave part of a line.
    Path("sweeps/killed.csv").write_bytes(Path("sweeps/varied.csv").read_bytes()[:-40])
    # Release 0.1 wrote no custom counts itself, but it added to sinter's files, which have them.
    counts = {"obs_mistake_mask=E_": 4, "obs_mistake_mask=EE": 1}
    theirs = sinter.TaskStats("ab12", "pymatching", {"p": 0.01}, 900, 5, 2, 1.5, Counter(counts))
    Path("sweeps/sinter.csv").write_text(f"{sinter.CSV_HEADER}\n{theirs.to_csv_line()}\n")
    qec.collect(tasks[:1], max_shots=50, csv="sweeps/sinter.csv", seed=1)


def totals(file: Path) -> list[list[object]]:
    names = "strong_id", "metadata", "decoder", "shots", "failures", "discards", "seconds"
    return [[getattr(stats, name) for name in names] for stats in qec.read_csv(file)]


write_envelopes()
write_modules()
write_decoders()
write_sweeps()
programs = "envelopes/noisy.hugr", "envelopes/noisy-41.hugr", "envelopes/from_stim.hugr", "modules/all.hugr"
results = {
    **{
        name: json.loads(subprocess.check_output(["hugrun", "run", name, "--format", "jsonl"]))
        for name in programs
    },
    **{str(file): corrections(file) for file in sorted(Path("decoders").glob("*.yaml"))},
    **{str(file): totals(file) for file in sorted(Path("sweeps").glob("*.csv"))},
}
lines = (f"  {json.dumps(name)}: {json.dumps(result)}" for name, result in results.items())
Path("results.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
