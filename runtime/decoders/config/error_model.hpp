#pragma once

#include "runtime/decoders/decoder.hpp"

namespace hugrun::decoders {

/// Reads a detector error model in Stim's format, with a fault for each error that has an effect. With
/// `splits`, each part of a decomposed error is a fault, and equal ones are merged: that is what matching
/// needs. `subject` starts each message.
Problem read_error_model(std::string_view text, const std::string& subject, bool splits);

}  // namespace hugrun::decoders
