#ifndef HUGRUN_DECODERS_TASK
#define HUGRUN_DECODERS_TASK

// The parameters of the decoders' kernels. In device code, the text of schedule.cuh comes before it.

#ifndef HUGRUN_DECODERS_SCHEDULE
#include "runtime/decoders/device/schedule.cuh"
#endif

namespace hugrun::decoders {

/// A `Wiring::Side` of width 32. Its edges are `Edge`s, which are as narrow as they can be.
struct SideOnDevice {
    unsigned count;
    const unsigned* at;
    const unsigned* first_row;
    const void* edges;
};

/// Where a block keeps each array, in bytes. The first two groups are in shared memory if they fit, and then
/// overlap; otherwise they are in the block's scratch memory, as the last always is.
struct Rooms {
    unsigned long long beliefs, messages;
    unsigned long long reduced, column, has_pivot, pivots, changes;
    unsigned long long syndrome, solution, keys, spares;
};

struct Task {
    char* scratch;
    unsigned long long scratch_per_block;

    Schedule schedule;
    SideOnDevice detectors;
    SideOnDevice faults;
    /// The entries of beliefs and messages that padding leads to.
    unsigned no_fault;
    unsigned no_message;
    /// These are indexed by a fault's place. The strengths, which may be null, have `no_fault` entries for
    /// each leg.
    const float* priors;
    const float* strengths;
    /// These are indexed by fault.
    const int* weights;
    const unsigned* starts;
    const unsigned* detectors_of;

    Rooms rooms;
    /// Words of 32 bits in a row of `reduced`. It is odd, which spreads rows over shared memory's banks.
    unsigned stride;
    /// The number of faults, rounded up to a power of two.
    unsigned key_count;

    /// Blocks take shots by counting `tickets` up from `first_ticket`.
    unsigned* tickets;
    unsigned first_ticket;
    unsigned shots;
    const volatile unsigned* stop;
    /// Each shot has this many words of each. An answer is a bit for each fault and, in its last word,
    /// whether they explain the syndrome.
    const unsigned* syndromes;
    unsigned syndrome_words;
    unsigned* answers;
    unsigned answer_words;
};

struct Copy {
    unsigned* to;
    const unsigned* from;
    unsigned long long words;
};

}  // namespace hugrun::decoders

#endif
