// Stands in for the example's decoder, and crashes on a bad address when both checks read 1.
__device__ int64_t decode(int64_t readings) {
    return readings == 3 ? *reinterpret_cast<volatile int64_t*>(readings + 5) : -1;
}
