#pragma once

namespace hugrun {

/// Returns how many threads to use, where a request for 0 means one for each processor. Under `ulimit -v` or
/// `ulimit -d` it returns no more than can start, because OpenMP ends the process if a thread cannot.
unsigned usable_threads(unsigned requested);

}  // namespace hugrun
