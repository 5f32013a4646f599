# Three such nodes: two train, and the third makes rollouts and judges. Submit it with training/train.sbatch.
extends: eight-gpus
launch:
  nodes: 2
  processes: 8
  rollout_gpus: 4
  judge_gpus: 4
  server_node: true
