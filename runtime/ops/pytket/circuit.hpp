#pragma once

// The op `TKET1.tk1op` holds a pytket operation as JSON. It is lowered to the gates of our own table, with
// its global phase, so that simulators, modifiers and noise need to know nothing of it. operation.cpp reads
// the JSON, gates.cpp has a row for each type of gate, and boxes.cpp one for each type of box.

#include "extension/json.hpp"
#include "runtime/gates/gates.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/ops/pytket/expression.hpp"

namespace hugrun::ops::pytket {

using quantum::GateId;
using Qubits = std::span<const Value>;

/// An angle in half-turns, which is either known now or computed as the program runs.
class Angle {
  public:
    Angle(double constant) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
    Angle(Emitter& emit, Value value) : emit_(&emit), value_(value) {}

    bool is_zero() const { return emit_ == nullptr && constant_ == 0; }
    Value in(Emitter& emit) const { return emit_ != nullptr ? value_ : emit.constant(from_real(constant_)); }

    friend Angle operator+(const Angle& a, const Angle& b);
    friend Angle operator*(const Angle& a, double factor);
    friend Angle operator/(const Angle& a, double divisor) { return a * (1 / divisor); }
    friend Angle operator-(const Angle& a) { return a * -1; }
    friend Angle operator-(const Angle& a, const Angle& b) { return a + -b; }

  private:
    double constant_ = 0;
    Emitter* emit_ = nullptr;
    Value value_ = {};
};

/// Emits gates in the order in which they act.
class Circuit {
  public:
    using Body = std::function<void()>;

    explicit Circuit(Emitter& emit) : emit(emit) {}

    Emitter& emit;
    /// How many boxes are around the operation that is being emitted.
    unsigned depth = 0;

    Circuit& add(GateId gate, Values qubits, std::initializer_list<Angle> angles = {});
    /// Multiplies the state by exp(i pi angle), which shows under a control.
    Circuit& phase(const Angle& angle);
    /// Emits Rz(phi) Ry(theta) Rz(lambda), as a matrix product, in two native gates.
    Circuit& rotate(Value qubit, const Angle& theta, const Angle& phi, const Angle& lambda);
    Circuit& swap(Value a, Value b);
    void reset(Value qubit);

    /// Makes the gates of `body` act only where each control has its bit of `pattern`, or is 1 if that is
    /// empty.
    void controlled(Qubits controls, const std::vector<bool>& pattern, const Body& body);
    /// Emits the inverse of the gates of `body`.
    void inverted(const Body& body);
};

/// One use of an operation, whose JSON is `op`.
struct Use {
    JsonView op;
    Qubits qubits;
    /// The operation may replace these with new values.
    std::span<Value> bits;
    /// The values of the parameters of the custom gate that the operation is in.
    const Symbols& symbols;

    /// Returns a use of another operation on some of the same qubits.
    Use inner(JsonView its_op, Qubits its_qubits) const { return {its_op, its_qubits, {}, symbols}; }
    /// Throws `Error` unless the operation has this many qubits.
    void require_qubits(std::size_t count) const;
    /// Returns the value of an angle, which pytket writes as an expression.
    double angle(JsonView expression) const { return evaluate(expression.string(), symbols); }
};

/// Emits any operation. Its `angles` are evaluated from its JSON if they are not given. Throws `Error` for
/// one that cannot run.
void emit_operation(Circuit& circuit, const Use& use, std::optional<std::vector<Angle>> angles = {});

/// These two return false if `type` is not the name of a gate, or of a box that can run.
bool emit_gate(Circuit& circuit, std::string_view type, const Use& use, std::span<const Angle> angles);
bool emit_box(Circuit& circuit, std::string_view type, const Use& use);

}  // namespace hugrun::ops::pytket
