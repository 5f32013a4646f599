import json

from commands import assert_one_line, rows, sensible, served_profile
from mock_server import MockServer, prompt_text

TALK = {
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ann", "dia_id": "D1:1", "text": "I adopted a beagle."}],
    },
    "qa": [
        {"question": "What dog has Ann?", "answer": "A beagle", "evidence": ["D1:1"], "category": 4},
        {"question": "In what year did Ann move?", "answer": 2019, "evidence": [], "category": 2},
        {"question": "What cat has Ann?", "adversarial_answer": "A beagle", "evidence": [], "category": 5},
    ],
}


def test_answers_are_marked_and_a_failed_verdict_is_an_error_that_a_rerun_mends(memopro, tmp_path):
    verdicts = ["Yes", "Perhaps", "No"]

    def model(body):
        text = "" if "input" in body else prompt_text(body)
        if "You answer your user" in text:
            return "A beagle." if "Ann: I adopted a beagle." in text else "I do not know."
        return verdicts.pop(0) if "You mark answers" in text else sensible(body)

    (data := tmp_path / "locomo.json").write_text(json.dumps([TALK]))
    with MockServer(model) as server:
        command = ["bench", "locomo", data, "--out", tmp_path / "out", "--config", served_profile(tmp_path, server.url)]
        first = memopro(*command, "--json")
        assert (first.returncode, json.loads(first.stdout)["failed"]) == (1, 1)
        (found,) = rows(memopro(*command, "--json"))
    assert [found[key] for key in ("n", "correct", "single_hop", "temporal", "evidence_recall")] == [2, 50, 100, 0, 100]
    assert json.loads((tmp_path / "out/answers.jsonl").read_text().splitlines()[0])["answer"] == "A beagle."
    data.write_text('[{"qa": []}]')
    assert_one_line(memopro(*command), 2, data, "conversation 1")


def test_a_model_may_not_mark_its_own_answers(memopro, tmp_path, server):
    (data := tmp_path / "locomo.json").write_text(json.dumps([TALK]))
    config = served_profile(tmp_path, server.url, judge=None)
    assert_one_line(memopro("bench", "locomo", data, "--out", tmp_path / "out", "--config", config), 2, "--judge")
    assert server.requests == []
