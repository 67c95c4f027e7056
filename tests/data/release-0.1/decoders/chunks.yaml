decoders:
  - id: 0
    type: multi_error_lut
    cuda_device_id: 0
    decoder_custom_args: {lut_error_depth: 3}
    dem_chunks:
      seam: {from: next, to: now}
      connections: [{from: bulk, to: bulk}, {from: bulk, to: last}]
      num_rounds: 7
      phases:
        - name: bulk
          spec:
            num_faults: 2
            O_sparse: [0, -1]
            error_rates: [0.1, 0.2]
            seam_specs: [{name: now, spec: {H_sparse: [0, 1, -1]}}, {name: next, spec: {H_sparse: [1, -1]}}]
        - name: last
          spec: {num_faults: 1, H_sparse: [0, -1], O_sparse: [0, -1], error_rates: [0.4]}
