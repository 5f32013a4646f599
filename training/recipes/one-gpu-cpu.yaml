# The twin of one-gpu: its trainer and settings, with a small model, to rehearse on a CPU.
extends: one-gpu
config: cpu
model:
  name: HuggingFaceTB/SmolVLM2-256M-Video-Instruct
  dtype: float32
  image_side: 256
billions: 0.26
trainer:
  bf16: false
launch:
  gpus: 0
