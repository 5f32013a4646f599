"""The training job's own logic, with a script standing in for srun."""

import os
import subprocess
from pathlib import Path

JOB = Path(__file__).parents[2] / "training" / "train.sbatch"


def test_every_task_is_given_the_jobs_cpus(tmp_path):
    (tmp_path / "srun").write_text('#!/bin/sh\necho "0 $SRUN_CPUS_PER_TASK"\n')
    (tmp_path / "srun").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_CPUS_PER_TASK": "64"}
    assert subprocess.check_output(["bash", JOB, "sft"], env=variables, text=True, timeout=60) == "0 64\n"
