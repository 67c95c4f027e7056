decoders:
  - id: 0
    type: sliding_window
    stim_dem_path: model.dem
    D_sparse: [0, -1, 1, -1, 2, -1, 3, -1, 4, -1, 5, -1]
    decoder_custom_args:
      {window_size: 2, step_size: 1, num_syndromes_per_round: 2, num_boundary_syndromes: 2, straddle_end_round: true,
       inner_decoder_name: multi_error_lut, inner_decoder_params: {lut_error_depth: 2}}
~error(0.1) D0 L0
repeat 2 {
    error[tag](0.1) D0 D1 ^ D2  # A comment
    error(0.2) D1 D3
    detector(1, 2) D0
    shift_detectors(0, 1) 2
}
error(0.1) D0 D1
logical_observable L0
