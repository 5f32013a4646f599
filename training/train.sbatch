#!/usr/bin/env bash
# One stage of training, with one task on each node. The arguments are those of `memopro train`:
#
#   sbatch training/train.sbatch grpo STATES --recipe cluster --out OUT --from SFT
#   sbatch --nodes=1 --ntasks-per-node=1 training/train.sbatch grpo STATES --recipe eight-gpus --out OUT
#   sbatch --nodes=1 --ntasks-per-node=2 --cpus-per-task=1 --gpus-per-node=0 training/train.sbatch grpo ... --recipe cluster-cpu
#
# STATES and OUT must be on a disk that all nodes share. Submit it again to resume.
#SBATCH --job-name=memopro-train
#SBATCH --nodes=3
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=64
#SBATCH --mem=0
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# From Slurm 22.05 to 23.11, srun does not inherit --cpus-per-task, and would bind a node's work to one CPU.
export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}

# The rollout and judge servers answer only to this job's tasks.
MEMOPRO_JOB_KEY=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
export MEMOPRO_JOB_KEY

# shellcheck disable=SC2016 # each task expands its own variables
MEMOPRO_HOSTS=$(srun bash -c 'echo "$SLURM_PROCID $(hostname)"' | sort -n | cut -d' ' -f2 | paste -sd,)
export MEMOPRO_HOSTS

# shellcheck disable=SC2016
srun --kill-on-bad-exit=1 bash -c 'MEMOPRO_NODE=$SLURM_PROCID exec memopro train "$@"' memopro "$@"
