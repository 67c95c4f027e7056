#include "runtime/analysis/non_clifford.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "runtime/states/state.hpp"

namespace hugrun::analysis {
namespace {

using quantum::GateId;
using quantum::Matrix;
using Complex = std::complex<double>;

/// A step's `key` is one of these, and then its angles, or the target of CCX.
enum class Name : std::uint8_t { Rx, Ry, Rz, U3, Ccx };

/// This is what rounding leaves of an entry or an angle that was meant to be 0.
constexpr double kRounding = 1e-15;

double half_turns(double radians) { return radians / std::numbers::pi; }

/// A matrix as e^(i pi phase) Rz(phi) Ry(theta) Rz(lambda).
struct EulerAngles {
    double phase, theta, phi, lambda;
    /// The first column of the product of the rotations.
    Complex upper, lower;

    explicit EulerAngles(const Matrix& matrix) {
        const Complex root = std::sqrt(matrix.m00 * matrix.m11 - matrix.m01 * matrix.m10);
        upper = matrix.m00 / root;
        lower = matrix.m10 / root;
        const auto angle_of = [](Complex entry) {
            return std::abs(entry) < kRounding ? 0 : half_turns(std::arg(entry));
        };
        phase = angle_of(root);
        theta = 2 * half_turns(std::atan2(std::abs(lower), std::abs(upper)));
        phi = angle_of(lower) - angle_of(upper);
        lambda = -angle_of(lower) - angle_of(upper);
    }
};

void add_rotation(Name name, double angle, Qubit qubit, Timeline& timeline) {
    angle = std::remainder(angle, 2);
    const GateId id = name == Name::Rx ? GateId::Rx : name == Name::Ry ? GateId::Ry : GateId::Rz;
    if (const auto clifford = quantum::as_clifford(quantum::gate_of(id).matrix(&angle), 10 * kRounding))
        return timeline.apply(*clifford, qubit);
    timeline.add({.kind = Step::Kind::NonClifford,
                  .qubits = {qubit},
                  .key = {static_cast<Word>(name), from_real(angle)}});
}

void add_single(const EulerAngles& angles, Qubit qubit, Timeline& timeline) {
    const auto& [phase, theta, phi, lambda, upper, lower] = angles;
    const auto is_zero = [](double part) { return std::abs(part) < kRounding; };
    const auto rotate = [&, cosine = upper.real()](Name name, double sine) {
        add_rotation(name, 2 * half_turns(std::atan2(sine, cosine)), qubit, timeline);
    };
    if (is_zero(std::abs(lower))) return rotate(Name::Rz, -upper.imag());
    if (is_zero(upper.imag()) && is_zero(lower.real())) return rotate(Name::Rx, -lower.imag());
    if (is_zero(upper.imag()) && is_zero(lower.imag())) return rotate(Name::Ry, lower.real());
    timeline.add({.kind = Step::Kind::NonClifford,
                  .qubits = {qubit},
                  .key = {static_cast<Word>(Name::U3), from_real(theta), from_real(phi), from_real(lambda)}});
}

/// The rotations cancel unless the two CX reverse those between them.
void add_controlled(const EulerAngles& angles, Qubit control, Qubit target, Timeline& timeline) {
    add_rotation(Name::Rz, (angles.lambda - angles.phi) / 2, target, timeline);
    timeline.apply(quantum::Pauli::X, control, target);
    add_rotation(Name::Rz, -(angles.lambda + angles.phi) / 2, target, timeline);
    add_rotation(Name::Ry, -angles.theta / 2, target, timeline);
    timeline.apply(quantum::Pauli::X, control, target);
    add_rotation(Name::Ry, angles.theta / 2, target, timeline);
    add_rotation(Name::Rz, angles.phi, target, timeline);
    add_rotation(Name::Rz, angles.phase, control, timeline);
}

}  // namespace

void add_non_clifford(const quantum::MatrixGate& gate, Timeline& timeline) {
    const auto& [matrix, target, controls] = gate;
    if (controls.empty()) return add_single(EulerAngles(matrix), target, timeline);
    if (controls.size() == 1) return add_controlled(EulerAngles(matrix), controls[0], target, timeline);
    timeline.add({.kind = Step::Kind::NonClifford,
                  .qubits = {controls[0], controls[1]},
                  .key = {static_cast<Word>(Name::Ccx), target}});
}

NonCliffordInstruction instruction_of(const Step& step) {
    const auto name = static_cast<Name>(step.key[0]);
    if (name == Name::Ccx) return {"CCX", {step.qubits[0], step.qubits[1], step.key[1]}};
    // Fourteen digits keep what a user wrote, and drop what the way through a matrix added.
    const auto angle = [&](std::size_t index) { return fmt::format("{:.14g}", as_real(step.key[index])); };
    if (name == Name::U3)
        return {fmt::format("U3({}, {}, {})", angle(1), angle(2), angle(3)), {step.qubits[0]}};
    const std::string text = fmt::format("R_{}({})", "XYZ"[step.key[0]], angle(1));
    return {text == "R_Z(0.25)" ? "T" : text == "R_Z(-0.25)" ? "T_DAG" : text, {step.qubits[0]}};
}

}  // namespace hugrun::analysis
