"""The numbers by which the spotter adds up its looks.

The defaults were chosen on ten recordings, 41 minutes in all. `python -m eval.fit_spotter` fits them on any others.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    offset: float = 0.0
    """Taken off every strength, so that `perceiver.threshold` means one rate of mistakes under any tuning."""
    memory_s: float = 3.0
    """Strength is a running mean of the looks, over about so long."""
    floor: float = 2.5
    """A look under this only says "not now", however low."""
    ceiling: float = 9.5
    """One over this is no surer."""
    still_there: float = 3.5
    """The newest look must reach this, however strong the earlier ones."""
    baseline_weight: float = 0.3
    """A name that fits every region a little, as "cloth" does, is marked down by how well it usually fits."""
    out_of_place: float = 0.15
    """The weight against a thing that does not suit the place. A thing in the wrong room is often the very matter."""
    close_par: float = 4.3
    """A close look that scores this changes nothing."""
    close_weight: float = 0.6
    close_reach: float = 3.0
    """How far from par a close look's score counts."""
    close_memory_s: float = 20.0


SHIPPED = Tuning()
