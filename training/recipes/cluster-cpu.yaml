# The twin of cluster: two nodes of one process each, which may be two tasks on one machine.
extends: eight-gpus-cpu
launch:
  nodes: 2
  processes: 1
