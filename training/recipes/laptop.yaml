# The cpu profile's own VLM, on a CPU. It needs no twin.
config: cpu
model:
  name: HuggingFaceTB/SmolVLM2-500M-Video-Instruct
  dtype: auto
  image_side: 384
billions: 0.5
max_prompt_tokens: 1024
share: true
trainer:
  bf16: false
  activation_checkpointing: false
  gradient_accumulation_steps: 1
  save_steps: 5
sft:
  wording: note
  trainer:
    learning_rate: 1.0e-3
    lr_scheduler_type: linear
    per_device_train_batch_size: 4
    max_steps: 24
grpo:
  all_wrong: hint
  skip_idle: true
  trainer:
    learning_rate: 8.0e-5
    # The classic loss divides by a reply's length, so a short silence would teach four times as much as a reminder.
    loss_type: dr_grpo
    per_device_train_batch_size: 16
    max_completion_length: 64
    max_steps: 16
launch:
  gpus: 0
