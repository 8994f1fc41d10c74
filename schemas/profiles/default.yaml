# Every run of every graph: the capture, a summary, and a picture and a listing of the main graphs.
version: 1
dumps:
  - format: binary
  - format: summary
  - format: dot
  - {format: text, style: folded}
