"""Giving a decoder random records, and seeing what it made of them."""

from dataclasses import dataclass

import numpy as np
import stim

import hugrun
from hugrun.decoding import DecoderConfig, program_from_stim


def rows_of(matrix):
    return [np.flatnonzero(row).tolist() for row in matrix]


def dense(rows, columns):
    matrix = np.zeros((len(rows), columns), np.uint8)
    for row, ones in zip(matrix, rows, strict=True):
        np.add.at(row, np.array(ones, int), 1)
    return matrix % 2


def recorder(probabilities, observables):
    """A program that enqueues independent bits, and outputs them and the corrections."""
    lines = [f"M({float(p)!r}) 0" for p in probabilities] + [f"OBSERVABLE_INCLUDE({observables - 1})"]
    return program_from_stim(stim.Circuit("\n".join(lines)), measurements=True)


@dataclass
class Code:
    """The bits that are enqueued are the faults themselves, so D is H."""

    checks: np.ndarray
    observables: np.ndarray
    priors: np.ndarray

    @staticmethod
    def random(seed, detectors=40, faults=100, weight=3, most=0.09):
        random = np.random.default_rng(seed)
        checks = np.zeros((detectors, faults), np.uint8)
        for fault in range(faults):
            checks[random.choice(detectors, weight, replace=False), fault] = 1
        checks = checks[checks.sum(axis=1) > 1]
        return Code(
            checks, random.integers(2, size=(3, faults), dtype=np.uint8), random.uniform(0.01, most, faults)
        )

    @staticmethod
    def of(config):
        return Code(
            dense(config.H, config.faults),
            dense(config.O, config.faults),
            np.array(config.args["error_rate_vec"]),
        )

    def config(self, type, **args):
        if not type.endswith("lut"):
            args.setdefault("error_rate_vec", self.priors)
        checks = rows_of(self.checks)
        return DecoderConfig(type, checks, rows_of(self.observables), checks, len(self.priors), args)

    def run(self, config, shots, **options):
        """The result, and each shot's syndrome and decode."""
        program = recorder(self.priors, len(self.observables))
        result = hugrun.run(
            program, configs={"cudaq-qec": config}, shots=shots, seed=1, logged_shots=range(shots), **options
        )
        syndromes = result.column("measurements").astype(np.uint8) @ self.checks.T % 2
        decodes = [call.decode for call in result.decoder_log if call.decode]
        assert [decode.detectors for decode in decodes] == rows_of(syndromes)
        assert [decode.observables for decode in decodes] == rows_of(result.column("logical"))
        return result, syndromes, decodes
