"""Speech to words, with a Whisper model."""

import math
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memopro.config.models import ModelSettings
from memopro.errors import InputError, ReplyError
from memopro.models.device import place
from memopro.models.hub import loading, running

Samples = NDArray[np.float32]
"""Mono, at RATE, from -1 to 1."""
RATE = 16_000

# Whisper pads all sound to 30 s, and most of its work is on the padding. With too little it repeats itself.
_WHOLE_S, _SHORTEST_S, _PADDING_S = 30, 8, 3
_TOKENS_A_SECOND, _SPARE_TOKENS = 9, 8
_NO_SPEECH, _UNSURE = 0.6, -1.0  # Whisper's own thresholds: the chance of silence, and the mean log-probability
_SOUND_EFFECT = re.compile(r"\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|[♪♫]")
_SENTENCE_END = (".", "?", "!")
_PEAK, _HINT_TOKENS = 0.5, 96


@dataclass(frozen=True)
class _Parts:
    model: Any
    features: Any
    tokenizer: Any
    opening: list[int]
    no_speech: int


class Recogniser:
    def __init__(self, settings: ModelSettings, language: str) -> None:
        self.settings, self._language, self._lock = settings, language, threading.Lock()

    def load(self) -> None:
        _ = self._parts

    def transcribe(self, samples: Samples, hint: str = "", on_sentence: Callable[[str], None] = lambda _: None) -> str:
        """Of up to 30 s; empty if there are no words.

        It leans to the spellings and the subject of `hint`. `on_sentence` gets the words so far at each full stop.
        """
        seconds, samples = len(samples) / RATE, samples * (_PEAK / max(float(np.abs(samples).max()), 1e-4))
        most = int(seconds * _TOKENS_A_SECOND) + _SPARE_TOKENS
        with self._lock:
            self.load()
            for window in dict.fromkeys([min(_WHOLE_S, max(_SHORTEST_S, math.ceil(seconds) + _PADDING_S)), _WHOLE_S]):
                with running(self.settings.name):
                    text = self._decode(self._encode(samples, window), self._hinted(hint), most, on_sentence)
                if text is not None and (window == _WHOLE_S or not _repeats(text)):
                    return text
        raise ReplyError(f"{self.settings.name} ran on without end over {seconds:.0f} s of speech. Say it again.")

    def _hinted(self, hint: str) -> list[int]:
        tokenizer = self._parts.tokenizer
        ids = tokenizer.encode(f" {hint}", add_special_tokens=False, split_special_tokens=True)[:_HINT_TOKENS]
        return [tokenizer.convert_tokens_to_ids("<|startofprev|>"), *ids] if hint else []

    def _encode(self, samples: Samples, window: int) -> Any:
        from torch.nn.functional import gelu

        model, encoder = self._parts.model, self._parts.model.get_encoder()
        mels = self._parts.features(samples, sampling_rate=RATE, max_length=window * RATE, return_tensors="pt")
        states = gelu(encoder.conv2(gelu(encoder.conv1(mels.input_features.to(model.device, model.dtype))))).mT
        states = states + encoder.embed_positions.weight[: states.shape[1]]
        for layer in encoder.layers:
            states = layer(states, None)
        return encoder.layer_norm(states)

    def _decode(self, states: Any, hint: list[int], most: int, on_sentence: Callable[[str], None]) -> str | None:
        """None if it has not ended within `most` tokens."""
        import torch

        model, ids, cache = self._parts.model, hint + self._parts.opening, None
        rules, tokens, sureness, silence = model.generation_config, list[int](), 0.0, 0.0
        while len(tokens) < most:
            asked = torch.tensor([ids], device=model.device)
            out = model.get_decoder()(asked, encoder_hidden_states=states, cache=cache, use_cache=True)
            if not tokens:
                silence = float(model.proj_out(out[0][0, len(hint)]).float().softmax(-1)[self._parts.no_speech])
            # All past the end of text are control tokens and timestamps.
            logits = model.proj_out(out[0][0, -1])[: rules.eos_token_id + 1].float()
            logits[[token for token in rules.suppress_tokens or () if token < rules.eos_token_id]] = -math.inf
            odds, token = logits.log_softmax(-1).max(-1)
            sureness += float(odds)
            if token == rules.eos_token_id:
                is_noise = silence > _NO_SPEECH and sureness / (len(tokens) + 1) < _UNSURE
                return "" if is_noise else self._text(tokens)
            ids, cache = [int(token)], out[1]
            tokens += ids
            if (text := self._text(tokens)).endswith(_SENTENCE_END):
                on_sentence(text)
        return None

    def _text(self, tokens: list[int]) -> str:
        text = " ".join(_SOUND_EFFECT.sub(" ", self._parts.tokenizer.decode(tokens)).split())
        return text if any(letter.isalnum() for letter in text) else ""

    @cached_property
    def _parts(self) -> _Parts:
        with loading(self.settings) as folder:
            from transformers import WhisperForConditionalGeneration, WhisperProcessor

            placement, processor = place(self.settings), WhisperProcessor.from_pretrained(folder)
            model = WhisperForConditionalGeneration.from_pretrained(folder, dtype=placement.loading_dtype)
            placement.finish(model.to(placement.device), self.settings)
            rules, known = model.generation_config, processor.tokenizer.get_vocab()
            opening = [rules.decoder_start_token_id, *self._task(rules), rules.no_timestamps_token_id]
            no_speech = known.get("<|nospeech|>") or known["<|nocaptions|>"]
            return _Parts(model, processor.feature_extractor, processor.tokenizer, opening, no_speech)

    def _task(self, rules: Any) -> list[int]:
        languages = rules.lang_to_id if rules.is_multilingual else ["<|en|>"]
        if (language := f"<|{self._language}|>") not in languages:
            raise InputError(
                f'{self.settings.name} does not know the language "{self._language}". '
                "Set voice.language to a code such as de, and voice.recogniser.name to openai/whisper-base."
            )
        return [rules.lang_to_id[language], rules.task_to_id["transcribe"]] if rules.is_multilingual else []


def _repeats(text: str) -> bool:
    """It ends as it began, for three words or more."""
    words = re.findall(r"\w+", text.casefold())
    return any(words[at:] == words[:-at] for at in range(1, len(words) - 2))
