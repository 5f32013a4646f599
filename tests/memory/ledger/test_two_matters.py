"""A task is never swallowed by another."""

from datetime import datetime, timedelta

import pytest
from fakes import NOW, RuleExtractor, new_memory, note, open_texts, tell

from memopro.formats import read_path
from memopro.memory.entry import Note


def remember(memory, path, text, days_on=0):
    path.write_text(text)
    return memory.remember([read_path(path)], NOW + timedelta(days_on))[0]


class Credulous(RuleExtractor):
    """To this model, as to a small real one, notes that are nearly the same are about the same matter."""

    def relate(self, pairs):
        return ["settles" if later.text.startswith("Mended") else "continues" for _, later in pairs]


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("Pay the plumber for invoice 1041", "Pay the plumber for invoice 1042", False),
        ("Give the spare keys back to Jon", "Give the spare keys back to Joan", False),
        ("give the spare keys back to jon", "give the spare keys back to joan", False),
        ("Take the cat to be checked", "Take the car to be checked", False),
        ("Send the card to Ana", "Send the card to Ana and Ben", False),
        ("Pay the plumber for invoice A", "Pay the plumber for invoice B", False),
        ("Turn the heating on at the cottage", "Turn the heating off at the cottage", False),
        ("Move it from account 1 to account 2", "Move it from account 2 to account 1", False),
        ("Clean the kitchen this week", "Clean the kitchen and bathroom this week", False),
        ("Pay the plumbr for invoice 1041", "Pay the plumber for invoice 1041", True),
        ("Pay the plumber for invoice 1041", "Pay the new plumber for invoice 1041", True),
    ],
)
def test_an_edited_line_stays_closed_only_if_it_is_the_same_task(memory, tmp_path, old, new, is_same):
    remember(memory, tmp_path / "todo.md", f"- [ ] {old}\n")
    memory.decide([memory.loops()[0].id], False, NOW)
    remember(memory, tmp_path / "todo.md", f"- [ ] {new}\n", 1)
    assert open_texts(memory) == ([] if is_same else [new])


def test_forty_invoices_are_forty_loops_and_one_is_settled_alone():
    memory = new_memory(extractor=Credulous())
    tell(memory, *(note(f"Mend the sum on invoice {1000 + n} from the plumber", 50 - n) for n in range(40)))
    tell(memory, note("Mended the sum on invoice 1007 from the plumber"))
    assert len(memory.loops()) == 40 and [loop.text for loop in memory.loops() if not loop.is_open] == [
        "Mend the sum on invoice 1007 from the plumber"
    ]


def test_tasks_for_two_people_stay_two():
    memory = new_memory(extractor=Credulous())
    tell(memory, note("Mend the old red bike for Jon", 2), note("Mend the old red bike that Joan lent", 1))
    assert len(open_texts(memory)) == 2


@pytest.mark.parametrize(("name", "title"), [("todo.md", "## {}\n"), ("list.txt", "{}:"), ("nested.md", "- {}")])
@pytest.mark.parametrize("ticked", ["Flat", "Cottage"])
def test_one_box_under_two_headings_is_two_tasks(memory, tmp_path, name, title, ticked):
    def page(*homes, done=None):
        return "".join(
            f"{title.format(home)}\n  - [{'x' if home == done else ' '}] Test the alarm\n\n" for home in homes
        )

    remember(memory, tmp_path / name, page("Flat"))
    remember(memory, tmp_path / name, page("Flat", "Cottage"), 1)
    remember(memory, tmp_path / name, page("Flat", "Cottage", done=ticked), 2)
    assert {loop.entries[0].heading: loop.is_open for loop in memory.loops()} == {
        home: home != ticked for home in ("Flat", "Cottage")
    }


def test_a_box_keeps_its_ruling_when_it_gets_a_heading_but_not_under_another(memory, tmp_path):
    remember(memory, tmp_path / "todo.md", "- [ ] Test the alarm\n")
    (closed,) = memory.decide([memory.loops()[0].id], False, NOW)
    assert remember(memory, tmp_path / "todo.md", "# Soon\n\n- [ ] Test the alarm\n", 1).added == 0
    remember(memory, tmp_path / "todo.md", "# Home\n\n## Soon\n\n- [ ] Test the alarm\n", 2)
    assert [(loop.id, loop.is_open) for loop in memory.loops()] == [(closed.id, False)]
    remember(memory, tmp_path / "todo.md", "# Cottage\n\n- [ ] Test the alarm\n", 3)
    assert open_texts(memory) == ["Test the alarm"]


@pytest.mark.parametrize("closed_by", ["a note", "its owner"])
def test_what_happens_later_in_another_zone_is_later(travel, closed_by):
    memory, start = new_memory(), 1_780_000_000
    travel("Europe/London")
    tell(memory, Note("Mend the tap", "t"), now=datetime.fromtimestamp(start))
    travel("America/New_York")
    later = datetime.fromtimestamp(start + 60)
    tell(memory, Note("Mended the tap"), now=later) if closed_by == "a note" else memory.decide(["t"], False, later)
    assert open_texts(memory) == []
    tell(memory, Note("Still the tap"), now=datetime.fromtimestamp(start + 120))
    assert open_texts(memory) == ["Mend the tap"]


def test_the_hour_that_comes_twice_keeps_its_order(travel, tmp_path):
    travel("Europe/London")
    remember(
        memory := new_memory(), tmp_path / "a.txt", "2026-10-25T00:50Z Mend the tap\n2026-10-25T01:10Z Mended the tap\n"
    )
    assert len(memory.loops()) == 1 and open_texts(memory) == []


def test_a_file_with_zoned_times_is_the_same_abroad(travel, tmp_path):
    memory, text = new_memory(), "2026-03-04T10:00Z Mend the tap\n2026-03-04T11:00Z A secret\n"
    travel("Europe/London")
    remember(memory, tmp_path / "a.txt", text)
    tap, secret = memory.entries()
    memory.decide([tap.id], False, NOW)
    memory.forget([secret.id])
    travel("Asia/Tokyo")
    remember(memory, tmp_path / "a.txt", text)
    assert [(e.id, e.instant) for e in memory.entries()] == [(tap.id, tap.instant)] and open_texts(memory) == []
