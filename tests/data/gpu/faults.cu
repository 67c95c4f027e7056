// Shot 10 k + 2 goes wrong in the k-th way.

#include <assert.h>

__device__ int64_t depth_of(int64_t n) {
    volatile char room[256] = {};
    return n == 0 ? room[0] : depth_of(n - 1) * room[1] + room[2];
}

__device__ int64_t alone(int64_t shot) {
    volatile int64_t zero = 0;
    const int64_t items[2] = {};
    switch (shot) {
        case 2: __trap();
        case 12:
            while (zero == 0) {
            }
        case 22: assert(shot != 22);
        case 32: return *reinterpret_cast<volatile int64_t*>(zero + 8);
        case 42: return shot / zero;
        case 52: return depth_of(shot << 40);
        case 62: return hugrun::NdArray<const int64_t, 1, hugrun::Boundary::Trap>{items, nullptr, {2}}(2);
    }
    return shot;
}

__global__ void crowd(int64_t shot, int64_t& result, hugrun::SparseBuilder<double> matrix) {
    __syncthreads();
    if (threadIdx.x == 5) result = alone(shot);
    if (shot == 72 && threadIdx.x == 0) __syncwarp();
    if (shot == 82) matrix(0, 0) += 1;
    __syncthreads();
}
