// Cap'n Proto's headers, in a form that Clang 16, GCC 13 and their successors accept.
#pragma once

#include <capnp/common.h>

#if (__clang_major__ >= 16 || __GNUC__ >= 13) && CAPNP_VERSION < 10000
namespace kj {
/// Those versions count on this being the reverse of a member, which C++20 has since ruled out.
inline bool operator==(const char* a, const StringPtr& b) { return b == StringPtr(a); }
}  // namespace kj
#endif

#include <capnp/message.h>
#include <capnp/serialize-packed.h>
