"""A set under preparation. A sample is finished once it has a receipt, and uids.txt lists exactly those."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memopro.bench.dataset import sample_in
from memopro.bench.json_files import read_json
from memopro.bench.sets.layout import claimed, write_text, write_uids
from memopro.errors import InputError

FOLDER, FORMAT, VERSION = "prepared", "memopro.prepared", 1


class Receipts:
    def __init__(self, out: Path) -> None:
        self.out = out
        found = {path.stem: _read(path) for path in sorted(out.glob(f"{FOLDER}/[!.]*.json"))}
        self._receipts = {uid: receipt for uid, receipt in found.items() if receipt and self._intact(uid, receipt)}

    def has_clip(self, uid: str, recipe: dict[str, Any]) -> bool:
        return self._receipts.get(uid, {}).get("recipe") == recipe

    def grant(self, uid: str, recipe: dict[str, Any], verified: bool) -> None:
        size = sample_in(self.out, uid).clip.stat().st_size
        receipt = {"format": FORMAT, "version": VERSION, "recipe": recipe, "clip_bytes": size, "verified": verified}
        write_text(self.out / FOLDER / f"{uid}.json", json.dumps(receipt, indent=1) + "\n")
        self._receipts[uid] = receipt
        self.write_listing()

    def withdraw(self, uid: str) -> None:
        """Before a clip is replaced, so that no run can meet the new one beside the answers of the old."""
        if self._receipts.pop(uid, None):
            self.write_listing()
        (self.out / FOLDER / f"{uid}.json").unlink(missing_ok=True)

    def _intact(self, uid: str, receipt: dict[str, Any]) -> bool:
        clip = sample_in(self.out, uid, str(self.out / FOLDER)).clip
        return clip.is_file() and clip.stat().st_size == receipt.get("clip_bytes")

    def write_listing(self) -> None:
        comment = "The finished samples. `memopro bench prepare` writes this file."
        if unverified := sum(not receipt.get("verified") for receipt in self._receipts.values()):
            comment += f"\nThe histories of {unverified} of them were not verified against a manifest."
        write_uids(self.out, sorted(self._receipts), comment)


@contextmanager
def writing(out: Path) -> Iterator[Receipts]:
    with claimed(out):
        (out / FOLDER).mkdir(exist_ok=True)
        receipts = Receipts(out)
        receipts.write_listing()
        yield receipts


def _read(path: Path) -> dict[str, Any] | None:
    try:
        receipt: dict[str, Any] = read_json(path, dict[str, Any])
    except InputError:
        return None  # it costs one cut to replace
    if receipt.get("format") == FORMAT and receipt.get("version") != VERSION:
        raise InputError(f"{path} is from another version of memopro. Upgrade memopro, or give --out a new folder.")
    return receipt
