# Each ggml graph with its weights and inputs, in the file format of ggml's former graph export.
version: 1
dumps:
  - format: binary
  - format: summary
  - format: ggml
