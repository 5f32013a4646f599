# One node of eight 80 GB GPUs: four train under FSDP, two make rollouts with vLLM, and two judge.
config: vllm-judge
grpo:
  trainer:
    use_vllm: true
launch:
  launcher: accelerate
  accelerate_config: fsdp
  processes: 4
  gpus: 8
  gpu_memory_gb: 80
  rollout_gpus: 2
  judge_gpus: 2
