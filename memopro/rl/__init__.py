"""Fine-tunes the generator: decision states, the reward, a supervised warm start, and GRPO."""
