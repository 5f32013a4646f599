"""Our vLLM commands and requests, against vLLM's own parsers and its server that needs no GPU."""

import json
import os
import re
import shlex
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import pytest
import requests

from memopro.agent import grammar
from memopro.config.models import ModelSettings
from memopro.doctor.gpu import inference_probes
from memopro.doctor.gpu.fixtures import Stage, conversation
from memopro.doctor.gpu.training_probes import free_port
from memopro.models.chat import Form
from memopro.models.local.chat_input import Encoder
from memopro.models.remote.endpoint import Endpoint
from memopro.models.remote.openai_api import ServerChat
from memopro.models.tools import Call, Remark, Tool
from memopro.rl.launch import libraries
from memopro.rl.launch.launcher import serving
from memopro.rl.launch.vllm_auth import KEY_VARIABLE
from memopro.rl.recipe import FOLDER
from memopro.rl.training import Training

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not libraries.installed("vllm"), reason="needs the vllm extra")]
ROOT = Path(__file__).parents[2]
CORRECTED = ["grpo.trainer.vllm_importance_sampling_correction=true", "grpo.trainer.top_k=20", "model.revision=main"]


@pytest.fixture(scope="module", autouse=True)
def no_gpu_needed():
    with patch.dict(os.environ, VLLM_TARGET_DEVICE="cpu", VLLM_NO_USAGE_STATS="1", HF_HUB_OFFLINE="1"):
        yield


def servers(recipe, *changes):
    setup = Training(recipe, None, [f"recipe.{change}" for change in changes])
    return setup.plan("grpo", Path("STATES"), Path("OUT"), None, None).servers()


def commands():
    """From the recipes, the manual and the benchmark's Slurm job, each from `serve` on."""
    planned = [server for path in FOLDER.glob("*.yaml") for server in servers(path.stem)]
    yield from (server.argv[3:] for server in [*planned, *servers("eight-gpus", *CORRECTED)])
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for line in re.findall(r"^ *(?:\w+=\S+ )*vllm (serve .*)", page.read_text().replace("\\\n", " "), re.M):
            yield shlex.split(line, comments=True)
    job = " ".join(re.findall(r"serve\+?=\((.*)\)", (ROOT / "eval/shards.sbatch").read_text()))
    yield shlex.split(re.sub(r"\$\{.*?\}|\$\w+", "1", job))[1:]


def test_vllm_takes_every_command():
    from vllm.engine.arg_utils import AsyncEngineArgs
    from vllm.entrypoints.cli.serve import ServeSubcommand
    from vllm.utils.argparse_utils import FlexibleArgumentParser

    parser, serve = FlexibleArgumentParser(), ServeSubcommand()
    serve.subparser_init(parser.add_subparsers(dest="subparser"))
    parsed = [parser.parse_args(words) for words in commands()]
    for args in parsed:
        serve.validate(args)
        assert AsyncEngineArgs.from_cli_args(args).tensor_parallel_size >= 1
    assert len(parsed) >= 10 and sum(bool(args.weight_transfer_config) for args in parsed) == 3
    with pytest.raises(SystemExit):
        parser.parse_args(["serve", "model", "--no-such-option"])


@pytest.fixture(scope="module")
def rendering(tmp_path_factory):
    """The rollout server's own command. In place of generating, vLLM tells what it would give its engine."""
    template = files("trl").joinpath("chat_templates/qwen3_8.jinja").read_text()
    model = Stage(tmp_path_factory.mktemp("served"), "qwen3_5", "float32", 0, template).model
    command = servers("eight-gpus", f"model.name={model}", f"launch.port={free_port()}")[0]
    tools = ["--enable-auto-tool-choice", "--tool-call-parser", "qwen3_xml"]
    argv = [*command.argv[:3], "launch", "render", *command.argv[4:], *tools]
    unseen = command.variables | {"CUDA_VISIBLE_DEVICES": ""}  # or vLLM looks for Triton's driver
    with serving(replace(command, argv=argv, variables=unseen)) as key, patch.dict(os.environ, key):
        yield ModelSettings(name=str(model), url=command.health.replace("/health", "/v1"), server="vllm")


def rendered(settings, ask):
    """What vLLM makes of the request that `ask` sends."""
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest

    with patch.object(Endpoint, "post", side_effect=InterruptedError) as post, pytest.raises(InterruptedError):
        ask(ServerChat(settings))
    fields = dict(post.call_args.kwargs)
    body = {"model": settings.name, **fields.pop("extra_body"), **fields}
    assert not ChatCompletionRequest(**json.loads(json.dumps(body))).model_extra  # it ignores unknown fields
    session, url = requests.Session(), f"{settings.url}/chat/completions/render"
    session.trust_env = False
    assert session.post(url, json=body).status_code == 401
    answer = session.post(url, json=body, headers={"Authorization": f"Bearer {os.environ[KEY_VARIABLE]}"})
    assert answer.ok, answer.text
    return answer.json()


@pytest.mark.parametrize("mode", ["window", "streaming"])
def test_vllm_reads_the_tokens_that_training_does(rendering, mode):
    found = rendered(rendering, lambda chat: chat.reply(conversation(mode), grammar.DECISION))
    ours = Encoder(Path(rendering.name), rendering).encode(conversation(mode))
    assert found["token_ids"] == ours["input_ids"][0].tolist()


@pytest.mark.parametrize(
    ("form", "held"),
    [
        (grammar.OBJECTS, "regex"),
        (grammar.DECISION, "regex"),
        (grammar.gate_form(12), "regex"),
        (grammar.YES_OR_NO, "choice"),
        (Form(200, schema=inference_probes._SCHEMA), "json"),
    ],
)
def test_vllm_holds_each_form_and_samples_greedily(rendering, form, held):
    sampling = rendered(rendering, lambda chat: chat.reply(conversation("window"), form))["sampling_params"]
    assert sampling["structured_outputs"][held] and sampling["temperature"] == 0
    assert sampling["max_tokens"] >= form.max_tokens


def test_vllm_takes_a_conversation_with_tools_and_a_request_for_odds(rendering):
    call, tool = Call("1", "search", {"text": "tap"}), Tool("search", "Finds notes.", {"type": "object"})
    remarks = [Remark("user", "Hello"), Remark("assistant", "", (call,)), Remark("tool", "It drips.", (call,))]
    tokens = rendered(rendering, lambda chat: chat.converse("Be brief.", remarks, [tool], 50))["token_ids"]
    text = Encoder(Path(rendering.name), rendering).tokenizer.decode(tokens)
    assert all(part in text for part in ("Finds notes.", "<function=search>", "It drips."))
    assert rendered(rendering, ServerChat.first_odds)["sampling_params"]["logprobs"] == 5


def test_vllm_gives_trls_client_the_images_of_a_rollout(rendering):
    from trl.generation import vllm_generation

    from memopro.rl.train.rollout_client import keyed

    with keyed():
        client = vllm_generation.VLLMClient(base_url=rendering.url.removesuffix("/v1"))
    images = [image for message in conversation("window") for image in message.images]
    (features,) = client.image_features([images])
    assert len(features["mm_placeholders"]["image"]) == 4
