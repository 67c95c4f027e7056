decoders:
  - id: 0
    type: nv-qldpc-decoder
    block_size: 4
    syndrome_size: 3
    H_sparse: [0, 1, -1, 1, 2, -1, 2, 3, -1]
    O_sparse: [0, -1]
    D_sparse: [0, -1, 1, -1, 1, 2, -1]
    decoder_custom_args:
      {bp_method: 3, composition: 1, max_iterations: 5, iter_per_check: 2, gamma0: 0.1, gamma_dist: [-0.2, 0.6],
       bp_seed: 1, scale_factor: 0.9, clip_value: 20, use_osd: true, osd_method: 3, osd_order: 2,
       error_rate_vec: [0.1, 0.2, 0.1, 0.3],
       srelay_config: {pre_iter: 2, num_sets: 3, stopping_criterion: NConv, stop_nconv: 2}}
