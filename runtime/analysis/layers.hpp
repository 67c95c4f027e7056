#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace hugrun::analysis {

/// Lays out a Stim circuit in layers, with a `TICK` between them. No qubit has two gates in a layer, and each
/// gate goes into the earliest layer that it can. The order of what happens to each qubit is kept, and so is
/// that of the measurements and of the annotations, so only the text differs from the sequence that was
/// added.
///
/// An instruction is a name with its arguments. Measurements are numbered from 0.
class Layers {
  public:
    using Qubit = std::uint64_t;

    /// In an annotation, this stands for a record that the caller puts before the text.
    static constexpr std::uint32_t kBeforeTheFirst = UINT32_MAX;

    void add_gate(const std::string& instruction, std::span<const Qubit> qubits);
    void add_measurement(const std::string& instruction, Qubit qubit);
    /// Adds a Pauli under the control of each of the measurements.
    void add_feedback(const std::string& instruction, std::span<const std::uint32_t> measurements,
                      Qubit qubit);
    /// Noise joins the layer of the gate that it precedes, or else of the one that it follows.
    void add_noise(const std::string& instruction, std::span<const Qubit> qubits, bool precedes_gate);
    void annotate(const std::string& instruction, std::span<const std::uint32_t> measurements);

    std::string text() &&;

  private:
    /// The parts of a layer, in order.
    enum class Part : std::uint8_t { NoiseBefore, Gates, Feedback, Measurements, NoiseAfter, Annotations };

    struct Item {
        std::uint32_t layer;
        Part part;
        const std::string* instruction;
        /// Its targets in `targets_`: qubits, or measurements and then the qubit of a feedback.
        std::uint32_t first;
        std::uint32_t count;
    };

    /// Returns the first layer in which none of the qubits has a gate yet.
    std::uint32_t first_free(std::span<const Qubit> qubits);
    void occupy(std::span<const Qubit> qubits, std::uint32_t next_free);
    template <class Targets>
    void add(std::uint32_t layer, Part part, const std::string& instruction, const Targets& targets);

    std::vector<Item> items_;
    std::vector<std::uint32_t> targets_;

    std::set<std::string> instructions_;
    std::vector<std::uint32_t> free_from_;           // By qubit.
    std::vector<std::uint32_t> measurement_layers_;  // By measurement.
};

}  // namespace hugrun::analysis
