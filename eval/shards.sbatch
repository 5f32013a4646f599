#!/usr/bin/env bash
# One shard of a run or a table in each task of an array, each with a vLLM server of its own:
#
#   sbatch --array=1-8 eval/shards.sbatch table main SET --out tables
#   sbatch --array=1-8 eval/shards.sbatch run SET --out RUN --config paper
#
# Submit it again to resume. To resume only some tasks, give the whole count: SHARDS=8 sbatch --array=3,5 ...
# MODEL is the model to serve. ADAPTER is a LoRA's folder, which is then served under the name "grpo".
#SBATCH --job-name=memopro
#SBATCH --gpus=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=96G
#SBATCH --time=24:00:00
set -euo pipefail

model=${MODEL:-Qwen/Qwen3.8-27B}
shard=${SLURM_ARRAY_TASK_ID:?submit this with --array}/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
# Tasks may share a node, so each asks for a free port.
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')

serve=(vllm serve "$model" --host 127.0.0.1 --port "$port" --max-model-len 32768 --limit-mm-per-prompt '{"image": 64}')
# The embedder shares the GPU.
serve+=(--gpu-memory-utilization 0.88 --tensor-parallel-size "${SLURM_GPUS_ON_NODE:-1}")
if [ -n "${ADAPTER:-}" ]; then serve+=(--enable-lora --lora-modules "grpo=$ADAPTER"); fi
"${serve[@]}" &
server=$!
trap 'kill "$server" 2>/dev/null || true' EXIT

until curl --silent --fail --noproxy '*' --output /dev/null "http://127.0.0.1:$port/health"; do
  kill -0 "$server" 2>/dev/null || { echo "vLLM stopped before it was ready: see its log above." >&2; exit 1; }
  sleep 2
done

memopro bench "$@" --shard "$shard" --set "models.main.url=http://127.0.0.1:$port/v1" --set "models.main.name=$model"
