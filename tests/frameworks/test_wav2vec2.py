"""A fine-tuning step of wav2vec2 on real recordings is the same with either loss."""

import json

import ctckit.torch
import pytest
import soundfile
import torch
from inputs import DATA, needs_data
from transformers import AutoProcessor, Wav2Vec2ForCTC, set_seed

MODEL = "facebook/wav2vec2-base-960h"
AUDIO = DATA / "audio"
RECORDINGS = ["1089-134686-0001", "1089-134691-0000", "sensibility-0880", "LJ001-0002"]

pytestmark = needs_data


def recordings():
    entries = map(json.loads, (AUDIO / "manifest.jsonl").read_text("utf-8").splitlines())
    chosen = [entry for entry in entries if any(name in entry["file"] for name in RECORDINGS)]
    assert len(chosen) == len(RECORDINGS)
    processor = AutoProcessor.from_pretrained(MODEL)
    options = {"padding": True, "return_tensors": "pt", "return_attention_mask": True}
    sounds = [soundfile.read(AUDIO / entry["file"])[0] for entry in chosen]
    batch = processor.feature_extractor(sounds, sampling_rate=16000, **options)
    text = processor.tokenizer([entry["text"].upper() for entry in chosen], **options)
    return {**batch, "labels": text.input_ids.masked_fill(text.attention_mask == 0, -100)}


def test_a_step_with_dropout_gives_the_same_loss_and_gradients(monkeypatch):
    # The checkpoint lacks the embedding that time masking would need.
    model = Wav2Vec2ForCTC.from_pretrained(MODEL, mask_time_prob=0.0).train()
    model.freeze_feature_encoder()
    batch, pytorchs = recordings(), torch.nn.functional.ctc_loss

    def step(loss_function):
        monkeypatch.setattr(torch.nn.functional, "ctc_loss", loss_function)  # As the docs do.
        set_seed(0)
        model.zero_grad()
        loss = model(**batch).loss
        loss.backward()
        grads = [p.grad.ravel() for p in model.parameters() if p.grad is not None]
        return loss.item(), torch.cat(grads).double()

    exact_loss, exact = step(lambda x, *rest, **options: pytorchs(x.double(), *rest, **options))
    errors = {}
    for name, function in (("PyTorch", pytorchs), ("ctckit", ctckit.torch.ctc_loss)):
        loss, grads = step(function)
        errors[name] = float((grads - exact).norm() / exact.norm())
        print(f"{name}: loss {loss:.6f}, {len(grads):,} gradients off by {errors[name]:.1e}")
        assert loss == pytest.approx(exact_loss, rel=1e-5)
    # The network's own rounding is 1e-5: multiplying the exact loss by 1 + 1e-7 gives as much.
    assert 0 < errors["ctckit"] < 1e-4
    assert errors["PyTorch"] < 1e-4
