"""What each kind of server is asked, and how its replies are read."""

import base64
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from mock_server import MockServer, Response, completion, embeddings, failure, prompt_text
from PIL import Image

from memopro.config.models import ModelSettings
from memopro.errors import BrokenPartError, InputError, ModelError, ReplyError
from memopro.models.chat import Form, Message
from memopro.models.meter import metered
from memopro.models.remote.dialects import REASONING_TOKENS, WRAPPER_TOKENS
from memopro.models.remote.openai_api import EMBEDDING_BATCH, ServerChat, ServerEmbeddings
from memopro.models.tools import Remark, Tool

FREE, YES_NO, PATTERN = Form(20), Form(2, choices=("yes", "no")), Form(20, pattern="cup|key")
SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"], "additionalProperties": False}
QUESTION = (Message("user", "Is there a cup?"),)
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MEMOPRO_API_KEY", "test-key")


def ask(answer, form=FREE, messages=QUESTION, **settings):
    """The reply's text and the request's body."""
    with MockServer(answer) as mock:
        reply = ServerChat(ModelSettings(name="m", url=mock.url, **settings)).reply(messages, form)
    (request,) = mock.requests
    assert request.path == "/v1/chat/completions"
    return reply.text, request.body


def embed(texts, *script):
    with MockServer(*script) as mock:
        return ServerEmbeddings(ModelSettings(name="m", url=mock.url)).embed(texts), mock.requests


@pytest.mark.parametrize(
    ("server", "fields"),
    [
        ("vllm", {"max_tokens": 20, "repetition_penalty": 1, **NO_THINKING}),
        ("ollama", {"max_tokens": 20, "reasoning_effort": "none", "presence_penalty": 0, "frequency_penalty": 0}),
        ("llamacpp", {"max_tokens": 20, "repeat_penalty": 1, **NO_THINKING}),
        ("openai", {"max_completion_tokens": 20}),
        ("other", {"max_tokens": 20, **NO_THINKING}),
    ],
)
def test_each_server_gets_its_own_cap_sampling_and_thinking_switch(server, fields):
    messages = [{"role": "user", "content": "Is there a cup?"}]
    assert ask("A cup.", server=server) == (
        "A cup.",
        {"model": "m", "messages": messages, "temperature": 0, "top_p": 1, **fields},
    )


@pytest.mark.parametrize(("effort", "room"), [("low", REASONING_TOKENS), ("none", 0)])
def test_a_reasoning_model_gets_room_to_think_and_no_sampling_values_while_it_reasons(effort, room):
    _, body = ask("ok", server="openai", reasoning_effort=effort)
    assert [key in body for key in ("temperature", "top_p")] == [effort == "none"] * 2
    assert (body["reasoning_effort"], body["max_completion_tokens"]) == (effort, 20 + room)


def test_reasoning_effort_is_refused_where_it_would_do_nothing():
    with pytest.raises(InputError, match="reasoning_effort"):
        ask("ok", server="vllm", reasoning_effort="low")


def test_images_come_first_and_equal_pixels_give_equal_bytes():
    red, again, blue = (Image.new("RGBA", (16, 8), colour) for colour in ("red", "red", "blue"))
    again.info["comment"] = b"taken at home"
    *images, text = ask("ok", messages=[Message("user", "Look.", (red, again, blue))])[1]["messages"][0]["content"]
    uris = [image["image_url"]["url"] for image in images]
    assert text == {"type": "text", "text": "Look."}
    assert uris[0] == uris[1] != uris[2]
    sent = Image.open(io.BytesIO(base64.b64decode(uris[0].removeprefix("data:image/jpeg;base64,"))))
    assert (sent.format, sent.size) == ("JPEG", (16, 8))


def test_vllm_is_held_to_patterns_and_choices_directly():
    assert ask("cup", PATTERN, server="vllm")[1]["structured_outputs"] == {"regex": "cup|key"}
    counted = Form(9, r'[^"\\\n|]{1,200} [^a]{0,9}[a-z]{1,3}')
    assert ask("cup", counted, server="vllm")[1]["structured_outputs"] == {"regex": r'[^"\\\n|]+ [^a]*[a-z]{1,3}'}
    text, body = ask("no", YES_NO, server="vllm")
    assert (text, body["structured_outputs"], body["max_tokens"]) == ("no", {"choice": ["yes", "no"]}, 5)


@pytest.mark.parametrize(
    ("form", "rules"),
    [
        (YES_NO, '"y" "e" "s" | "n" "o"'),
        (Form(9, r'(?:[^"\\\n\]]+ ){1,3}\|\d\.?'), r'( [^"\x5C\n\x5D] + " " ) {1,3} "|" [0-9] "." ?'),
    ],
)
def test_llamacpp_is_held_to_a_grammar(form, rules):
    assert ask(" no", form, server="llamacpp")[1]["grammar"] == f'root ::= " "? ({rules})'


