// Kernels that use each part of CUDA that the host back end has.

constexpr int kTile = 4;

template <class T>
__device__ T tile_product(const T (&a)[kTile][kTile], const T (&b)[kTile][kTile]) {
    T sum = 0;
    for (int i = 0; i < kTile; ++i) sum += a[threadIdx.y][i] * b[i][threadIdx.x];
    return sum;
}

template <class T, int kRows, int kInner, int kColumns>
__global__ void multiply(const T* a, const T* b, T* product) {
    __shared__ T left[kTile][kTile], right[kTile][kTile];
    const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
    T sum = 0;
    for (int first = 0; first < kInner; first += kTile) {
        left[y][x] = row < kRows && first + x < kInner ? a[row * kInner + first + x] : 0;
        right[y][x] = column < kColumns && first + y < kInner ? b[(first + y) * kColumns + column] : 0;
        __syncthreads();
        sum += tile_product(left, right);
        __syncthreads();
    }
    if (row < kRows && column < kColumns) product[row * kColumns + column] = sum;
}

struct Calls {
    int64_t count = 10;
};
HUGRUN_STATE(Calls)

/// The bins are far apart, so that the state is large.
extern "C" __global__ void count(const int64_t* items, int length, unsigned long long* bins) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < length; i += gridDim.x * blockDim.x)
        atomicAdd(&bins[(items[i] + 9) * 100], 1);
}

__global__ void read_bins(Calls& calls, const int64_t* bins, int64_t* counts, int64_t& number) {
    counts[threadIdx.x] = bins[threadIdx.x * 100];
    if (threadIdx.x == 0) number = ++calls.count;
}

__device__ int64_t calls_so_far(const Calls& calls) { return calls.count; }

__global__ void locate(int64_t base, int64_t* places) {
    const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    const int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    places[block * blockDim.x * blockDim.y * blockDim.z + thread] =
        base + 1000 * gridDim.z + 100 * block + thread;
}

/// Each item passes through its own kilobyte of shared memory.
template <class T>
__global__ void __launch_bounds__(64) reverse(const T* items, T* reversed) {
    extern __shared__ __align__(8) unsigned char bytes[];
    *reinterpret_cast<T*>(bytes + 1024 * threadIdx.x) = items[threadIdx.x];
    __syncthreads();
    reversed[threadIdx.x] = *reinterpret_cast<T*>(bytes + 1024 * (blockDim.x - 1 - threadIdx.x));
}

__global__ void exchange(const int64_t* items, hugrun::Matrix<int64_t, 64, 8>& seen) {
    __shared__ int is_last_done;
    if (threadIdx.x == 0) is_last_done = 0;
    const int64_t item = items[threadIdx.x];
    const unsigned half = threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000;
    seen[threadIdx.x] = {__shfl_sync(~0U, item, 3, 8),        __shfl_up_sync(~0U, item, 2),
                         __shfl_down_sync(half, item, 5, 16), __shfl_xor_sync(~0U, item, 9),
                         __ballot_sync(~0U, item > 0),        __all_sync(half, item > -9),
                         __syncthreads_count(item > 0),       __syncthreads_and(item < 100)};
    if (threadIdx.x == 63) atomicExch(&is_last_done, 1);
    while (threadIdx.x == 0 && atomicCAS(&is_last_done, 1, 2) != 1) {
    }
}
