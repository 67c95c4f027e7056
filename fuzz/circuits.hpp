#pragma once

#include "hugrun/graph/builder.hpp"

namespace hugrun::fuzz {

/// Returns a new qubit in the state |+>.
inline Wire plus(RegionBuilder& body) {
    return body.add("tket.quantum.H", body.add("tket.quantum.QAlloc").outputs)[0];
}

/// Measures and frees a qubit, and outputs the result.
inline void output_measurement(RegionBuilder& body, Wire qubit) {
    const Added bit =
        body.add("tket.measurement.Read", body.add("tket.quantum.MeasureFree", {qubit}).outputs);
    body.add("tket.result.result_bool", bit.outputs, {Term::string("bit")});
}

}  // namespace hugrun::fuzz
