#include "graph/io/utf8.hpp"

#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>
#include <tao/pegtl/utf8.hpp>

namespace hugrun {

std::size_t utf8_extent(std::string_view bytes) {
    namespace peg = tao::pegtl;
    peg::memory_input<peg::tracking_mode::lazy, peg::eol::lf, const char*> input(bytes.data(), bytes.size(),
                                                                                 "");
    peg::parse<peg::star<peg::utf8::any>>(input);
    return bytes.size() - input.size();
}

}  // namespace hugrun
