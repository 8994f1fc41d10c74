# For processes that no profile in the service's configuration folder matches.
# The disk limit deletes whole files, so the capture is cut into pieces.
version: 1
capture:
  rotate: 64MiB
