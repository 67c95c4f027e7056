// What the runtime and a module's generated kernels agree on. Both sides compile this text.
//
// A call on one lane is a *record*: the address of the lane's memory, with bit 0 set if its state is yet to
// be made; the address of its mailbox; and the inputs, laid out as a struct. The answer is the outputs,
// likewise laid out, in *stamped* words: each holds 4 bytes below the number of the call. So the reader can
// tell word by word what has arrived, and neither side needs a fence.
//
// If the function reads the module's data, the address of that follows the inputs. A launch that the host
// makes for one lane at a time has other words in place of the inputs: the address of the data, and then that
// of each of the function's guarded buffers.
#pragma once

namespace hugrun::protocol {

using Word = unsigned long long;

constexpr unsigned kHeaderWords = 2;
/// A longer record never travels in a kernel's parameter.
constexpr unsigned kMostInlineWords = 128;

/// A kernel's one parameter. The grid is repeated along z for each lane.
template <unsigned kRecordWords>
struct Call {
    /// The address of each lane's record in turn; or 0 for one lane, whose record is below.
    Word records;
    Word stamp;
    Word record[kRecordWords <= kMostInlineWords ? kRecordWords : 1];
};

/// The parameter of a resident kernel, which serves requests until it is told to retire or has long had none.
/// A request is stamped words: the index of a function, then a record.
struct Residence {
    Word request;
    /// The address of a word that the kernel sets as it ends.
    Word retired;
    /// This is the stamp of the first request. Later requests count up from it.
    Word stamp;
};

constexpr unsigned kRetire = ~0U;
/// Every request has at least so many words, which one poll reads together.
constexpr unsigned kPolledWords = 8;

struct Index3 {
    unsigned x, y, z;
};

/// With this as its source and a mask of 0, `exchange` waits until the rest of the warp has ended or is
/// waiting too. It then returns the mask of the threads that gave the same value in this way. The lowest
/// value goes first.
constexpr unsigned kWhoIsHere = ~0U;

/// What the host back end tells a thread of itself, and does for it.
struct HostThread {
    Index3 index;
    Index3 block;
    Index3 block_size;
    Index3 grid_size;
    /// Waits for the block, and returns how many of its threads gave true.
    unsigned (*barrier)(HostThread*, bool vote);
    /// Waits for the warp's threads in `mask`. Replaces `value` with that of the thread `source`, and returns
    /// the mask of those whose value was not 0.
    unsigned (*exchange)(HostThread*, unsigned mask, Word* value, unsigned source);
    /// Lets the block's other threads run.
    void (*yield)(HostThread*);
    /// Does not return.
    void (*trap)(const char* message);
};

using HostKernel = void (*)(const void* parameter, HostThread*);

}  // namespace hugrun::protocol
