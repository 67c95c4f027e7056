#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/decoders/config/yaml.hpp"
#include "runtime/decoders/decoder.hpp"

// CUDA-Q QEC's configuration files.
namespace hugrun::decoders {

/// One of the `decoders`.
struct Entry {
    Yaml source;
    /// The problem has priors only if they came with the matrices.
    Problem problem = {};
    /// D: the enqueued bits whose parity each detector is. It has a column for each bit of the buffer.
    SparseMatrix bits_of = {};
    /// Whether it has the lines that `save_config` writes for hugrun alone.
    bool is_saved_by_hugrun = false;
};

/// Returns the decoders in order of id. `path` names the text in messages, and `stim_dem_path` is relative to
/// it.
std::vector<Entry> read_config(const std::string& text, const std::string& path,
                               std::vector<std::string>& notes);

/// `python_hooks` may be null.
std::unique_ptr<Decoder> make_decoder(const Entry& entry, Device device, const PythonHooks* python_hooks);

/// Returns the rounds and windows of a `sliding_window`, and nothing for any other type.
std::optional<Windows> windows_of(const Entry& entry);

/// Rows of indices below `columns`, each closed by -1. An index that a row repeats cancels if `may_repeat`.
SparseMatrix read_rows(const Yaml& list, std::size_t columns, bool may_repeat = false);
std::vector<double> read_reals(const Yaml& list, std::size_t faults, double least, double most);
/// Sets the problem and the bits from `dem_chunks`.
void expand_chunks(const Yaml& chunks, Entry& entry);

}  // namespace hugrun::decoders
