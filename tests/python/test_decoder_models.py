"""The Stim error model, on its way from a circuit to a decoder."""

import json
import pickle
from dataclasses import replace

import chromobius
import numpy as np
import pymatching
import pytest
import sinter
import stim
import tesseract_decoder
import yaml
from decoding_support import decoded, surface

import hugrun
from hugrun.decoding import DecoderConfig, load_config, program_from_stim, save_config

TAGGED = stim.Circuit("""
    R 0 1 2 3
    REPEAT 30 {
        DEPOLARIZE2[a "gate": #| é\\n](0.0123456789) 0 1
        X_ERROR[idle](0.02) 2 3
        MR 0 1 2 3
        DETECTOR[left](0.5, 1, 0) rec[-1] rec[-4]
        DETECTOR(1.5, 1, 0) rec[-4]
        DETECTOR(2.5, 1, 0) rec[-3] rec[-2]
        DETECTOR(3.5, 1, 0) rec[-3]
        SHIFT_COORDS(0, 0, 1)
    }
    OBSERVABLE_INCLUDE(0) rec[-1]
""")


class Spy(sinter.Decoder):
    def __init__(self):
        self.models = []

    def compile_decoder_for_dem(self, *, dem):
        self.models.append(dem)
        return sinter.BUILT_IN_DECODERS["vacuous"].compile_decoder_for_dem(dem=dem)


def models_seen(config, circuit=TAGGED):
    spy = Spy()
    hugrun.run(program_from_stim(circuit), configs={"cudaq-qec": config}, decoders={"spy": spy}, shots=1)
    return spy.models


@pytest.mark.parametrize("decompose", [None, True, False])
def test_a_decoder_gets_the_circuits_model_as_it_is(decompose, tmp_path):
    model = TAGGED.detector_error_model(decompose_errors=decompose is not False)
    assert all(part in str(model) for part in ["repeat", "[idle]", "[left]"])
    assert ("^" in str(model)) == (decompose is not False)
    config = DecoderConfig.from_stim(TAGGED, "spy", decompose=decompose)
    assert config.detector_error_model == model
    save_config(path := tmp_path / "c.yaml", config)
    (rewritten := tmp_path / "rewritten.yaml").write_text(yaml.safe_dump(yaml.safe_load(path.read_text())))
    for form in config, pickle.loads(pickle.dumps(config)), path, rewritten, load_config(path):
        assert models_seen(form)[-1] == model


@pytest.mark.parametrize("type", ["pymatching", "nv-fusion-decoder", "nv-qldpc-decoder", "chromobius", "spy"])
def test_a_saved_file_alone_has_the_whole_configuration(type, tmp_path):
    config = DecoderConfig.from_stim(TAGGED, type)
    save_config(path := tmp_path / "c.yaml", [config, replace(config, id=1)])
    text = path.read_text()
    for file in tmp_path.iterdir():
        file.unlink()
    (moved := tmp_path / "moved.yaml").write_text(text, newline="\r\n")
    assert load_config(moved) == [config, replace(config, id=1)]


def test_the_type_can_be_changed_in_a_saved_file(tmp_path):
    save_config(path := tmp_path / "c.yaml", DecoderConfig.from_stim(TAGGED, "pymatching"))
    path.write_text(path.read_text().replace('"pymatching"', "spy"))
    assert models_seen(path)[-1] == TAGGED.detector_error_model(decompose_errors=True)


@pytest.mark.parametrize("key", ["stim_dem_path", "stim_dem"])
def test_a_model_that_a_file_gives_is_kept_by_loading_and_saving(key, tmp_path):
    model = TAGGED.detector_error_model(decompose_errors=True)
    (tmp_path / "m.dem").write_text(f"# A comment\n{model}\n", "utf-8-sig", newline="\r\n")
    bits = [index for row in DecoderConfig.from_stim(TAGGED).D for index in (*row, -1)]
    entry = {"id": 0, "type": "spy", key: "m.dem" if key == "stim_dem_path" else str(model), "D_sparse": bits}
    (path := tmp_path / "c.yaml").write_text(json.dumps({"decoders": [entry]}, ensure_ascii=False))
    assert models_seen(path)[-1] == model
    save_config(path, load_config(path))
    (tmp_path / "m.dem").unlink()
    assert models_seen(path)[-1] == model


