"""`bench`: the agent on a whole data set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from memopro.cli.options import ModeOption, Profile, Settings, assemble
from memopro.cli.output import remark
from memopro.errors import MemoproError

app = Typer(help="Run the agent on a data set in the MemoProBench layout.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def run(
    data: Annotated[Path, Argument(metavar="SET", help="A folder with uids.txt, clips/ and full_history/.")],
    out: Annotated[Path, Option(metavar="RUN", help="Traces go to RUN/traces/<uid>.json.")],
    mode: ModeOption = None,
    config: Profile = "cpu",
    settings: Settings = None,
) -> None:
    """Watch every clip with its own history, and write a trace for each."""
    from memopro.bench import dataset, runner

    assembly, samples = assemble(config, settings, mode), dataset.samples(data)
    failed_clips = failed = decisions = 0
    for n, (sample, trace) in enumerate(runner.run(assembly, config, samples, out), 1):
        remark(f"{n}/{len(samples)} {sample.uid}: {trace.error or f'spoke {len(trace.fires)} time(s)'}")
        failed_clips += trace.status != "complete"
        failed, decisions = failed + len(trace.failures), decisions + len(trace.decisions)
    remark(f"{len(samples) - failed_clips} traces are in {out / 'traces'}. {failed} of {decisions} decisions failed.")
    if failed_clips:
        raise MemoproError(f"{failed_clips} clip(s) failed. The files in {out / 'failed'} say why.")
