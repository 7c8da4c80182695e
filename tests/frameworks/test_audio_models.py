"""`ctckit.audio.Model` and the commands that use it, against transformers itself."""

import json
import os
import runpy
import shutil
import sys
import tracemalloc
from pathlib import Path

import ctckit
import docstrings
import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from ctckit.__main__ import main
from ctckit.audio import Model
from spoken import EXAMPLES
from tiny_models import (
    LOCAL,
    ON_SAMPLES,
    SMALL,
    TOKENS,
    chirp,
    in_one_piece,
    noise,
    save_model,
    save_sound,
)

# Random weights seldom choose the blank.
pytestmark = pytest.mark.filterwarnings("ignore:.*blank:UserWarning")

BERT = SMALL | {"conv_depthwise_kernel_size": 3, "output_hidden_size": 8}
MODELS = {
    "wav2vec2": ("wav2vec2", None, ON_SAMPLES, 0.02),
    "adapter": ("wav2vec2", None, ON_SAMPLES | {"add_adapter": True}, 0.16),
    "odd stride": ("wav2vec2", None, ON_SAMPLES | {"conv_stride": (35, 5)}, 175 / 16000),
    "hubert": ("hubert", None, ON_SAMPLES, 0.02),
    "wavlm": ("wavlm", None, ON_SAMPLES, 0.02),
    "sew": ("sew", None, ON_SAMPLES, 0.02),
    "bert": ("wav2vec2-bert", "SeamlessM4T", BERT, 0.02),
    "bert adapter": ("wav2vec2-bert", "SeamlessM4T", BERT | {"add_adapter": True}, 0.04),
    "lasr": ("lasr_ctc", "Lasr", {"encoder_config": SMALL | {"conv_kernel_size": 3}}, 0.04),
}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    return folder, save_model(folder, "wav2vec2", **LOCAL)


@pytest.fixture(scope="module")
def model(local):
    return Model(local[0])


def test_each_name_has_a_docstring():
    assert list(docstrings.missing(ctckit.audio)) == []


@pytest.mark.parametrize("name", MODELS)
def test_each_architecture(tmp_path, name):
    kind, features, settings, frame_seconds = MODELS[name]
    extractor = features and getattr(transformers, f"{features}FeatureExtractor")()
    peer = save_model(tmp_path, kind, extractor, **settings)
    model = Model(tmp_path)
    assert (model.frame_seconds, list(model.vocabulary.tokens)) == (frame_seconds, TOKENS)
    np.testing.assert_allclose(model.scores(noise(1)), in_one_piece(*peer, noise(1)), atol=1e-5)
    assert model.scores(noise(25)).shape == in_one_piece(*peer, noise(25)).shape
    for samples in (0, 1, 700):
        assert model.scores(noise(1)[:samples]).shape[1] == len(TOKENS)


@pytest.mark.parametrize("samples", [383_999, 384_000, 384_001, 704_000, 704_001, 1_100_123])
def test_pieces_join_into_what_one_pass_gives(local, model, samples):
    given = noise(70)[:samples]
    np.testing.assert_allclose(model.scores(given), in_one_piece(*local[1], given), atol=1e-5)


def test_an_hour_does_not_drift_and_takes_no_more_memory(model, tmp_path):
    """Each minute has a click at 30.01 s, where frames are 220.5 of the file's samples."""
    minute = np.zeros(60 * 11025, np.float32)
    minute[round(30.01 * 11025)] = 0.9
    minutes = ((60 * n, minute) for n in range(60))
    path = save_sound(tmp_path / "a.flac", "flac", 11025, minutes, frame_size="16384")
    tracemalloc.start()
    scores = model.scores(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(scores), peak < 1.13 * scores.nbytes + 8e6) == (179_999, True)
    heard = np.flatnonzero(abs(scores - scores[9]).max(axis=1)[1:-1] > 1e-4) + 1
    assert heard.tolist() == [3000 * n + near for n in range(60) for near in (1499, 1500, 1501)]


def test_samples_in_each_form(model, tmp_path):
    whole = (noise(1) * 128).astype(np.int8)
    floats = whole / 128
    expected = model.scores(floats)
    for given in (
        whole,
        (whole.astype(int) + 128).astype(np.uint8),
        whole.astype(np.int16) << 8,
        floats.tolist(),
        np.stack([2 * floats, 0 * floats]),
        np.stack([2 * floats, 0 * floats], axis=1),
        torch.tensor(floats, requires_grad=True)[None],
        save_sound(tmp_path / "a.wav", "pcm_f32le", 16000, [(0, floats.astype("f"))]),
    ):
        assert np.array_equal(model.scores(given), expected)
    part = model.scores(floats, offset=0.25, duration=0.5)
    assert np.array_equal(part, model.scores(floats[4000:12000]))
    np.testing.assert_allclose(
        model.scores(chirp(1, 44100), 44100)[2:-2], model.scores(chirp(1, 16000))[2:-2], atol=1e-3
    )


def test_bad_arguments(model, local):
    for arguments, error, cause in (
        (([0.0, np.nan],), ValueError, "not a finite number"),
        (([1, 2],), TypeError, "int64"),
        ((np.zeros((99, 99)),), ValueError, "shape"),
        ((noise(1), 16), ValueError, "sample_rate is 16"),
        (("a.wav", 16000), ValueError, "a file has its own"),
        (("gone.wav",), FileNotFoundError, "gone.wav"),
    ):
        with pytest.raises(error, match=cause):
            model.scores(*arguments)
    with pytest.raises(ValueError, match="device is 'gpu'"):
        Model(local[0], device="gpu")


