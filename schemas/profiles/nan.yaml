# Finds the first ggml node that makes a NaN. It reads every result, so it is slow and its times mean little.
version: 1
capture:
  check_values: true
dumps:
  - format: binary
  - format: summary
