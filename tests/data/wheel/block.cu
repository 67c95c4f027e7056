// Stands in for the example's decoder. It uses what the host back end does differently on each processor:
// threads that wait for each other, dynamic shared memory, atomics, and maths in `long double`.
__global__ void vote(int64_t readings, int64_t& result) {
    extern __shared__ int votes[];
    if (threadIdx.x == 0) votes[0] = 0;
    __syncthreads();
    atomicAdd(votes, __shfl_xor_sync(~0U, int(100 * sinpi(0.01 * threadIdx.x * readings)), 1));
    __syncthreads();
    if (threadIdx.x == 0) result = votes[0] % 3;
}
