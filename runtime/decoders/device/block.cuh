// What the threads of a block, which decodes one shot at a time, share. The host defines `Edge`, `kThreads`,
// `kSumProduct`, `kHasOsd`, `kBeliefsAreShared` and `kOsdIsShared` before this.

extern __shared__ unsigned long long shared_memory[];

namespace hugrun::decoders {

#define HUGRUN_EACH(i, count) for (unsigned i = threadIdx.x; i < (count); i += blockDim.x)

template <class T, bool kIsShared = false>
__device__ __forceinline__ T* room(const Task& task, unsigned long long offset) {
    if constexpr (kIsShared) return reinterpret_cast<T*>(reinterpret_cast<char*>(shared_memory) + offset);
    return reinterpret_cast<T*>(task.scratch + blockIdx.x * task.scratch_per_block + offset);
}

__device__ inline bool bit_at(const unsigned* bits, unsigned place) {
    return bits[place / 32] >> place % 32 & 1;
}

__device__ inline void clear_solution(const Task& task) {
    HUGRUN_EACH(word, task.answer_words) room<unsigned>(task, task.rooms.solution)[word] = 0;
    __syncthreads();
}

__device__ inline void add_to_solution(const Task& task, unsigned fault) {
    atomicOr(room<unsigned>(task, task.rooms.solution) + fault / 32, 1U << fault % 32);
}

/// Every thread calls it, and gets the least of their values.
template <class T>
__device__ T least_of_all(T own, T greatest) {
    __shared__ T least;
    if (threadIdx.x == 0) least = greatest;
    __syncthreads();
    if (own != greatest) atomicMin(&least, own);
    __syncthreads();
    const T found = least;
    __syncthreads();
    return found;
}

}  // namespace hugrun::decoders
