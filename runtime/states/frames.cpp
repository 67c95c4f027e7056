#include "runtime/states/frames.hpp"

#include <algorithm>

#include "runtime/lanes/kernels.hpp"

namespace hugrun::quantum {

namespace kernels = lanes::kernels;
using lanes::spread;

void Frames::start(bool with_leakage) {
    // A load waits for any earlier store that is a multiple of 4 KiB away, so long rows get a spare cache
    // line.
    words_ = lanes_.words() + (lanes_.words() % 128 == 0 ? 8 : 0);
    stride_ = (with_leakage ? 3 : 2) * words_;
}

void Frames::clear(Qubit qubit) {
    if (rows_.size() < (qubit + 1) * stride_) rows_.resize((qubit + 1) * stride_);
    const lanes::Mask& active = lanes_.active;
    for (Word* row = x(qubit); row != x(qubit + 1); row += words_) {
        // With no other lanes to keep, a row that has left the cache need not be read back.
        lanes_.is_alone ? std::fill(row + active.begin, row + active.end, 0)
                        : kernels::set(active, false, row);
    }
}

void Frames::flip(Qubit qubit, Pauli pauli, const lanes::Mask& mask) {
    if (mask.empty()) return;
    if (has_x(pauli)) kernels::flip(mask, x(qubit));
    if (has_z(pauli)) kernels::flip(mask, z(qubit));
}

void Frames::flip(const PauliString& paulis, const lanes::Mask& mask) {
    for (const auto& [qubit, pauli] : paulis) flip(qubit, pauli, mask);
}

void Frames::find_anticommuting(const PauliString& paulis, Word* out) {
    kernels::set(lanes_.active, false, out);
    for (const auto& [qubit, pauli] : paulis) {
        if (has_z(pauli)) kernels::add(lanes_.active, x(qubit), out);
        if (has_x(pauli)) kernels::add(lanes_.active, z(qubit), out);
    }
}

void Frames::conjugate(const Clifford& gate, Qubit qubit) {
    if (gate.is_pauli()) return;
    // The new frame has an X part if the old one anticommutes with U* Z U, and likewise a Z part.
    kernels::mix(
        lanes_.active,
        {spread(!has_z(gate.z)), spread(has_x(gate.z)), spread(has_z(gate.x)), spread(!has_x(gate.x))},
        x(qubit), z(qubit));
}

void Frames::conjugate(Pauli pauli, Qubit control, Qubit target) {
    if (pauli == Pauli::X)
        return kernels::add_both(lanes_.active, z(target), z(control), x(control), x(target));
    if (pauli == Pauli::Z)
        return kernels::add_both(lanes_.active, x(target), z(control), x(control), z(target));
    if (pauli == Pauli::I) return;
    kernels::add(lanes_.active, z(target), z(control));
    kernels::add_both(lanes_.active, x(target), z(control), x(control), z(target));
    kernels::add(lanes_.active, x(control), x(target));
}

void Frames::spread_leakage(Qubit a, Qubit b) {
    lanes_.active.for_each_word([first = leaked(a), second = leaked(b)](std::size_t i, Word lanes) {
        const Word either = (first[i] | second[i]) & lanes;
        first[i] |= either;
        second[i] |= either;
    });
}

}  // namespace hugrun::quantum
