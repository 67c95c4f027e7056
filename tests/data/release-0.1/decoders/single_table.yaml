decoders:
  - id: 0
    type: "single_error_lut"
    block_size: 15
    syndrome_size: 6
    H_sparse: [0, 7, 12, 13, -1, 1, 13, 14, -1, 0, 2, 8, 9, 10, -1, 1, 3, 7, 9, 11, -1, 2, 4, 5, -1, 3, 5, 6, 10, -1]
    O_sparse: [6, 11, 14, -1]
    D_sparse: [0, -1, 1, -1, 0, 2, -1, 1, 3, -1, 2, 4, 5, -1, 3, 5, 6, -1]
