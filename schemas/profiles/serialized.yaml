# A time for each ggml node on GPUs and BLAS too, at the price of running those nodes one by one.
version: 1
capture:
  serialize: true
