"""A language or vision-language model in this process, through transformers."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
import transformers

from memopro.config.models import ModelSettings
from memopro.errors import InputError, ReplyError
from memopro.models.adapter import with_adapter
from memopro.models.chat import Form, Message, Reply
from memopro.models.constraint import Constraint, vocabulary
from memopro.models.device import place
from memopro.models.hub import loading, running
from memopro.models.meter import count_call

# About 400 tokens an image for Qwen-VL models, so that a streaming chunk of 30 fits any context.
_MAX_PIXELS = 640 * 640


class LocalChat:
    def __init__(self, settings: ModelSettings) -> None:
        self._name = settings.name
        self._lock = threading.Lock()
        self._prefix: tuple[list[int], Any] = ([], None)
        with loading(settings) as folder:
            self._load(folder, settings)

    def _load(self, folder: Any, settings: ModelSettings) -> None:
        config, placement = transformers.AutoConfig.from_pretrained(folder), place(settings)
        self._sees = hasattr(config, "vision_config")
        kind = transformers.AutoModelForImageTextToText if self._sees else transformers.AutoModelForCausalLM
        self._model = kind.from_pretrained(folder, dtype=placement.dtype, device_map=placement.device)
        if settings.adapter:
            self._model = with_adapter(self._model, settings.adapter, settings.name)
        self._processor = (transformers.AutoProcessor if self._sees else transformers.AutoTokenizer).from_pretrained(
            folder
        )
        self._tokenizer = self._processor.tokenizer if self._sees else self._processor
        if self._sees and hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False  # it makes one image cost seventeen
        ends = self._model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        self._ends = [token for token in dict.fromkeys(ends) if token is not None]

    def reply(self, messages: Sequence[Message], form: Form) -> Reply:
        with self._lock, running(self._name):
            inputs = self._encode(messages)
            return self._choose(inputs, form.choices) if form.choices else self._write(inputs, form)

    def _encode(self, messages: Sequence[Message]) -> Any:
        images = [_shrunk(image) for message in messages for image in message.images]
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

    def _choose(self, inputs: Any, choices: Sequence[str]) -> Reply:
        """One forward pass: the choices are compared by the logits of their first tokens."""
        logits = self._generate(inputs, max_new_tokens=1, output_logits=True).logits[0][0].float()
        shares = torch.stack([logits[self._first_tokens(choice)].logsumexp(0) for choice in choices]).softmax(0)
        if not shares.isfinite().all():
            raise ReplyError(f"{self._name} gave no usable logits. Set its dtype to float32.")
        return Reply(choices[int(shares.argmax())], float(shares.max()))

    def _first_tokens(self, word: str) -> list[int]:
        spellings = (word, " " + word, word.lower(), " " + word.lower())
        return list({self._tokenizer.encode(spelling, add_special_tokens=False)[0] for spelling in spellings})

    def _write(self, inputs: Any, form: Form) -> Reply:
        constraints = [Constraint(form, self._vocabulary)] if form.pattern or form.schema else []
        output = self._generate(inputs, max_new_tokens=form.max_tokens, logits_processor=constraints)
        tokens = output.sequences[0, inputs["input_ids"].shape[1] :].tolist()
        if tokens[-1] not in self._ends:
            raise ReplyError(f"{self._name}'s reply was cut off at {form.max_tokens} tokens.")
        text = self._tokenizer.decode(tokens[:-1], skip_special_tokens=True).rpartition("</think>")[2].strip()
        if not text:
            raise ReplyError(f"{self._name}'s reply was empty.")
        return Reply(text)

    def _generate(self, inputs: Any, **options: Any) -> Any:
        prompt = inputs["input_ids"][0].tolist()
        output = self._model.generate(
            **inputs,
            **options,
            **self._reused_prefix(prompt),
            do_sample=False,
            repetition_penalty=1.0,
            eos_token_id=self._ends,
            pad_token_id=self._ends[0],
            return_dict_in_generate=True,
        )
        count_call(len(prompt), output.sequences.shape[1] - len(prompt))
        if not self._sees and _can_rewind(output.past_key_values):
            self._prefix = (prompt, output.past_key_values)
        return output

    def _reused_prefix(self, prompt: list[int]) -> dict[str, Any]:
        """A text model's prompts share their instructions and examples, which need reading only once."""
        (known, cache), self._prefix = self._prefix, ([], None)
        pairs = list(zip(known, prompt[:-1], strict=False))
        shared = next((n for n, (old, new) in enumerate(pairs) if old != new), len(pairs))
        if not shared:
            return {}
        if surplus := cache.get_seq_length() - shared:
            cache.crop(-surplus)
        return {"cache": cache}

    @cached_property
    def _vocabulary(self) -> Any:
        return vocabulary(self._tokenizer, self._model.config.get_text_config().vocab_size, self._ends)


def _can_rewind(cache: Any) -> bool:
    """Sliding-window and recurrent layers forget, so their cache cannot be cut back to a prefix."""
    return all(type(layer) is transformers.DynamicLayer for layer in getattr(cache, "layers", [None]))


def _shrunk(image: Any) -> Any:
    scale = (_MAX_PIXELS / (image.width * image.height)) ** 0.5
    return image.resize((round(image.width * scale), round(image.height * scale))) if scale < 1 else image
