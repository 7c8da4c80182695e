"""Make utterance.npy and utterance.json: wav2vec2's logits for a LibriVox clip.

It needs PyTorch, transformers, and Debian's pocketsphinx-testdata.
"""

import json
import re
import wave
from pathlib import Path

import numpy as np
import torch
import transformers

MODEL = "facebook/wav2vec2-base-960h"
CLIPS = Path("/usr/share/pocketsphinx/test/data/librivox")
CLIP = "sense_and_sensibility_01_austen_64kb-0890"


def main() -> None:
    with wave.open(str(CLIPS / f"{CLIP}.wav")) as clip:
        rate = clip.getframerate()
        samples = np.frombuffer(clip.readframes(clip.getnframes()), "<i2") / 32768
    processor = transformers.AutoProcessor.from_pretrained(MODEL)
    model = transformers.AutoModelForCTC.from_pretrained(MODEL).eval()
    with torch.inference_mode():
        logits = model(**processor(samples, sampling_rate=rate, return_tensors="pt")).logits[0]
    (text,) = re.findall(rf"<s> (.*) </s> \({CLIP}\)", (CLIPS / "transcription").read_text("ascii"))
    about = {
        "text": text.upper(),
        "tokens": processor.tokenizer.convert_ids_to_tokens(range(logits.shape[1])),
        "blank": processor.tokenizer.pad_token_id,
        "seconds": len(samples) / rate,
        "credit": (
            "Jane Austen's Sense and Sensibility, read for LibriVox (public domain). The clip "
            f"{CLIP} and its transcript are from CMU PocketSphinx's test data. The scores are the "
            f"output of {MODEL} (Apache-2.0; Baevski, Zhou, Mohamed and Auli, 2020)."
        ),
    }
    here = Path(__file__).parent
    np.save(here / "utterance.npy", logits.numpy())
    (here / "utterance.json").write_text(json.dumps(about) + "\n", "utf-8")


if __name__ == "__main__":
    main()
