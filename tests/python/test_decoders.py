"""Each decoder, against another implementation of it."""

import math

import ldpc
import numpy as np
import pymatching
import pytest
import sinter
import stim
from conftest import ROOT
from decoding_support import Code, decoded, dense, on_cudaq_qec, recorder, rows_of, surface
from runs import imported

import hugrun
from hugrun.decoding import DecoderConfig, program_from_stim, save_config

BP = "nv-qldpc-decoder"


def random_table(random):
    detectors, faults, bits = random.integers(2, 9), random.integers(2, 14), random.integers(1, 150)

    def matrix(rows, columns, density):
        ones = random.random((rows, columns)) < density
        ones[range(rows), random.integers(columns, size=rows)] = True
        return rows_of(ones)

    parities = matrix(detectors, bits, 2 / bits)
    parities[-1] += [bits - 1] * random.integers(1, 3)
    depth = int(random.integers(4))
    return DecoderConfig(
        "multi_error_lut" if depth else "single_error_lut",
        matrix(detectors, faults, 0.25),
        matrix(random.integers(1, 7), faults, 0.4),
        parities,
        faults,
        {"lut_error_depth": min(depth, faults)} if depth else {},
    )


@pytest.mark.unsanitized  # The peer reads freed memory as it exits.
def test_random_configurations_and_records_give_what_cudaq_qec_gives(tmp_path):
    random = np.random.default_rng(1)
    configs = [random_table(random) for _ in range(60)]
    configs.append(DecoderConfig.from_stim(surface(rounds=2), "single_error_lut"))
    configs.append(DecoderConfig.from_stim(surface(rounds=2), "pymatching"))
    jobs, ours = [], []
    for index, config in enumerate(configs):
        save_config(path := tmp_path / f"{index}.yaml", config)
        bits = 1 + max(map(max, config.D))
        program = recorder([0.3 if index < 60 else 0.03] * bits, len(config.O))
        result = hugrun.run(
            program, configs={"cudaq-qec": path}, shots=100, seed=index, logged_shots=range(100)
        )
        jobs.append([str(path), [[call.function, *call.arguments] for call in result.decoder_log]])
        ours.append([call.result for call in result.decoder_log if call.result is not None])
        records = result.column("measurements")
        assert jobs[-1][1][0][3] == sum(int(bit) << place for place, bit in enumerate(records[0, :64]))
        assert ours[-1] == (result.column("logical") @ (1 << np.arange(len(config.O)))).tolist()
    assert sum(map(any, ours)) > 50
    assert ours == on_cudaq_qec(jobs, tmp_path)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"bp_method": 0}, {"bp_method": "product_sum"}),
        ({"bp_method": 1}, {"bp_method": "minimum_sum", "ms_scaling_factor": 1.0}),
        ({"bp_method": 1, "scale_factor": 0.75}, {"bp_method": "minimum_sum", "ms_scaling_factor": 0.75}),
        ({"bp_method": 1, "scale_factor": 0}, {"bp_method": "minimum_sum", "ms_scaling_factor": 0.0}),
    ],
)
@pytest.mark.parametrize(("osd", "order"), [(None, 0), ("osd_0", 0), ("osd_e", 5), ("osd_cs", 7)])
def test_belief_propagation_finds_the_faults_that_ldpc_finds(ours, theirs, osd, order):
    code = Code.random(2)
    theirs = {**theirs, "error_channel": code.priors.tolist(), "max_iter": 4, "schedule": "parallel"}
    if osd:
        ours = {**ours, "use_osd": True, "osd_method": ["osd_0", "osd_e", "osd_cs"].index(osd) + 1}
        peer = ldpc.BpOsdDecoder(code.checks, osd_method=osd, osd_order=order, **theirs)
    else:
        peer = ldpc.BpDecoder(code.checks, **theirs)
    result, syndromes, decodes = code.run(code.config(BP, max_iterations=4, osd_order=order, **ours), 300)
    expected = [(np.flatnonzero(peer.decode(syndrome)).tolist(), peer.converge) for syndrome in syndromes]
    stuck = sum(not converged for faults, converged in expected)
    assert 30 < stuck < 270
    # Single precision may settle a near tie the other way.
    assert sum(decode.faults != faults for decode, (faults, _) in zip(decodes, expected, strict=True)) <= 3
    assert result.decoders[0].unconverged == 0 if osd else abs(result.decoders[0].unconverged - stuck) <= 3


