#pragma once

#include "graph/render/picture.hpp"

/// The words in a picture. Each takes bounded time, however large its subject.
namespace hugrun::render {

/// About `longest` characters of any bytes. What cannot be seen, or is not UTF-8, becomes an escape.
std::string legible(std::string_view text, std::size_t longest = 48);

/// Returns a type's label, which leaves out the names of extensions.
std::string type_label(const Term& type);
std::string constant_label(const Constant& constant);
/// What a person calls this variant of a sum: `true`, `some`, or its number.
std::string variant_label(const Type& sum, std::size_t tag);

/// The role, title and notes of an op's box or frame. `source` is the op at its static input, if any.
Item label_op(const Op& op, const Op* source);

}  // namespace hugrun::render
