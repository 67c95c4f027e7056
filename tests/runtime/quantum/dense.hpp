#pragma once

#include <map>
#include <numbers>

#include "runtime/gates/gates.hpp"
#include "tests/support/test.hpp"

/// Plain linear algebra, which shares nothing with the simulators.
namespace hugrun::test {

using Complex = std::complex<double>;
/// Square, by rows. The first qubit is the most significant bit.
using Dense = std::vector<std::vector<Complex>>;

constexpr Complex kI{0, 1};
constexpr double kPi = std::numbers::pi;

inline Dense tabulate(std::size_t size, const std::function<Complex(std::size_t, std::size_t)>& entry) {
    Dense result(size, std::vector<Complex>(size));
    for (std::size_t i = 0; i < size * size; ++i) result[i / size][i % size] = entry(i / size, i % size);
    return result;
}

inline Dense combine(Complex a, const Dense& x, Complex b, const Dense& y) {
    return tabulate(x.size(), [&](std::size_t r, std::size_t c) { return a * x[r][c] + b * y[r][c]; });
}

inline Dense identity(std::size_t size) {
    return tabulate(size, [](std::size_t r, std::size_t c) { return r == c ? 1 : 0; });
}

inline Dense squared(const Dense& p) {
    return tabulate(4, [&](std::size_t r, std::size_t c) { return p[r / 2][c / 2] * p[r % 2][c % 2]; });
}

/// exp(-i pi h P / 2) for a P that squares to one.
inline Dense rotation(const Dense& p, double h) {
    return combine(std::cos(kPi * h / 2), identity(p.size()), -kI * std::sin(kPi * h / 2), p);
}

inline Dense controlled(const Dense& u) {
    const std::size_t n = u.size();
    return tabulate(2 * n, [&](std::size_t r, std::size_t c) {
        return r >= n && c >= n ? u[r - n][c - n] : r == c ? 1.0 : 0.0;
    });
}

/// Each gate from its textbook definition, up to a global phase.
inline Dense textbook(std::string_view name, double a, double b) {
    const Dense x = {{0, 1}, {1, 0}};
    const Dense y = {{0, -kI}, {kI, 0}};
    const Dense z = {{1, 0}, {0, -1}};
    const Dense axis = combine(std::cos(kPi * b), x, std::sin(kPi * b), y);
    const std::map<std::string_view, Dense> matrices = {
        {"X", x},
        {"Y", y},
        {"Z", z},
        {"H", combine(std::sqrt(0.5), x, std::sqrt(0.5), z)},
        {"S", rotation(z, 0.5)},
        {"Sdg", rotation(z, -0.5)},
        {"T", rotation(z, 0.25)},
        {"Tdg", rotation(z, -0.25)},
        {"V", rotation(x, 0.5)},
        {"Vdg", rotation(x, -0.5)},
        {"Rx", rotation(x, a)},
        {"Ry", rotation(y, a)},
        {"Rz", rotation(z, a)},
        {"PhasedX", rotation(axis, a)},
        {"CX", controlled(x)},
        {"CY", controlled(y)},
        {"CZ", controlled(z)},
        {"CRz", controlled(rotation(z, a))},
        {"Toffoli", controlled(controlled(x))},
        {"ZZPhase", rotation(squared(z), a)},
        {"PhasedXX", rotation(squared(axis), a)},
    };
    return matrices.at(name);
}

/// All amplitudes of all qubits, with qubit q as bit q.
struct DenseState {
    explicit DenseState(unsigned qubits) : amplitudes(std::size_t{1} << qubits) { amplitudes[0] = 1; }

    void apply(const Dense& matrix, std::span<const std::uint64_t> qubits) {
        // A row's bits, at their places in an index.
        std::vector<std::size_t> places = {0};
        for (std::size_t k = qubits.size(); k-- > 0;) {
            for (const std::size_t place : std::vector(places)) places.push_back(place | 1U << qubits[k]);
        }
        std::vector<Complex> next(amplitudes.size());
        for (std::size_t entry = 0; entry < matrix.size() * matrix.size(); ++entry) {
            const Complex factor = matrix[entry / matrix.size()][entry % matrix.size()];
            if (factor == 0.0) continue;
            // Tests are not optimised, and std::complex would take five times as long.
            const double re = factor.real();
            const double im = factor.imag();
            auto* const to = reinterpret_cast<double(*)[2]>(&next[places[entry / matrix.size()]]);
            auto* const from =
                reinterpret_cast<const double(*)[2]>(&amplitudes[places[entry % matrix.size()]]);
            for (std::size_t i = 0, all = places.back(), end = next.size(); i < end;
                 i = ((i | all) + 1) & ~all) {
                to[i][0] += re * from[i][0] - im * from[i][1];
                to[i][1] += re * from[i][1] + im * from[i][0];
            }
        }
        amplitudes = std::move(next);
    }

    double chance_of_one(std::uint64_t qubit) const {
        double one = 0;
        for (std::size_t i = 0; i < amplitudes.size(); ++i)
            one += (i >> qubit & 1) != 0 ? std::norm(amplitudes[i]) : 0;
        return one;
    }

    bool measure(std::uint64_t qubit, double uniform) {
        const double one = chance_of_one(qubit);
        const bool outcome = uniform < one;
        for (std::size_t i = 0; i < amplitudes.size(); ++i) {
            amplitudes[i] *= ((i >> qubit & 1) != 0) == outcome ? 1 / std::sqrt(outcome ? one : 1 - one) : 0;
        }
        return outcome;
    }

    std::vector<Complex> amplitudes;
};

}  // namespace hugrun::test
