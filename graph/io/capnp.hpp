// Cap'n Proto's headers, in a form that Clang 16 and later accept.
#pragma once

#include <capnp/common.h>

#if defined(__clang__) && __clang_major__ >= 16 && CAPNP_VERSION < 10000
namespace kj {
/// Those versions count on this being the reverse of a member, which C++20 has since ruled out.
inline bool operator==(const char* a, const StringPtr& b) { return b == StringPtr(a); }
}  // namespace kj
#endif

#include <capnp/message.h>
#include <capnp/serialize-packed.h>
