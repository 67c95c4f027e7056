// Decodes the Steane code. Check k acts on the qubits whose number, counted from 1, has bit k set.

// Returns the qubit to correct, or -1.
extern "C" __device__ int64_t locate(int64_t syndrome) { return syndrome - 1; }

// Returns the logical value, 0 or 1, of a block whose seven measured bits may hold one error.
extern "C" __device__ int64_t logical_value(int64_t bits) {
    int syndrome = 0;
    for (int qubit = 0; qubit < 7; ++qubit) syndrome ^= (bits >> qubit & 1) * (qubit + 1);
    return __popcll(bits) % 2 ^ (syndrome != 0);
}
