#pragma once

#include "runtime/gates/matrix.hpp"

namespace hugrun::quantum {

inline bool operator==(const Matrix& a, const Matrix& b) {
    return a.m00 == b.m00 && a.m01 == b.m01 && a.m10 == b.m10 && a.m11 == b.m11;
}

inline Matrix product(const Matrix& a, const Matrix& b) {
    return {times(a.m00, b.m00) + times(a.m01, b.m10), times(a.m00, b.m01) + times(a.m01, b.m11),
            times(a.m10, b.m00) + times(a.m11, b.m10), times(a.m10, b.m01) + times(a.m11, b.m11)};
}

inline Matrix adjoint(const Matrix& a) {
    return {std::conj(a.m00), std::conj(a.m10), std::conj(a.m01), std::conj(a.m11)};
}

}  // namespace hugrun::quantum
