// The check qubits are never reset, so the syndrome is the change in their readings.
struct History {
    int64_t readings;
};
HUGRUN_STATE(History)

// Returns the data qubit to flip, or -1.
extern "C" __device__ int64_t decode(History& last, int64_t readings) {
    const int culprits[] = {-1, 0, 2, 1};
    const int64_t syndrome = readings ^ last.readings;
    last.readings = readings;
    return culprits[syndrome];
}