def relay(code, syndrome, gammas, iterations, solutions, history=None):
    """Algorithm 1 of Müller et al., arXiv:2506.01779, with dense matrices. `history` gets all the beliefs."""
    edges = code.checks.astype(bool)
    priors = np.log(1 / code.priors - 1)
    beliefs, found = priors, []
    for gamma, limit in zip(gammas, iterations, strict=True):
        to_checks = np.where(edges, priors, np.inf)
        for _ in range(limit):
            signs = np.where(to_checks < 0, -1, 1)
            sizes = np.abs(to_checks)
            two = np.sort(sizes, axis=1)
            others = np.where(sizes == two[:, :1], two[:, 1:2], two[:, :1])
            to_faults = edges * others * signs * (signs.prod(axis=1) * (1 - 2.0 * syndrome))[:, None]
            beliefs = (1 - gamma) * priors + gamma * beliefs + to_faults.sum(axis=0)
            to_checks = np.where(edges, beliefs - to_faults, np.inf)
            if history is not None:
                history.append(beliefs)
            if (code.checks @ (beliefs <= 0) % 2 == syndrome).all():
                found.append(np.flatnonzero(beliefs <= 0).tolist())
                break
        if len(found) == solutions:
            break
    return min(found, key=lambda faults: priors[faults].sum(), default=None)


@pytest.mark.parametrize(("criterion", "solutions"), [("FirstConv", 1), ("NConv", 3), ("All", 7)])
def test_relay_follows_its_paper(criterion, solutions):
    code = Code.random(3)
    gammas = np.random.default_rng(3).uniform(-0.25, 0.65, (6, len(code.priors)))
    legs = {"pre_iter": 5, "num_sets": 6, "stopping_criterion": criterion, "stop_nconv": 3}
    config = code.config(
        BP,
        bp_method=3,
        composition=1,
        max_iterations=4,
        gamma0=0.15,
        explicit_gammas=gammas,
        srelay_config=legs,
    )
    _, syndromes, decodes = code.run(config, 150)
    expected = [relay(code, syndrome, [0.15, *gammas], [5] + [4] * 6, solutions) for syndrome in syndromes]
    assert 5 < expected.count(None) < 100
    found = [decode.faults if decode.converged else None for decode in decodes]
    assert sum(ours != theirs for ours, theirs in zip(found, expected, strict=True)) <= 2


def test_osd_can_order_the_faults_by_their_least_beliefs():
    code = Code.random(6)
    settings = {"bp_method": 1, "max_iterations": 6, "use_osd": True}
    _, syndromes, decodes = code.run(code.config(BP, osd_init_method="min_llr", **settings), 150)
    expected = []
    for syndrome in syndromes:
        history = []
        faults = relay(code, syndrome, [0], [6], 1, history)
        if faults is None:
            # Elimination in this order, with the syndrome as the last column.
            order = np.argsort(np.min(history, axis=0), kind="stable")
            rows, pivots = np.column_stack([code.checks[:, order], syndrome]), {}
            for column, fault in enumerate(order):
                if free := [row for row in np.flatnonzero(rows[:, column]) if row not in pivots]:
                    pivots[free[0]] = fault
                    others = np.setdiff1d(np.flatnonzero(rows[:, column]), free[0])
                    rows[others] ^= rows[free[0]]
            faults = sorted(fault for row, fault in pivots.items() if rows[row, -1])
        expected.append(faults)
    assert sum(decode.faults != faults for decode, faults in zip(decodes, expected, strict=True)) <= 2
    by_last = code.run(code.config(BP, **settings), 150)[2]
    assert sum(ours != other for ours, other in zip(decodes, by_last, strict=True)) > 10


def test_a_verdict_does_not_depend_on_groups_or_threads():
    code = Code.random(4)
    legs = {"pre_iter": 5, "num_sets": 9, "stopping_criterion": "NConv", "stop_nconv": 2}
    config = code.config(
        BP, bp_method=3, composition=1, gamma0=0.1, gamma_dist=[-0.2, 0.6], srelay_config=legs, use_osd=True
    )
    runs = [
        code.run(config, 300, group_size=size, threads=threads)
        for size, threads in ((1, 1), (64, 2), (512, 1))
    ]
    assert runs[0][2] == runs[1][2] == runs[2][2]
    assert runs[0][0].decoders == runs[1][0].decoders == runs[2][0].decoders


class ViaFiles(sinter.Decoder):
    def decode_via_files(self, **paths):
        sinter.BUILT_IN_DECODERS["pymatching"].decode_via_files(**paths)


@pytest.mark.parametrize("decoder", [sinter.BUILT_IN_DECODERS["pymatching"], ViaFiles()])
def test_a_sinter_decoder_plugs_in(decoder):
    circuit = surface()
    config = DecoderConfig.from_stim(circuit, "mine", decompose=True)
    detectors, corrections = decoded(circuit, config, 500, decoders={"mine": decoder})
    peer = pymatching.Matching(circuit.detector_error_model(decompose_errors=True))
    assert corrections.sum() > 20
    assert (corrections != peer.decode_batch(detectors)).sum() <= 1


