// The built-in kernels. An `Operator` has `apply<Result>(operands...)`. A reduction or a scan is one block
// for each lane, which works through the array a tile at a time and keeps the operands in order.

namespace hugrun::algorithms {

template <class Operator, class T>
struct Combine {
    __device__ T operator()(const T& a, const T& b) const { return Operator::template apply<T>(a, b); }
};

template <class Operator, class T, int64_t kLength, int kThreads>
__device__ void reduce(const T* input, const T& initial, T& output) {
    using Block = cub::BlockReduce<T, kThreads>;
    __shared__ typename Block::TempStorage storage;
    const Combine<Operator, T> combine;
    T total = initial;
    for (int64_t first = 0; first < kLength; first += kThreads) {
        const int count = kLength - first < kThreads ? kLength - first : kThreads;
        const T tile =
            Block(storage).Reduce(input[first + (threadIdx.x < count ? threadIdx.x : 0)], combine, count);
        if (threadIdx.x == 0) total = combine(total, tile);
        __syncthreads();
    }
    if (threadIdx.x == 0) output = total;
}

/// Writes the inclusive scan `kShift` places on.
template <class Operator, class T, int64_t kLength, int kThreads, int kShift>
__device__ void scan(const T* input, const T& initial, T* output) {
    using Block = cub::BlockScan<T, kThreads>;
    __shared__ typename Block::TempStorage storage;
    const Combine<Operator, T> combine;
    T before = initial;
    if (kShift == 1 && threadIdx.x == 0) output[0] = initial;
    for (int64_t first = 0; first < kLength; first += kThreads) {
        const int64_t i = first + threadIdx.x;
        T prefix, tile;
        // Threads past the end repeat an item, so that the operator sees only values that it can expect.
        Block(storage).InclusiveScan(input[i < kLength ? i : first], prefix, combine, tile);
        if (i + kShift < kLength) output[i + kShift] = combine(before, prefix);
        if (first + kThreads < kLength) before = combine(before, tile);
        __syncthreads();
    }
}

template <class Operator, class T, int64_t kLength, int kThreads>
__device__ void inclusive_scan(const T* input, const T& initial, T* output) {
    scan<Operator, T, kLength, kThreads, 0>(input, initial, output);
}

template <class Operator, class T, int64_t kLength, int kThreads>
__device__ void exclusive_scan(const T* input, const T& initial, T* output) {
    scan<Operator, T, kLength, kThreads, 1>(input, initial, output);
}

template <class Operator, class T, class U, int64_t kLength>
__device__ void transform(const T* input, U* output) {
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < kLength) output[i] = Operator::template apply<U>(input[i]);
}

template <class Operator, class T, class S, class U, int64_t kLength>
__device__ void binary_transform(const T* left, const S* right, U* output) {
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < kLength) output[i] = Operator::template apply<U>(left[i], right[i]);
}

}  // namespace hugrun::algorithms
