decoders:
  - id: 0
    type: "multi_error_lut"
    block_size: 15
    syndrome_size: 6
    H_sparse: [0, 7, 8, 10, -1, 1, 8, 9, -1, 0, 2, 11, 12, 13, -1, 1, 3, 10, 12, 14, -1, 2, 4, 5, -1, 3, 5, 6, 13, -1]
    O_sparse: [6, 9, 14, -1]
    D_sparse: [0, -1, 1, -1, 0, 2, -1, 1, 3, -1, 2, 4, 5, -1, 3, 5, 6, -1]
    decoder_custom_args:
      lut_error_depth: 2
