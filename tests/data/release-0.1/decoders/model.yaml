decoders:
  - id: 0
    type: pymatching
    stim_dem_path: model.dem
    D_sparse: [0, -1, 1, -1, 2, -1, 3, -1, 4, -1, 5, 6, -1]
    decoder_custom_args: {merge_strategy: independent}
