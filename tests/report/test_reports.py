from memopro.agent.trace import Trace
from memopro.config import Config
from memopro.report.page import page
from memopro.report.subtitles import subtitles


def test_subtitles_are_timed_and_hold_only_text():
    fires = [{"t": 3661.5, "answer": "Mend <b> -->\n\nit & go."}]
    assert subtitles(fires) == "WEBVTT\n\n01:01:01.500 --> 01:01:04.500\nMend &lt;b&gt; --&gt; it &amp; go.\n"


def test_no_reminders_make_a_valid_subtitle_file():
    assert subtitles([]) == "WEBVTT\n"


def test_the_page_shows_markup_as_text_and_says_when_a_run_stopped_early():
    html = page(Trace("<script>alert(1)</script>", "cpu", Config.load()).to_json(), {})
    assert "<script>" not in html and "&lt;script&gt;" in html
    assert "interrupted" in html
