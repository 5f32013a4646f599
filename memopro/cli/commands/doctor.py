"""`doctor`: do the configured models answer?"""

import logging
from dataclasses import asdict
from typing import Annotated

from typer import Exit, Option

from memopro.cli.options import Json, ModeOption, Profile, Settings, assemble
from memopro.cli.output import result, started
from memopro.status.waits import waiting


def doctor(
    mode: ModeOption = None,
    config: Profile = "cpu",
    settings: Settings = None,
    everything: Annotated[bool, Option("--all", help="Also the NLI model and the speech recogniser.")] = False,
    gpu: Annotated[bool, Option("--gpu", help="Instead, try every GPU path on tiny models. No download.")] = False,
    as_json: Json = False,
) -> None:
    """Send a real request to each model, and explain any failure."""
    if gpu:
        _try_gpu_paths(as_json)
        return
    from memopro.doctor.model_checks import examine

    healthy = True
    for found in examine(assemble(config, settings, mode), everything):
        about = f"{', '.join(found.roles)}; {found.where}; {found.ms / 1000:.1f} s"
        result(as_json, asdict(found), f"{'ok' if found.ok else 'FAILED':6} {found.model} ({about}): {found.detail}")
        healthy &= found.ok
    if not healthy:
        raise Exit(1)


def _try_gpu_paths(as_json: bool) -> None:
    from memopro.doctor.gpu.report import rehearse

    logging.getLogger("memopro").setLevel(logging.WARNING)  # a line for each step would break up the report
    healthy = True
    started()
    with waiting("Trying each GPU path"):
        for found in rehearse():
            status, detail = found.status.replace("failed", "FAILED"), found.detail.replace("\n", "\n    ")
            result(as_json, asdict(found), f"{status:7} {found.check:21} {found.ms / 1000:3.0f} s  {detail}")
            healthy &= found.status != "failed"
    if not healthy:
        raise Exit(1)
