# Records the call stack of each OpenCL command.
version: 1
capture:
  stacks: true
dumps:
  - format: binary
  - format: summary
