#include "runtime/quantum/frames.hpp"

namespace hugrun::quantum {

using lanes::spread;

void Frames::start(bool with_leakage) {
    words_ = lanes_.words();
    stride_ = (with_leakage ? 3 : 2) * words_;
}

void Frames::clear(Qubit qubit) {
    if (rows_.size() < (qubit + 1) * stride_) rows_.resize((qubit + 1) * stride_);
    for (Word* row = x(qubit); row != x(qubit + 1); row += words_)
        lanes_.active.for_each_word([=](std::size_t i, Word lanes) { row[i] &= ~lanes; });
}

void Frames::flip(Qubit qubit, Pauli pauli, const lanes::Mask& mask) {
    if (mask.empty()) return;
    if (has_x(pauli)) mask.for_each_word([row = x(qubit)](std::size_t i, Word lanes) { row[i] ^= lanes; });
    if (has_z(pauli)) mask.for_each_word([row = z(qubit)](std::size_t i, Word lanes) { row[i] ^= lanes; });
}

void Frames::flip(const PauliString& paulis, const lanes::Mask& mask) {
    for (const auto& [qubit, pauli] : paulis) flip(qubit, pauli, mask);
}

void Frames::add(Word* row, const Word* other) const {
    if (lanes_.is_alone) return lanes_.active.for_each_word([=](std::size_t i, Word) { row[i] ^= other[i]; });
    lanes_.active.for_each_word([=](std::size_t i, Word lanes) { row[i] ^= other[i] & lanes; });
}

void Frames::conjugate(const Clifford& gate, Qubit qubit) {
    if (gate.is_pauli()) return;
    // The new frame has an X part if the old one anticommutes with U* Z U, and likewise a Z part.
    const Word x_by_x = spread(!has_z(gate.z));
    const Word x_by_z = spread(has_x(gate.z));
    const Word z_by_x = spread(has_z(gate.x));
    const Word z_by_z = spread(!has_x(gate.x));
    lanes_.active.for_each_word([=, xs = x(qubit), zs = z(qubit)](std::size_t i, Word lanes) {
        const Word old_x = xs[i] & lanes;
        const Word old_z = zs[i] & lanes;
        xs[i] ^= (old_x & x_by_x) ^ (old_z & x_by_z);
        zs[i] ^= (old_x & z_by_x) ^ (old_z & z_by_z);
    });
}

void Frames::conjugate(Pauli pauli, Qubit control, Qubit target) {
    if (has_x(pauli)) add(z(control), z(target));
    if (has_z(pauli)) add(z(control), x(target));
    if (has_x(pauli)) add(x(target), x(control));
    if (has_z(pauli)) add(z(target), x(control));
}

void Frames::spread_leakage(Qubit a, Qubit b) {
    lanes_.active.for_each_word([first = leaked(a), second = leaked(b)](std::size_t i, Word lanes) {
        const Word either = (first[i] | second[i]) & lanes;
        first[i] |= either;
        second[i] |= either;
    });
}

}  // namespace hugrun::quantum
