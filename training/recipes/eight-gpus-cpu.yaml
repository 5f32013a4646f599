# The twin of eight-gpus: two processes under torchrun. It has no FSDP and no vLLM, which need GPUs.
extends: one-gpu-cpu
grpo:
  trainer:
    gradient_accumulation_steps: 4
launch:
  launcher: torchrun
  processes: 2