def test_a_language_chooses_its_adapter_and_vocabulary(tmp_path):
    settings = ON_SAMPLES | {"adapter_attn_dim": 4, "do_stable_layer_norm": True}
    peer, extractor = save_model(tmp_path, "wav2vec2", **settings)
    french = ["<pad>", "|", "é"]
    lists = {"eng": TOKENS, "fra": french, "deu": french}
    nested = {name: {it: n for n, it in enumerate(tokens)} for name, tokens in lists.items()}
    (tmp_path / "vocab.json").write_text(json.dumps(nested))
    (tmp_path / "tokenizer_config.json").write_text('{"target_lang": "eng"}')
    english = in_one_piece(peer, extractor, noise(1))
    peer.lm_head = torch.nn.Linear(8, 3)
    adapter = {name: it.data.normal_() for name, it in peer._get_adapters().items()}
    safetensors.torch.save_file(adapter, tmp_path / "adapter.fra.safetensors")
    model = Model(tmp_path, language="fra")
    assert list(model.vocabulary.tokens) == french
    expected = in_one_piece(peer, extractor, noise(1))
    np.testing.assert_allclose(model.scores(noise(1)), expected, atol=1e-5)
    np.testing.assert_allclose(Model(tmp_path).scores(noise(1)), english, atol=1e-5)
    with pytest.raises(OSError, match=r"adapter\.deu"):
        Model(tmp_path, language="deu")


def test_a_model_that_is_not_whole_is_refused(tmp_path):
    peer, _ = save_model(tmp_path, "wav2vec2", **LOCAL)
    peer.wav2vec2.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"lacks weights such as lm_head"):
        Model(tmp_path)
    os.truncate(tmp_path / "model.safetensors", 99)
    with pytest.raises(ValueError, match="cannot be loaded"):
        Model(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ValueError, match="no CTC model"):
        Model(tmp_path)


def test_a_models_own_code_is_never_run(tmp_path):
    save_model(tmp_path, "wav2vec2", **LOCAL)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config = json.loads((tmp_path / "config.json").read_text())
    config["auto_map"] = {"AutoConfig": "own.Config", "AutoModelForCTC": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert Model(tmp_path).frame_seconds == 0.02
    (tmp_path / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(ValueError, match="custom code"):
        Model(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def talk(tmp_path, monkeypatch):
    """A video, and a model whose frames are 0.04 s."""
    monkeypatch.chdir(tmp_path)
    save_model(tmp_path / "model", "wav2vec2", **LOCAL | {"conv_stride": (80, 8)})
    save_sound(tmp_path / "talk.mp4", "aac", 44100, [(0, chirp(3, 44100))], "stereo", video=True)
    Path("talk.txt").write_text("A cat.")
    return Model("model")


def written(found, format, name="talk"):
    return ctckit.format_transcript(found, format, frame_seconds=0.04, name=name)


def test_the_commands_and_the_example_take_a_video(talk, capsys, monkeypatch):
    scores = talk.scores("talk.mp4")
    np.save("talk.npy", scores)
    decoded = ctckit.Decoder(talk.vocabulary).decode(scores)
    aligned = ctckit.align_text(scores, "A cat.", talk.vocabulary)
    assert main(["decode", "talk.mp4", "talk.npy", "--model", "model", "--format", "json"]) == 0
    assert capsys.readouterr().out == written(decoded, "json") * 2
    assert main(["decode", "talk.mp4", "--model", "model", "--kind", "log_probs"]) == 1

    def example(*arguments):
        monkeypatch.setattr(sys, "argv", ["subtitles", "talk.mp4", *arguments, "--model", "model"])
        with pytest.raises(SystemExit, match="0"):
            runpy.run_path(str(EXAMPLES / "subtitles.py"), run_name="__main__")
        return Path(arguments[0]).read_text()

    assert example("a.srt") == written(decoded, "srt")
    assert example("a.VTT", "--text-file", "talk.txt") == written(aligned, "vtt")

    os.mkdir("model/language_model")
    arpa = "\\data\\\nngram 1=4\n\n\\1-grams:\n-7 <unk>\n-9 <s>\n-1 </s>\n-1 cat\n\n\\end\\\n"
    Path("model/language_model/cat.arpa").write_text(arpa)
    with_lm = written(ctckit.Decoder.from_pretrained("model").decode(scores), "srt")
    assert example("a.srt") == with_lm != written(decoded, "srt")
    shutil.move("model/language_model/cat.arpa", "cat.arpa")
    expected = ctckit.Decoder(talk.vocabulary, lm="cat.arpa").decode(scores)
    assert example("a.srt", "--lm", "cat.arpa") == written(expected, "srt")


def test_a_manifest_of_recordings(talk):
    Path("empty.wav").touch()
    os.truncate(save_sound("cut.flac", "flac", 16000, [(0, noise(3))]), 50_000)
    with pytest.warns(UserWarning, match="cut.flac is cut short"):
        talk.scores("cut.flac")
    bad = {"empty.wav": "is empty", "cut.flac": "cut short", "concat:talk.mp4": "No such file"}
    items = [{"audio_filepath": name, "text": "a"} for name in bad]
    items.append({"audio_filepath": "talk.mp4", "offset": 2.2, "duration": 0.5, "text": "a cat"})
    Path("m.jsonl").write_text("\n".join(map(json.dumps, items)))
    assert main(["align", "--manifest", "m.jsonl", "--model", "model", "-o", "out"]) == 1
    *failed, last = map(json.loads, Path("out").read_text().splitlines())
    for cause, line in zip(bad.values(), failed, strict=True):
        assert cause in line["error"]
    part = talk.scores("talk.mp4", offset=2.2, duration=0.5)
    found = ctckit.align_text(part, "a cat", talk.vocabulary)
    assert (len(part), last["result"]) == (12, json.loads(written(found, "json")))
