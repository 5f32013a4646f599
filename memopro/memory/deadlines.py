"""Finds the day by which a note says that something must be done."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from memopro.memory.periods import MONTHS, YEAR, anniversaries

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = dict(zip("a one two three four five six seven eight nine ten".split(), [1, *range(1, 11)], strict=True))
_MONTH = rf"(?P<month>{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = rf"(?:,? (?P<year>{YEAR}))?"
_OVERDUE_DAYS = 90
# "On Friday" may as well be when the tap broke, so a day counts only after a word that looks ahead.
_AHEAD = r"\b(?:by|before|until|till|due|deadline|expires?|no later than)(?: is| on| by)?[ :]+(?:the )?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_AHEAD}(?P<year>\d{{4}})-(?P<number>\d\d)-(?P<day>\d\d)(?!\d)",
        rf"{_AHEAD}(?:\w+day,? )?(?:the )?{_DAY} (?:of )?{_MONTH}{_YEAR}",
        rf"{_AHEAD}(?:\w+day,? )?{_MONTH} {_DAY}{_YEAR}",
        rf"{_AHEAD}(?P<day>\d{{1,2}})(?:st|nd|rd|th)(?=$|[^\w ]| (?:or|and|at|so|to|if|i)\b)",
        rf"(?:{_AHEAD}(?:this |next )?|\b(?:this|next) )(?P<weekday>{'|'.join(_WEEKDAYS)})\b",
        rf"{_AHEAD}(?:end of (?:the |this )?)(?P<end>week|month)\b",
        rf"\b(?:within|due in|expires? in) (?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month)s?\b",
        rf"\b(?P<near>day after tomorrow|tomorrow|tonight)\b|{_AHEAD}today\b",
    )
]


def deadline(text: str, written: date) -> date | None:
    """Counted from the day that the note was written."""
    text = " ".join(text.casefold().split())
    for form in _FORMS:
        if found := form.search(text):
            try:
                return _day({key: value for key, value in found.groupdict().items() if value}, written)
            except (ValueError, OverflowError):  # such as 31 June: then it is only words
                return None
    return None


def _day(parts: dict[str, str], written: date) -> date | None:
    if "weekday" in parts:
        return written + timedelta((_WEEKDAYS.index(parts["weekday"]) - written.weekday() - 1) % 7 + 1)
    if "end" in parts:
        return written + (relativedelta(day=31) if parts["end"] == "month" else relativedelta(weekday=6))
    if "count" in parts:
        count = _COUNTS.get(parts["count"]) or int(parts["count"])
        return written + relativedelta(**{f"{parts['unit']}s": count})  # type: ignore[arg-type]
    if "day" not in parts:
        return written + timedelta({"tomorrow": 1, "day after tomorrow": 2}.get(parts.get("near", ""), 0))
    if parts.keys() == {"day"}:  # the next month that has one
        days = (written + timedelta(n) for n in range(63))
        return next((day for day in days if day.day == int(parts["day"])), None)
    named = [name[:3] for name in MONTHS].index(parts["month"][:3]) + 1 if "month" in parts else None
    month = named or int(parts.get("number", written.month))
    if "year" in parts:
        return date(int(parts["year"]), month, int(parts["day"]))
    # "It was due on 3 May", written in June, is overdue. "By 3 January", written in December, is not.
    return min(day for day in anniversaries(month, int(parts["day"]), written) if (written - day).days <= _OVERDUE_DAYS)