def test_sinters_own_decoders_get_the_whole_of_a_stim_model(tmp_path):
    circuit = surface()
    model = circuit.detector_error_model(decompose_errors=True)
    model.to_file(tmp_path / "model.dem")
    bits = [index for row in DecoderConfig.from_stim(circuit).D for index in (*row, -1)]
    (path := tmp_path / "c.yaml").write_text(
        f"decoders: [{{id: 0, type: pymatching-correlated, stim_dem_path: model.dem, D_sparse: {bits}}}]"
    )
    detectors, corrections = decoded(circuit, path)
    peer = pymatching.Matching.from_detector_error_model(model, enable_correlations=True)
    assert (corrections == peer.decode_batch(detectors, enable_correlations=True)).all()
    assert (corrections != peer.decode_batch(detectors)).any()


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda data: 1 / 0, "ZeroDivisionError"),
        (lambda data: data, "expected packed predictions"),
    ],
)
def test_a_sinter_decoder_that_fails_ends_the_run(predict, message):
    class Broken:
        def compile_decoder_for_dem(self, dem):
            return self

        def decode_shots_bit_packed(self, bit_packed_detection_event_data):
            return predict(bit_packed_detection_event_data)

    with pytest.raises(hugrun.RunError, match=message) as caught:
        decoded(surface(), DecoderConfig.from_stim(surface(), "mine"), 5, decoders={"mine": Broken()})
    assert isinstance(caught.value.__cause__, ZeroDivisionError | ValueError)


def repetition(rounds):
    """Four detectors a round."""
    circuit = stim.Circuit.generated(
        "repetition_code:memory",
        distance=5,
        rounds=rounds - 1,
        after_clifford_depolarization=0.06,
        before_measure_flip_probability=0.04,
    )
    code = Code.of(DecoderConfig.from_stim(circuit))
    code.priors *= np.random.default_rng(5).uniform(0.8, 1.2, len(code.priors))
    return code


def in_windows(code, syndrome, size, step, solve):
    """A window has the faults that start in it, and keeps those that start in its first `step` rounds."""
    starts = code.checks.argmax(axis=0) // 4
    faults = np.zeros(len(code.priors), np.uint8)
    for first in range(0, len(syndrome) // 4, step):
        rows, columns = slice(4 * first, 4 * (first + size)), (starts >= first) & (starts < first + size)
        left = (syndrome + code.checks @ faults)[rows] % 2
        is_last = rows.stop >= len(syndrome)
        kept = is_last | (starts[columns] < first + step)
        faults[columns] = solve(code.checks[rows][:, columns], code.priors[columns], left) * kept
        if is_last:
            return faults


def by_matching(checks, priors, syndrome):
    return pymatching.Matching(
        checks, weights=np.log(1 / priors - 1), merge_strategy="smallest-weight"
    ).decode(syndrome)


def by_osd(checks, priors, syndrome):
    return ldpc.BpOsdDecoder(
        checks, error_channel=priors.tolist(), max_iter=5, bp_method="product_sum"
    ).decode(syndrome)


@pytest.mark.parametrize(("size", "step"), [(3, 1), (4, 2), (9, 1)])
@pytest.mark.parametrize(
    ("inner", "params", "solve"),
    [
        ("pymatching", {"merge_strategy": "smallest_weight"}, by_matching),
        (BP, {"max_iterations": 5, "use_osd": True}, by_osd),
    ],
)
def test_a_sliding_window_commits_to_its_earliest_rounds(size, step, inner, params, solve):
    code = repetition(9)
    config = code.config(
        "sliding_window",
        window_size=size,
        step_size=step,
        num_syndromes_per_round=4,
        inner_decoder_name=inner,
        inner_decoder_params=params,
    )
    result, syndromes, decodes = code.run(config, 60)
    faults = np.array([in_windows(code, syndrome, size, step, solve) for syndrome in syndromes])
    assert (faults @ code.observables.T % 2 != result.column("logical")).sum() <= 1
    if inner == BP:
        assert (dense([decode.faults for decode in decodes], len(code.priors)) != faults).any(
            axis=1
        ).sum() <= 2


def test_the_gross_code_fails_about_as_often_as_was_published(shared):
    """The benchmark runs enough shots to tell more."""
    gross_code = imported(ROOT / "benchmarks/gross_code.py")
    circuit = stim.Circuit.from_file(shared / "qec/gross-memory-z-p0.003.stim")
    config = DecoderConfig.from_stim(
        circuit,
        BP,
        detectors=gross_code.memory_basis_detectors(circuit),
        bp_method=1,
        scale_factor=0,
        max_iterations=80,
        use_osd=True,
        osd_method=3,
        osd_order=10,
    )
    result = hugrun.run(program_from_stim(circuit), configs={"cudaq-qec": config}, shots=3000, seed=1)
    expected = 3000 * 316 / 100_000
    assert 0 < result.column("logical").any(axis=1).sum() < expected + 4 * math.sqrt(expected)
