"""transformers decodes through `ctckit.compat.pyctcdecode`, with neither pyctcdecode nor kenlm."""

import json
import sys

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from ctckit.compat import pyctcdecode as compat
from inputs import KENLM
from spoken import peaks

MODEL = KENLM / "model.arpa"
TOKENS = ["<pad>", "<s>", "</s>", "<unk>", "|", *"abé"]
RATE, STRIDE = 16_000, 320

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")  # `batch_decode` makes a pool.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A processor, and a tiny model with random weights, as transformers saves them."""
    folder = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as patch:
        for name in "", ".alphabet", ".constants", ".decoder", ".language_model":
            patch.setitem(sys.modules, f"pyctcdecode{name}", None)
        patch.setitem(sys.modules, "kenlm", None)
        assert not transformers.utils.is_pyctcdecode_available()
        compat.install()
        from pyctcdecode import build_ctcdecoder

        (folder / "vocab.json").write_text(json.dumps({it: i for i, it in enumerate(TOKENS)}))
        transformers.Wav2Vec2ProcessorWithLM(
            transformers.Wav2Vec2FeatureExtractor(),
            transformers.Wav2Vec2CTCTokenizer(str(folder / "vocab.json")),
            build_ctcdecoder(TOKENS, str(MODEL), alpha=0.25, unk_score_offset=-1.0),
        ).save_pretrained(folder)
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_conv_pos_embeddings": 4}
        layers = {"num_hidden_layers": 1, "num_attention_heads": 1, "conv_dim": [8] * 7}
        config = transformers.Wav2Vec2Config(vocab_size=len(TOKENS), **sizes, **layers)
        model = transformers.Wav2Vec2ForCTC(config)
        torch.nn.init.normal_(model.lm_head.weight)
        model.save_pretrained(folder)
        yield folder


def unclear(path, frame):
    """Peaks, but on one frame `é` is a little less likely than what the path has."""
    logits = peaks(path, TOKENS)
    logits[frame, TOKENS.index("é")] = 11.5
    return logits


def test_a_loaded_processor_gives_offsets_and_other_texts_and_takes_new_weights(folder):
    processor = transformers.AutoProcessor.from_pretrained(folder)
    logits = unclear("_bb_|ab_ba|", 2)
    assert (processor.language_model.alpha, processor.language_model.beta) == (0.25, 1.5)
    found = processor.decode(logits, output_word_offsets=True, n_best=2)
    assert found.text == ["bé abba", "b abba"]
    assert found.word_offsets[0] == [
        {"word": "bé", "start_offset": 1, "end_offset": 3},
        {"word": "abba", "start_offset": 5, "end_offset": 10},
    ]
    assert found.logit_score == pytest.approx(np.log(1 / (1 + np.exp([0.5, -0.5]))), abs=0.01)
    changed = processor.decode(logits, alpha=0.0, beta=2.0)
    assert (changed.text, changed.lm_score) == ("b abba", pytest.approx(changed.logit_score + 4))
    assert processor.decode(logits).text == "b abba"
    assert processor.decode(logits, hotwords=["bé", "COVID-19"]).text == "bé abba"
    loaded = transformers.Wav2Vec2ProcessorWithLM.from_pretrained(folder, alpha=0.0, beta=2.0)
    assert loaded.decode(logits) == changed


def test_a_padded_batch_decodes_as_its_items_do(folder):
    processor = transformers.Wav2Vec2ProcessorWithLM.from_pretrained(folder)
    items = [unclear("_bb_|ab_ba|", 2), unclear("a|ba", 3)]
    batch = np.full((2, 11, len(TOKENS)), -100, np.float32)
    batch[0], batch[1, :4] = items
    arguments = {"output_word_offsets": True, "n_best": 2, "alpha": 0.4, "lm_score_boundary": False}
    found = processor.batch_decode(batch, num_processes=1, **arguments)
    for number, item in enumerate(items):
        wanted = processor.decode(item, **arguments)
        assert len(wanted.text) == 2
        assert {name: values[number] for name, values in found.items()} == dict(wanted)


def test_a_name_is_fetched_with_what_snapshot_download_takes(folder, monkeypatch):
    def download(name, *, cache_dir, allow_patterns, revision):
        assert (name, cache_dir, revision) == ("some/model", None, "v2")
        assert sorted(allow_patterns) == ["alphabet.json", "language_model/*"]
        return str(folder)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    decoder = compat.BeamSearchDecoderCTC.load_from_hf_hub("some/model", revision="v2", alpha=1.0)
    assert decoder.decode(unclear("_bb_|ab_ba|", 2)) == "bé abba"


def test_the_pipeline_finds_the_decoder_and_times_the_words_of_a_long_recording(folder):
    # The pipeline looks for a decoder only in folders of this older form.
    settings = json.loads((folder / "processor_config.json").read_text())
    settings = settings.pop("feature_extractor") | settings
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    (folder / "processor_config.json").unlink()
    pipeline = transformers.pipeline("automatic-speech-recognition", str(folder), device="cpu")
    assert isinstance(pipeline.decoder, compat.BeamSearchDecoderCTC)
    seen, decode_beams = [], pipeline.decoder.decode_beams
    pipeline.decoder.decode_beams = lambda logits: seen.append(logits) or decode_beams(logits)
    audio = np.random.default_rng(0).standard_normal(20 * RATE).astype(np.float32)
    found = pipeline(audio, chunk_length_s=4, stride_length_s=0.5, return_timestamps="word")
    (logits,) = seen
    text, _, words, *_ = decode_beams(logits)[0]
    assert len(logits) == pytest.approx(len(audio) / STRIDE, abs=10)
    assert found["text"] == text
    assert found["chunks"] == [
        {"text": word, "timestamp": (start * STRIDE / RATE, end * STRIDE / RATE)}
        for word, (start, end) in words
    ]
    assert found["chunks"][0]["timestamp"][0] < 2 < 18 < found["chunks"][-1]["timestamp"][1]
