"""Speech models with a few random weights, and recordings for them."""

import json
from fractions import Fraction

import av
import numpy as np
import torch
import transformers
from spoken import LETTERS

TOKENS = ["<pad>", *LETTERS[1:]]
SMALL = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 1}
ON_SAMPLES = SMALL | {
    "conv_dim": (8, 8),
    "conv_kernel": (80, 5),
    "conv_stride": (80, 4),
    "num_conv_pos_embeddings": 3,
    "num_conv_pos_embedding_groups": 1,
}
LOCAL = ON_SAMPLES | {"num_hidden_layers": 0, "feat_extract_norm": "layer", "conv_bias": True}
"""Without attention and norms over time, a frame depends only on the samples near it."""


def save_model(folder, kind, extractor=None, **settings):
    """Return the model and its feature extractor."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(TOKENS), pad_token_id=0, **settings
    )
    model = transformers.AutoModelForCTC.from_config(config).eval()
    extractor = extractor or transformers.Wav2Vec2FeatureExtractor(do_normalize=False)
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({it: n for n, it in enumerate(TOKENS)}))
    return model, extractor


def in_one_piece(model, extractor, samples):
    with torch.inference_mode():
        inputs = extractor(samples, sampling_rate=16000, return_tensors="pt")
        return model(**inputs).logits[0].numpy()


def noise(seconds, rate=16000):
    return np.random.default_rng(0).uniform(-0.5, 0.5, round(seconds * rate)).astype(np.float32)


def chirp(seconds, rate):
    """A rising tone that every codec keeps. It matches itself at no other time."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * (200 * time + 90 * time**2))).astype(np.float32)


def save_sound(path, codec, rate, parts, layout="mono", video=False, **options):
    """`parts` has the time at which each run of samples starts. All channels are alike."""
    with av.open(str(path), "w") as file:
        if video:
            picture = file.add_stream("mpeg4", 10, width=16, height=16)
        sound = file.add_stream(codec, rate, options, layout=layout)
        if video:
            for number in range(5):
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
                frame.pts = number
                file.mux(picture.encode(frame))
            file.mux(picture.encode(None))
        for time, samples in parts:
            packed = np.repeat(samples, av.AudioLayout(layout).nb_channels)[None]
            frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            frame.pts = round(time * rate)
            file.mux(sound.encode(frame))
        file.mux(sound.encode(None))
    return path
