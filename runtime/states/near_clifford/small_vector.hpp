#pragma once

#include <array>
#include <complex>
#include <span>
#include <vector>

#include "runtime/base/word.hpp"

namespace hugrun::quantum::near_clifford {

/// The amplitudes of the few qubits of one factor. Qubit i is bit i of an index.
using SmallVector = std::vector<std::complex<double>>;

/// A product of X, Y and Z on the qubits of a small vector, with a positive sign.
struct SmallPauli {
    Word x = 0;
    Word z = 0;

    bool anticommutes(SmallPauli other) const {
        return __builtin_parityll((x & other.z) ^ (z & other.x)) != 0;
    }
    friend bool operator==(SmallPauli, SmallPauli) = default;
};

/// Multiplies by cos - i sin P, where `turn` is cos + i sin. The vector has at least one qubit.
void rotate(SmallVector& vector, SmallPauli axis, std::complex<double> turn, unsigned threads = 1);
/// Multiplies by the Pauli, up to a phase.
void multiply(SmallVector& vector, SmallPauli pauli);
double expectation(const SmallVector& vector, SmallPauli pauli);

/// Returns the weights of the parts in which a qubit is 0 and 1.
std::array<double, 2> weights(const SmallVector& vector, unsigned qubit);
/// Writes the part in which a qubit has this value, without that qubit, times a factor.
void project(const SmallVector& vector, unsigned qubit, bool value, double factor, SmallVector& part);
/// Returns the tensor product, in which the qubits of `low` come first.
SmallVector tensor_product(const SmallVector& low, const SmallVector& high);

/// Returns the sum of the products of the amplitudes, with no conjugation.
std::complex<double> dot(const SmallVector& vector, const std::complex<double>* other);
/// Returns the squared length of a - factor b.
double squared_distance(const SmallVector& a, const SmallVector& b, std::complex<double> factor);

/// Returns the Pauli whose product with the vector has the largest `dot` with `other`. So vectors that differ
/// by a Pauli get the same product. It takes time in the square of the size, which is at most 32.
SmallPauli closest_pauli_image(const SmallVector& vector, const std::complex<double>* other);

/// Returns independent Paulis that generate all those of which the vector is an eigenstate.
std::vector<SmallPauli> stabilizers(const SmallVector& vector);
/// Returns generators of the Paulis, up to sign, that both lists generate. They act on at most 32 qubits.
std::vector<SmallPauli> intersection(std::span<const SmallPauli> first, std::span<const SmallPauli> second);

/// Vectors that are closer than the square root of this count as equal.
inline constexpr double kSquaredTolerance = 1e-24;

}  // namespace hugrun::quantum::near_clifford
