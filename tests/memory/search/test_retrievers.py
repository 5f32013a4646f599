import io
from datetime import date, datetime

import networkx as nx
import pytest
from fakes import new_finder, new_memory, note, tell
from hypothesis import given
from hypothesis import strategies as st

from memopro.memory.entry import Note
from memopro.memory.graph.graphml import write_graphml
from memopro.memory.search.retrievers import GraphRetriever, RagRetriever
from memopro.text.periods import named_period
from memopro.text.word_classes import clauses
from memopro.text.words import same_object

FILLER = [note(f"Walked the dog, lap {n}", 100 + n) for n in range(20)]


def found(memory, query, k=3, kind=GraphRetriever):
    return [hit.entry.text for hit in new_finder(memory, kind).search(query, k)]


@pytest.mark.parametrize("kind", [GraphRetriever, RagRetriever])
def test_both_retrievers_find_a_synonym_and_survive_an_empty_memory(memory, kind):
    assert found(memory, "sofa", kind=kind) == []
    tell(memory, *FILLER, note("Spilt tea on the couch", 50))
    assert found(memory, "sofa", kind=kind)[0] == "Spilt tea on the couch"


def test_a_large_memorys_shortlist_finds_what_a_full_scan_does(monkeypatch):
    def answers():
        memory = new_memory()
        tell(memory, *(note(f"Walked the dog, lap {n}", 100 + n) for n in range(700)), note("Wiped the couch", 50))
        return found(memory, "sofa", 1), RagRetriever(memory, 1).recall(("sofa",)).hits[0].entry.text

    exact = answers()
    monkeypatch.setattr("memopro.memory.search.nearest._EXACT_UP_TO", 100)
    assert answers() == exact == (["Wiped the couch"], "Wiped the couch")


def test_the_baseline_recalls_whole_events(memory):
    tell(memory, *FILLER, note("Fetched a cloth", 50), note("Wiped the couch", 50), note("Sold a big old red couch", 9))
    assert [hit.entry.text for hit in RagRetriever(memory, 1).recall(("sofa",)).hits] == [
        "Wiped the couch",
        "Fetched a cloth",
    ]


def test_the_graph_reaches_an_entry_that_shares_only_a_neighbour_with_the_query(memory):
    tell(memory, note("Lent the drill to the plumber", 400), note("Rang the plumber", 300), *FILLER)
    assert found(memory, "drill", 2) == ["Lent the drill to the plumber", "Rang the plumber"]


def test_an_answer_is_found_through_the_question_before_it(memory):
    tell(memory, note("Favourite composer?", 300, speaker="Ann"), note("Bach, always.", 300, speaker="Bo"), *FILLER)
    assert "Bach, always." in found(memory, "Bo's favourite composer", 2)


def test_a_date_or_a_speaker_in_the_query_picks_among_equals(memory):
    months = {"Ann": 2, "Bo": 3, "Cy": 4}
    tell(memory, *(Note("Baked bread", id=who, time=datetime(2026, m, 10), speaker=who) for who, m in months.items()))
    search = new_finder(memory).search
    assert [search(query, 1)[0].entry.id for query in ("bread", "bread in March 2026", "Ann's bread")] == [
        "Cy",
        "Bo",
        "Ann",
    ]


def test_a_closed_loop_is_never_a_lead(memory):
    tell(memory, note("Mend the tap", 9), note("Mend the couch", 9), note("Mended the tap", 2))
    leads = GraphRetriever(memory, 5).recall(("tap", "sofa")).leads
    assert {lead.loop.text for lead in leads} == {"Mend the couch"}


def test_an_unchanged_memory_is_not_searched_twice_but_a_changed_one_is(memory):
    tell(memory, note("Mend the tap", 9))
    retriever = GraphRetriever(memory, 5)
    assert retriever.recall(("tap",)) is retriever.recall(("tap",))
    tell(memory, note("Mended the tap", 1))
    assert retriever.recall(("tap",)).leads == ()


@given(st.text(max_size=60))
def test_any_text_is_a_valid_query(query):
    memory = new_memory()
    tell(memory, note("Mend the tap"), note("???"))
    assert set(found(memory, query)) <= {"Mend the tap", "???"}


@pytest.mark.parametrize(
    ("query", "period"),
    [
        ("on 3 June", ("2026-06-03", "2026-06-03")),
        ("October 13, 2023", ("2023-10-13", "2023-10-13")),
        ("in December", ("2025-12-01", "2025-12-31")),
        ("in May 2024", ("2024-05-01", "2024-05-31")),
        ("during 2025", ("2025-01-01", "2025-12-31")),
        ("yesterday", ("2026-06-29", "2026-06-29")),
        ("2 weeks ago", ("2026-06-13", "2026-06-19")),
        ("what may I eat", None),
        ("31 June", None),
    ],
)
def test_a_query_names_its_period(query, period):
    assert named_period(query, date(2026, 6, 30)) == (period and tuple(map(date.fromisoformat, period)))


def test_a_fuller_name_is_the_same_object_and_a_compound_is_not():
    assert same_object("wool socks", "sock") and same_object("tea pot", "teapot")
    assert same_object("red faucet", "taps") and same_object("trash can", "kitchen bin")
    assert not same_object("sock drawer", "sock") and not same_object("tennis ball", "bowling ball")
    assert not same_object("pressure cooker", "stove") and not same_object("baby mobile", "phone")


def test_a_line_gives_its_things_and_who_did_what():
    assert list(clauses("I wash the kitchen knives and open fridge", None)) == [
        ("wearer", "wash", ["kitchen knife"]),
        ("wearer", "open", ["fridge"]),
    ]


def test_the_exported_graph_joins_loops_facts_and_entities_to_their_entries():
    memory, out = new_memory(), io.BytesIO()
    tell(memory, note("Mend <b>& the couch", 9), note("Mended the couch", 2), note("Saw the sofa", 1))
    write_graphml(memory, out)
    graph = nx.parse_graphml(out.getvalue())
    edges = {
        (graph.nodes[a]["label"], values["type"], graph.nodes[b]["label"]) for a, b, values in graph.edges(data=True)
    }
    assert {
        ("Mend <b>& the couch", "closed_by", "Mended the couch"),
        ("sofa", "synonym", "couch"),
        ("wearer handles sofa", "source", "Saw the sofa"),
        ("Saw the sofa", "mentions", "sofa"),
    } <= edges