def test_other_priors_replace_only_the_models_probabilities(caplog):
    config = DecoderConfig.from_stim(TAGGED, "spy")
    priors = np.linspace(0.01, 0.2, config.faults).tolist()
    seen = models_seen(replace(config, args={"error_rate_vec": priors}))[-1]
    model = config.detector_error_model.flattened()
    assert [each.args_copy()[0] for each in seen if each.type == "error"] == priors
    assert [(each.tag, each.targets_copy()) for each in seen] == [(e.tag, e.targets_copy()) for e in model]
    assert seen.get_detector_coordinates() == model.get_detector_coordinates() and not caplog.text


def test_other_matrices_go_before_the_model_with_a_warning(caplog):
    config = DecoderConfig.from_stim(TAGGED, "spy")
    seen = models_seen(replace(config, O=[[0]]))[-1]
    assert [index for index, each in enumerate(seen) if "L0" in str(each)] == [0]
    assert seen.get_detector_coordinates() == TAGGED.get_detector_coordinates()
    assert "without the model's decompositions" in caplog.text


def colour_code():
    """Stim's own colour code has no colours among its coordinates. This is a chain of rainbow triplets."""
    lines = ["X_ERROR(0.08) 0 1 2 3 4 5 6 7", "MPP Z0*Z1*Z2 Z1*Z2*Z3 Z2*Z3*Z4 Z3*Z4*Z5 Z4*Z5*Z6 Z5*Z6*Z7"]
    lines += [f"DETECTOR({i}, 0, 0, {3 + i % 3}) rec[{i - 6}]" for i in range(6)]
    return stim.Circuit("\n".join([*lines, "M 0", "OBSERVABLE_INCLUDE(0) rec[-1]"]))


@pytest.mark.parametrize(
    ("type", "circuit", "decomposes"),
    [
        ("pymatching-correlated", surface(5, 3), True),
        ("chromobius", colour_code(), False),
        ("tesseract", surface(3, 2), False),
    ],
)
def test_a_decoder_from_a_package_gives_what_it_gives_directly(type, circuit, decomposes):
    known = sinter.BUILT_IN_DECODERS | chromobius.sinter_decoders()
    peer = (known | tesseract_decoder.make_tesseract_sinter_decoders_dict())[type]
    detectors, corrections = decoded(circuit, DecoderConfig.from_stim(circuit, type), 500)
    compiled = peer.compile_decoder_for_dem(dem=circuit.detector_error_model(decompose_errors=decomposes))
    packed = np.packbits(detectors, axis=1, bitorder="little")
    assert corrections.sum() > 10
    assert (corrections == compiled.decode_shots_bit_packed(bit_packed_detection_event_data=packed)).all()


def windows(circuit, inner, size, step):
    rounds = {"num_syndromes_per_round": 24, "num_boundary_syndromes": 12}
    return DecoderConfig.from_stim(
        circuit, "sliding_window", window_size=size, step_size=step, inner_decoder_name=inner, **rounds
    )


def test_a_window_keeps_its_share_of_the_model():
    circuit = surface(5, 7, 0.007)
    first, second = models_seen(windows(circuit, "spy", 6, 2), circuit)[-2:]
    coordinates = circuit.get_detector_coordinates()
    assert list(first.get_detector_coordinates().values()) == list(coordinates.values())[: 12 + 5 * 24]
    assert list(second.get_detector_coordinates().values()) == list(coordinates.values())[12 + 24 :]

    detectors, whole = decoded(circuit, windows(circuit, "pymatching-correlated", 8, 1), 4000)
    model = circuit.detector_error_model(decompose_errors=True)
    peer = pymatching.Matching.from_detector_error_model(model, enable_correlations=True)
    correlated, plain = peer.decode_batch(detectors, enable_correlations=True), peer.decode_batch(detectors)
    assert (whole == correlated).all()
    _, sliding = decoded(circuit, windows(circuit, "pymatching-correlated", 6, 2), 4000)
    assert 4 * (sliding != correlated).sum() < (sliding != plain).sum()


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        ("error(0.1) D0 D1", [[0]], "D has 1 rows, but the error model has 2 detectors"),
        ("error(0.1) L0\ndetector D0", [[0]], "no error of the error model flips a detector"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(model, rows, message):
    with pytest.raises(ValueError, match=message):
        DecoderConfig.from_model(stim.DetectorErrorModel(model), rows)
