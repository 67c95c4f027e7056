#pragma once

#include "hugrun/graph/describe.hpp"
#include "hugrun/runtime/survey.hpp"

namespace hugrun {

/// All that `hugrun describe` says of a file.
struct Description {
    EnvelopeSummary envelope;
    PackageSummary package;
    Survey survey;
};

/// Throws `Error` only if the envelope cannot be read. Like `survey`, it loads and runs nothing.
Description describe_envelope(std::string_view envelope, const ReadOptions& read = {},
                              const CompileOptions& compile = {});

/// Returns text for people. Its form may change.
std::string to_string(const Description& description);
/// Returns one JSON object, in which every key is always present.
std::string to_json(const Description& description);

}  // namespace hugrun
