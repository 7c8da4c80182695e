import os

import pytest
from ctckit._cli.manifest import count_entries, read_manifest

LINES = (
    '{"audio_filepath": "a é.wav", "offset": 1, "duration": 2.5, "text": "one\u2028two"}\n'
    '{"scores_filepath": "/b.npy", "audio_filepath": "b.wav", "duration": 0, "text": ""}\n'
)


def entries(folder, content):
    (folder / "m.jsonl").write_bytes(content if isinstance(content, bytes) else content.encode())
    found = list(read_manifest(str(folder / "m.jsonl")))
    assert count_entries(str(folder / "m.jsonl")) == len(found)
    return found


@pytest.mark.parametrize(
    "saved",
    [
        LINES,
        LINES.rstrip(),
        LINES.replace("2.5", '"2.5"').replace('"duration": 0', '"duration": NaN'),
        LINES.replace("\n", "\r"),
        "\ufeff" + LINES.replace("\n", " \r\n\r\n"),
        LINES.replace("\n", "\n\ufeff"),
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, saved):
    assert [(it.file(), it.span(), it.text()) for it in entries(tmp_path, saved)] == [
        ((str(tmp_path / "a é.wav"), False), (1, 2.5), "one\u2028two"),
        ((tmp_path.drive + "/b.npy", True), (0, None), ""),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"audio_filepath": "a.wav",', "not JSON: .* column 28"),
        (b'{"audio_filepath": "\xe9.wav"}', "not UTF-8"),
        (b'["a.wav"]', "not a JSON object"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        (b'{"path": "a.wav"}', "neither audio_filepath nor scores_filepath"),
        (b'{"audio_filepath": ["a.wav"]}', "must be a string"),
        (b'{"audio_filepath": "http://127.0.0.1/a.wav"}', "is a URL"),
        (b'{"audio_filepath": "a.wav", "offset": -1}', "offset is -1"),
        (b'{"audio_filepath": "a.wav", "duration": "0:03"}', 'duration is "0:03"'),
        (b'{"audio_filepath": "a.wav", "duration": true}', "duration is true"),
        (b'{"audio_filepath": "a.wav", "text": null}', "has no text"),
        (b'{"audio_filepath": "a.wav", "text": 12}', "text is 12"),
    ],
)
def test_a_bad_line_costs_only_itself(tmp_path, line, cause):
    bad, *good = entries(tmp_path, b"\n" + line + b"\n" + LINES.encode())
    assert [(it.number, it.text()) for it in good] == [(3, "one\u2028two"), (4, "")]
    with pytest.raises(ValueError, match=cause):
        _ = bad.file(), bad.span(), bad.text()


def test_what_is_no_manifest_is_refused_whole(tmp_path):
    with pytest.raises(ValueError, match=r"no manifest.*not UTF-8"):
        entries(tmp_path, LINES.encode("utf-16"))
    with pytest.raises(ValueError, match=r"no manifest.*not JSON"):
        entries(tmp_path, "a.wav\tone\nb.wav\ttwo\n")
    with pytest.warns(UserWarning, match="is empty"):
        assert entries(tmp_path, "\n") == []
    with pytest.raises(ValueError, match="not a file"):
        count_entries(os.devnull)