@pytest.mark.parametrize("pattern", ["(?=a)a", "a+?", r"(a)\1", "^a", r"\bis"])
def test_a_pattern_that_no_grammar_can_say_is_refused(pattern):
    with pytest.raises(BrokenPartError, match="cannot be held"):
        ask("a", Form(9, pattern), server="llamacpp")


def test_ollama_is_held_to_a_choice_only_once_it_has_given_none():
    text, body = ask(completion(" No, it is", "length"), YES_NO, server="ollama")
    assert (text, "response_format" in body) == ("no", False)
    with MockServer("It depends.", '{"reply": "yes"}') as mock:
        assert ServerChat(ModelSettings(name="m", url=mock.url, server="ollama")).reply(QUESTION, YES_NO).text == "yes"
    assert "^(yes|no)$" in str(mock.requests[1].body["response_format"])


@pytest.mark.parametrize(
    ("server", "form", "word", "rule"),
    [
        ("openai", PATTERN, "cup", {"pattern": "^(cup|key)$"}),
        ("ollama", PATTERN, "cup", {"pattern": "^(cup|key)$"}),
        ("openai", YES_NO, "no", {"enum": ["yes", "no"]}),
    ],
)
def test_patterns_and_choices_are_wrapped_in_json_and_unwrapped(server, form, word, rule):
    text, body = ask(f'{{"reply": "{word}"}}', form, server=server)
    sent = body["response_format"]["json_schema"]
    assert text == word
    assert sent["strict"] and sent["schema"]["properties"] == {"reply": {"type": "string", **rule}}
    assert body.get("max_tokens", body.get("max_completion_tokens")) == form.max_tokens + WRAPPER_TOKENS


@pytest.mark.parametrize("answer", ["cup", '{"reply": 3}', '{"reply": " "}', '["cup"]'])
def test_a_broken_wrapper_fails_the_reply(answer):
    with pytest.raises(ReplyError, match="not the JSON"):
        ask(answer, PATTERN, server="ollama")


@pytest.mark.parametrize("server", ["vllm", "ollama", "openai", "other"])
def test_a_schema_is_sent_as_it_is(server):
    text, body = ask('{"a": "b"}', Form(20, schema=SCHEMA), server=server)
    assert text == '{"a": "b"}'
    assert body["response_format"] == {
        "type": "json_schema",
        "json_schema": {"name": "reply", "schema": SCHEMA, "strict": True},
    }


def test_a_schema_with_an_optional_field_is_not_called_strict():
    schema = {**SCHEMA, "properties": {"a": {"anyOf": [{**SCHEMA, "required": []}]}}}
    assert not ask("{}", Form(20, schema=schema), server="openai")[1]["response_format"]["json_schema"]["strict"]


@pytest.mark.parametrize("form", [PATTERN, YES_NO])
def test_other_servers_get_no_constraint_and_patterns_are_left_to_the_caller(form):
    text, body = ask("yes", form)
    assert text == "yes"
    assert set(body) == {"model", "messages", "max_tokens", "temperature", "top_p", "chat_template_kwargs"}


@pytest.mark.parametrize(("said", "choice"), [("Yes, there is a", "yes"), (" **No**", "no"), ("NO.", "no")])
def test_an_unconstrained_reply_counts_as_the_choice_it_begins_with_even_if_cut_off(said, choice):
    assert ask(completion(said, "length"), YES_NO)[0] == choice


@pytest.mark.parametrize("said", ["Nothing here", "No-one knows", "Yes/no", "I think yes"])
def test_a_reply_that_begins_with_no_choice_fails(said):
    with pytest.raises(ReplyError, match="none of yes, no"):
        ask(said, YES_NO)


@pytest.mark.parametrize("answer", ["Yes, a cup", completion("yes", "length")])
def test_a_constrained_choice_must_be_exact_and_complete(answer):
    with pytest.raises(ReplyError):
        ask(answer, YES_NO, server="vllm")


@pytest.mark.parametrize("said", ["<think>Yes?</think>\nno", "Yes, or maybe not.\n</think>\n\nno"])
def test_thinking_is_stripped_with_or_without_its_opening_tag(said):
    assert ask(said, YES_NO)[0] == "no"


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (completion(None), "empty"),
        (completion("hmm</think> "), "empty"),
        (completion("<think>hmm"), "all thinking"),
        (completion(None, "length", reasoning="hmm"), "all thinking"),
        (completion("A cu", "length"), "cut off"),
        (completion("A cup", "content_filter"), "content_filter"),
        (completion("A cup a cup", "repetition"), "repetition"),
        (completion(None, refusal="I cannot."), "refused"),
        (failure(400, code="content_policy_violation"), "content filter"),
        (completion(["A cup"]), "not a chat completion"),
        (Response({"choices": []}), "not a chat completion"),
        (Response({"choices": [{"message": None}], "usage": "none"}), "not a chat completion"),
        (Response(b"<html>\n\xff</html>"), "not a JSON object"),
        (Response([1]), "not a JSON object"),
    ],
)
def test_an_unusable_reply_fails_and_is_still_counted(answer, fault):
    with metered() as cost, pytest.raises(ReplyError, match=fault):
        ask(answer)
    assert cost.calls == 1


