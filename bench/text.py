"""Decoding real speech with a 3-gram, beside pyctcdecode and flashlight-text, and with hotwords."""

import random
from collections.abc import Callable, Mapping
from functools import partial

from decoders import WIDTH, Decode, with_ctckit, with_flashlight, with_pyctcdecode, words_in
from measure import fastest, figure, one_core, print_header, print_machine, print_row
from speech import Utterance, utterances
from words import errors_of

MODEL = "austen"
HOTWORDS = 10_000


def microseconds(
    decoders: Mapping[str, Decode], speech: list[Utterance], rounds: int
) -> dict[str, float]:
    """Return each one's time for a frame."""

    def decode_all(decode: Decode) -> Callable[[], object]:
        return lambda: [decode(utterance.scores) for utterance in speech]

    seconds = fastest({name: decode_all(decode) for name, decode in decoders.items()}, rounds)
    frames = sum(len(utterance.scores) for utterance in speech)
    return {name: 1e6 * time / frames for name, time in seconds.items()}


def beside_peers(inputs: Mapping[str, list[Utterance]]) -> None:
    decoders = {
        "ctckit": with_ctckit(MODEL),
        "pyctcdecode": with_pyctcdecode(MODEL),
        "flashlight": with_flashlight(MODEL),
    }
    print_header(
        f"Decoding with a 3-gram at width {WIDTH}, default weights, word times, one thread: "
        "microseconds a frame (word errors)",
        *("speech", *decoders, "pyctcdecode / ctckit", "flashlight / ctckit"),
    )
    for name, speech in inputs.items():
        errors = {decoder: errors_of(decode, speech) for decoder, decode in decoders.items()}
        time = microseconds(decoders, speech, 3)
        print_row(
            *(name, *(f"{figure(time[decoder])} ({errors[decoder]})" for decoder in decoders)),
            *(figure(time[peer] / time["ctckit"]) for peer in ("pyctcdecode", "flashlight")),
        )


def with_hotwords(inputs: Mapping[str, list[Utterance]]) -> None:
    sample = partial(random.Random(0).sample, k=HOTWORDS)
    words = words_in("librispeech")
    lists = {
        "words": sample(words),
        "two-word phrases": [" ".join(p) for p in zip(sample(words), sample(words), strict=True)],
    }
    decoders = {name: with_ctckit(MODEL, hotwords=phrases) for name, phrases in lists.items()}
    print_header(
        f"The same with {HOTWORDS:,} hotwords from LibriSpeech's vocabulary: microseconds a frame",
        *("speech", "none", *lists, *(f"{name} / none" for name in lists)),
    )
    for name, speech in inputs.items():
        time = microseconds({"none": with_ctckit(MODEL)} | decoders, speech, 30)
        ratios = (time[kind] / time["none"] for kind in lists)
        print_row(name, *map(figure, time.values()), *map(figure, ratios))


def main() -> None:
    print_machine()
    inputs = {"clean": utterances([0])[::2], "noisy": utterances([1])[::2]}
    with one_core():
        beside_peers(inputs)
        with_hotwords(inputs)


if __name__ == "__main__":
    main()
