# Only the capture. `graphtap dump` can make any other dump from it later.
version: 1
dumps:
  - format: binary
