#pragma once

#include <string_view>

namespace hugrun::model {

/// What opens a node in the text form, by `Node::Kind`. A custom node opens with its term.
inline constexpr std::string_view kNodeKeywords[] = {"",
                                                     "",
                                                     "dfg",
                                                     "cfg",
                                                     "block",
                                                     "tail-loop",
                                                     "cond",
                                                     "define-func",
                                                     "declare-func",
                                                     "define-alias",
                                                     "declare-alias",
                                                     "import",
                                                     "declare-ctr",
                                                     "declare-operation"};

/// The keywords are in the order of `Region::Kind`.
inline constexpr std::string_view kRegionKeywords[] = {"dfg", "cfg", "mod"};

}  // namespace hugrun::model
