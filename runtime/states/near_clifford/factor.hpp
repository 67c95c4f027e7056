#pragma once

#include "runtime/lanes/lanes.hpp"

namespace hugrun::quantum::near_clifford {

/// Names a vector in the thread's `VectorPool`.
using VectorId = std::uint32_t;

/// The vector of no qubits.
inline constexpr VectorId kEmptyVector = 0;

/// Some active qubits that are entangled with no others, and each lane's vector for them.
///
/// Most lanes have the common vector, and are handled 64 at a time. The others are *strays*. Copies of a
/// factor share its blocks: sides have different lanes, and each writes only its own.
struct Factor {
    /// The virtual qubits, in the order of the vectors' bits.
    std::vector<std::size_t> qubits;
    VectorId common = kEmptyVector;
    /// A bit for each lane that is a stray. It is null if there has been none.
    lanes::Block strays = {};
    /// A `VectorId` for each stray.
    lanes::Block stray_ids = {};
    /// Whether a rotation has acted on it since it was last searched for qubits to retire.
    bool may_retire = false;
    /// Whether a measurement of it, while it was large, could have gone either way.
    bool has_had_random_outcome = false;

    VectorId* ids() const { return reinterpret_cast<VectorId*>(stray_ids.data()); }
    VectorId at(lanes::Lane lane) const {
        return strays && (strays.data()[lane / 64] >> lane % 64 & 1) != 0 ? ids()[lane] : common;
    }
    lanes::Mask strays_among(const lanes::Mask& mask, const lanes::Lanes& lanes) const {
        return strays ? lanes.where(mask, {strays.data()}) : lanes::Mask();
    }

    /// These two give some lanes a vector.
    void assign(const lanes::Mask& mask, VectorId id, const lanes::Lanes& lanes);
    void assign(lanes::Lane lane, VectorId id, const lanes::Lanes& lanes) {
        if (!strays && id == common) return;
        if (!strays) make_blocks(lanes);
        ids()[lane] = id;
        Word& word = strays.data()[lane / 64];
        word = (word & ~(Word{1} << lane % 64)) | static_cast<Word>(id != common) << lane % 64;
    }
    /// Makes room for strays, of which there are none yet.
    void make_blocks(const lanes::Lanes& lanes);
};

}  // namespace hugrun::quantum::near_clifford