def test_a_long_reply_is_shown_by_both_its_ends():
    with pytest.raises(ReplyError, match=r'\("A reason.{132}\.\.\..{50}\| the end\."\)'):
        ask(completion(f"A reason {'and more ' * 50}| the end.", "length"))


@pytest.mark.parametrize("stop", [None, "eos_token"])
def test_only_a_server_of_unknown_kind_may_end_a_reply_in_an_unknown_way(stop):
    assert ask(completion("A cup", stop))[0] == "A cup"
    with pytest.raises(ReplyError, match="stopped the reply"):
        ask(completion("A cu", stop), server="ollama")


def test_a_tool_call_that_the_server_did_not_parse_is_no_answer():
    with (
        MockServer("<tool_call><function=t></function></tool_call>") as mock,
        pytest.raises(ReplyError, match="parser"),
    ):
        ServerChat(ModelSettings(name="m", url=mock.url)).converse("", [Remark("user", "Go")], [Tool("t", "", {})], 9)


def test_the_tokens_of_good_and_failed_replies_are_counted():
    with metered() as cost, pytest.raises(ReplyError):
        ask("ok")
        ask(completion("cut", "length"))
    assert (cost.calls, cost.prompt_tokens, cost.completion_tokens) == (2, 20, 4)


def test_threads_that_share_a_model_get_their_own_replies():
    words = [f"word{n}" for n in range(16)]
    with MockServer(prompt_text) as mock, ThreadPoolExecutor(8) as pool:
        chat = ServerChat(ModelSettings(name="m", url=mock.url))
        assert list(pool.map(lambda word: chat.reply([Message("user", word)], FREE).text, words)) == words


def test_importing_the_module_does_not_import_the_client():
    code = "import sys, memopro.models.remote.openai_api; sys.exit('openai' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_embeddings_are_batched_retried_and_put_back_in_order():
    def backwards(body):
        return Response({"data": embeddings([[int(text), 1] for text in body["input"]]).body["data"][::-1]})

    count = EMBEDDING_BATCH + 3
    vectors, requests = embed([str(n) for n in range(count)], failure(503, headers={"retry-after-ms": "1"}), backwards)
    assert vectors.dtype == np.float32
    assert vectors.tolist() == [[n, 1] for n in range(count)]
    assert [len(request.body["input"]) for request in requests] == [EMBEDDING_BATCH, EMBEDDING_BATCH, 3]


def test_no_texts_need_no_request_and_an_empty_text_still_gets_a_row():
    vectors, requests = embed([], failure(500))
    assert (vectors.shape, requests) == ((0, 0), [])
    assert embed([""], embeddings([[1]]))[1][0].body["input"] == [" "]


@pytest.mark.parametrize(
    "vectors", [[[1]], [[1], [1], [1]], [[1], [1, 2]], [[1], [float("nan")]], [[1], [0]], [[], []], ["AAAA", "AAAA"]]
)
def test_unusable_embeddings_fail(vectors):
    with pytest.raises(ReplyError, match="embedding"):
        embed(["a", "b"], embeddings(vectors))


def test_embeddings_that_change_width_fail():
    with pytest.raises(ReplyError, match="width"):
        embed(["a"] * (EMBEDDING_BATCH + 1), embeddings([[1]] * EMBEDDING_BATCH), embeddings([[1, 2]]))


@pytest.mark.parametrize("differs", [True, False])
def test_a_served_adapter_that_answers_as_its_base_is_refused(differs):
    def odds(body):
        first = {"token": "Hi", "logprob": -1 - (differs and body["model"] == "tuned")}
        return Response({"choices": [{"logprobs": {"content": [first]}}]})

    with MockServer(odds) as server, nullcontext() if differs else pytest.raises(InputError, match="answers as m"):
        ServerChat(ModelSettings(name="m", url=server.url, server="vllm", adapter="tuned")).check_adapter()
    assert [request.body["model"] for request in server.requests] == ["tuned", "m"]


@pytest.mark.parametrize("length", [4096, 32768])
def test_an_ollama_that_would_drop_frames_is_refused(length):
    with (
        MockServer("ok") as server,
        pytest.raises(ModelError, match="OLLAMA_CONTEXT") if length == 4096 else nullcontext(),
    ):
        server.cards = [{"name": "m:latest", "context_length": length}]
        chat = ServerChat(ModelSettings(name="m", url=server.url, server="ollama"))
        assert chat.reply([Message("user", "Look.", (Image.new("RGB", (8, 8)),))], Form(4)).text == "ok"
