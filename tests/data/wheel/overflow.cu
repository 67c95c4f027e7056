// Stands in for the example's decoder, and overflows its stack when both checks read 1.
__device__ int64_t depth_of(int64_t n) {
    volatile char room[256] = {};
    return n == 0 ? room[0] : depth_of(n - 1) * room[1] + room[2];
}

__device__ int64_t decode(int64_t readings) { return readings == 3 ? depth_of(readings << 40) : -1; }
