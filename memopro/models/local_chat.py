"""A language or vision-language model in this process, through transformers."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
import transformers

from memopro.config.models import ModelSettings
from memopro.errors import InputError, ReplyError
from memopro.models import smolvlm
from memopro.models.adapter import with_adapter
from memopro.models.chat import Form, Message, Reply, StoppedError, stop_signal
from memopro.models.constraint import Constraint, vocabulary
from memopro.models.device import place
from memopro.models.hub import loading, running
from memopro.models.journal import digest
from memopro.models.meter import count_call
from memopro.models.prefixes import Prefixes, Prompt

# About 400 tokens an image for Qwen-VL models, so that a streaming chunk of 30 fits any context.
_IMAGE_SIDE = 640


class LocalChat:
    def __init__(self, settings: ModelSettings) -> None:
        self._name, self._max_pixels = settings.name, (settings.image_side or _IMAGE_SIDE) ** 2
        self._lock = threading.Lock()
        self._prefixes = Prefixes()
        with loading(settings) as folder:
            self._load(folder, settings)

    def _load(self, folder: Any, settings: ModelSettings) -> None:
        config, placement = transformers.AutoConfig.from_pretrained(folder), place(settings)
        self._sees = hasattr(config, "vision_config")
        kind = transformers.AutoModelForImageTextToText if self._sees else transformers.AutoModelForCausalLM
        self._model = kind.from_pretrained(folder, dtype=placement.loading_dtype, device_map=placement.device)
        if settings.adapter:
            self._model = with_adapter(self._model, settings.adapter, settings.name)
        placement.finish(self._model, settings)
        for layer in self._model.modules():
            if isinstance(layer, transformers.GradientCheckpointingLayer):  # the base of every model's blocks
                layer.register_forward_pre_hook(_check_stop_signal)
        self._processor = (transformers.AutoProcessor if self._sees else transformers.AutoTokenizer).from_pretrained(
            folder
        )
        self._tokenizer = self._processor.tokenizer if self._sees else self._processor
        if is_smolvlm := config.model_type in smolvlm.FAMILY:
            smolvlm.use_one_tile(self._processor, config, settings.image_side)
            smolvlm.encode_images_once(self._model.model.vision_model)
        # Other vision models place tokens by the images before them, and cannot start from the middle of a prompt.
        self._can_resume = is_smolvlm or not self._sees
        ends = self._model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        self._ends = [token for token in dict.fromkeys(ends) if token is not None]

    def reply(self, messages: Sequence[Message], form: Form) -> Reply:
        with self._lock, running(self._name):
            return self._choose(messages, form.choices) if form.choices else self._write(messages, form)

    def _encode(self, messages: Sequence[Message]) -> Any:
        images = [_shrunk(image, self._max_pixels) for message in messages for image in message.images]
        if images and not self._sees:
            raise InputError(f"{self._name} cannot see images. Give this role a vision-language model.")
        turns = [{"role": message.role, "content": self._content(message)} for message in messages]
        text = self._processor.apply_chat_template(
            turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        pictures = {"images": [images]} if images else {}
        inputs = self._processor(text=[text], **pictures, add_special_tokens=False, return_tensors="pt")
        return inputs.to(self._model.device)

    def _content(self, message: Message) -> Any:
        if not self._sees:
            return message.text
        return [*({"type": "image"} for _ in message.images), {"type": "text", "text": message.text}]

    def _choose(self, messages: Sequence[Message], choices: Sequence[str]) -> Reply:
        """One forward pass: the choices are compared by the logits of their first tokens."""
        logits = self._generate(messages, max_new_tokens=1, output_logits=True)[1][0][0].float()
        shares = torch.stack([logits[self._first_tokens(choice)].logsumexp(0) for choice in choices]).softmax(0)
        if not shares.isfinite().all():
            raise ReplyError(f"{self._name} gave no usable logits. Set its dtype to float32.")
        return Reply(choices[int(shares.argmax())], float(shares.max()))

    def _first_tokens(self, word: str) -> list[int]:
        spellings = (word, " " + word, word.lower(), " " + word.lower())
        return list({self._tokenizer.encode(spelling, add_special_tokens=False)[0] for spelling in spellings})

    def _write(self, messages: Sequence[Message], form: Form) -> Reply:
        constraints = [Constraint(form, self._vocabulary)] if form.pattern or form.schema else []
        tokens, _ = self._generate(messages, max_new_tokens=form.max_tokens, logits_processor=constraints)
        if tokens[-1] not in self._ends:
            raise ReplyError(f"{self._name}'s reply was cut off at {form.max_tokens} tokens.")
        text = self._tokenizer.decode(tokens[:-1], skip_special_tokens=True).rpartition("</think>")[2].strip()
        if not text:
            raise ReplyError(f"{self._name}'s reply was empty.")
        return Reply(text)

    def _generate(self, messages: Sequence[Message], **options: Any) -> tuple[list[int], Any]:
        """The new tokens, and their logits if the options ask for them."""
        inputs, conversation = self._encode(messages), messages[0].text
        prompt = self._marked(inputs["input_ids"][0].tolist(), messages)
        shared, cache = self._prefixes.take(conversation, prompt)
        if shared:
            inputs = smolvlm.without_first_images(inputs, len({t for t in prompt[:shared] if isinstance(t, tuple)}))
            options["cache"] = cache
        output = self._model.generate(
            **inputs,
            **options,
            do_sample=False,
            repetition_penalty=1.0,
            eos_token_id=self._ends,
            pad_token_id=self._ends[0],
            return_dict_in_generate=True,
        )
        tokens = output.sequences[0, len(prompt) :].tolist()
        count_call(len(prompt), len(tokens))
        if self._can_resume:
            self._prefixes.keep(conversation, prompt, output.past_key_values)
        return tokens, output.logits

    def _marked(self, tokens: list[int], messages: Sequence[Message]) -> Prompt:
        """Every image has the same placeholder tokens, so each is replaced by its image's place and content."""
        if not (self._sees and self._can_resume):
            return tokens
        images = enumerate(digest(image) for message in messages for image in message.images)
        marks = (mark for mark in images for _ in range(self._processor.image_seq_len))
        return [next(marks) if token == self._model.config.image_token_id else token for token in tokens]

    @cached_property
    def _vocabulary(self) -> Any:
        return vocabulary(self._tokenizer, self._model.config.get_text_config().vocab_size, self._ends)


def _check_stop_signal(*_: Any) -> None:
    if (signal := stop_signal.get()) and signal.is_set():
        raise StoppedError


def _shrunk(image: Any, max_pixels: int) -> Any:
    scale = (max_pixels / (image.width * image.height)) ** 0.5
    return image.resize((round(image.width * scale), round(image.height * scale))) if scale < 1 else image
