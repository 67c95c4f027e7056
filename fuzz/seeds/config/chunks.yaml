decoders:
  - id: 0
    type: nv-qldpc-decoder
    dem_chunks:
      seam: {from: next, to: now}
      connections: [{from: bulk, to: bulk}, {from: bulk, to: last}]
      num_rounds: 3
      phases:
        - name: bulk
          spec:
            {num_faults: 3, O_sparse: [0, -1], error_rates: [0.1, 0.2, 0.3],
             seam_specs: [{name: now, spec: {H_sparse: [0, 1, -1, 2, -1]}}, {name: next, spec: {H_sparse: [1, -1, 2, -1]}}]}
        - name: last
          spec: {num_faults: 1, H_sparse: [0, -1, 0, -1], O_sparse: [0, -1], error_rates: [0.4]}
