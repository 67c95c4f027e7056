// The least that a module's function can do, so that gpu_call.cpp times the call alone.
extern "C" __device__ int64_t next(int64_t count) { return count + 1; }
