#include "runtime/ops/pytket/circuit.hpp"

#include "runtime/ops/modifier_scopes.hpp"

namespace hugrun::ops::pytket {

Angle operator+(const Angle& a, const Angle& b) {
    Emitter* const emit = a.emit_ != nullptr ? a.emit_ : b.emit_;
    if (emit == nullptr) return a.constant_ + b.constant_;
    return {*emit, emit->scalar(Opcode::FAdd, a.in(*emit), b.in(*emit))};
}

Angle operator*(const Angle& a, double factor) {
    if (a.emit_ == nullptr) return a.constant_ * factor;
    return {*a.emit_, a.emit_->with_constant(Opcode::FMul, a.value_, from_real(factor))};
}

Circuit& Circuit::add(GateId gate, Values qubits, std::initializer_list<Angle> angles) {
    for (const Angle& angle : angles) qubits.push_back(angle.in(emit));
    apply_gate(emit, gate, std::move(qubits));
    return *this;
}

Circuit& Circuit::phase(const Angle& angle) {
    if (!angle.is_zero()) apply_global_phase(emit, angle.in(emit));
    return *this;
}

Circuit& Circuit::rotate(Value qubit, const Angle& theta, const Angle& phi, const Angle& lambda) {
    if (!theta.is_zero()) add(GateId::PhasedX, {qubit}, {theta, 0.5 - lambda});
    const Angle about_z = phi + lambda;
    return about_z.is_zero() ? *this : add(GateId::Rz, {qubit}, {about_z});
}

Circuit& Circuit::swap(Value a, Value b) {
    return add(GateId::CX, {a, b}).add(GateId::CX, {b, a}).add(GateId::CX, {a, b});
}

void Circuit::reset(Value qubit) { measure(emit, qubit, quantum::Readout::Reset); }

void Circuit::controlled(Qubits controls, const std::vector<bool>& pattern, const Body& body) {
    if (controls.empty()) return body();
    const auto flip_zeros = [&] {
        for (std::size_t i = 0; i < pattern.size(); ++i) {
            if (!pattern[i]) add(GateId::X, {controls[i]});
        }
    };
    flip_zeros();
    begin_control(emit, copied(controls));
    body();
    end_scope(emit);
    flip_zeros();
}

void Circuit::inverted(const Body& body) {
    begin_dagger(emit, emit.constant(1));
    body();
    end_scope(emit);
}

}  // namespace hugrun::ops::pytket
