// A module for the example program in tket's test suite.

extern "C" __device__ int64_t fn_returning_int(int64_t count, double scale) {
    return static_cast<int64_t>(static_cast<double>(count) * scale);
}

extern "C" __device__ double fn_returning_float(int64_t value) { return static_cast<double>(value) / 8; }
