"""A file's sound comes at the right times, whatever its format."""

import os
import select
import socket

import numpy as np
import pytest
from ctckit.audio._media import Recording
from ctckit.audio._sound import resampled
from tiny_models import chirp, noise, save_sound

FORMATS = [
    ("a.wav", "pcm_s16le", 16000, "mono"),
    ("a.wav", "pcm_u8", 8000, "stereo"),
    ("a.wav", "pcm_s24le", 96000, "7.1"),
    ("a.wav", "adpcm_ms", 16000, "mono"),
    ("a.flac", "flac", 22050, "5.1"),
    ("a.mp3", "libmp3lame", 44100, "stereo"),
    ("a.ogg", "libopus", 48000, "stereo"),
    ("a.webm", "libopus", 48000, "mono"),
    ("a.mp4", "aac", 44100, "stereo"),
    ("a.mkv", "flac", 32000, "stereo"),
]


def read(path, start=0.0, end=np.inf):
    with Recording(str(path)) as recording:
        samples = np.concatenate(list(resampled(recording.blocks(start, end), 16000)))
    return samples, recording.damage


def lag(found, expected):
    """By how many samples `found` is late."""
    size = 2 * max(len(found), len(expected))
    spectrum = np.fft.rfft(found, size) * np.fft.rfft(expected, size).conj()
    return (int(np.fft.irfft(spectrum).argmax()) + size // 2) % size - size // 2


@pytest.mark.parametrize(("name", "codec", "rate", "layout"), FORMATS)
def test_the_whole_and_a_part_keep_their_times(tmp_path, name, codec, rate, layout):
    video = name in ("a.mp4", "a.mkv")
    path = save_sound(tmp_path / name, codec, rate, [(0, chirp(6, rate))], layout, video)
    expected = chirp(6, 16000)
    whole, damage = read(path)
    assert (lag(whole, expected), damage) == (0, "")
    assert len(whole) == pytest.approx(len(expected), abs=2048)  # Some fill their last frame.
    assert np.std(whole[: len(expected)] - expected) < 0.03
    for start in (0.5, 4.25):
        part, damage = read(path, start, start + 1)
        assert (len(part), damage) == (pytest.approx(16000, abs=1), "")
        assert abs(lag(part, expected[round(start * 16000) :][:16000])) <= 16  # Matroska has ms.


def test_sound_that_starts_late_or_pauses_keeps_the_videos_clock(tmp_path):
    tone = chirp(1, 16000)
    parts = [(0.75, tone), (4, tone)]
    found, damage = read(save_sound(tmp_path / "a.mkv", "pcm_f32le", 16000, parts, video=True))
    expected = np.concatenate([np.zeros(12000), tone, np.zeros(36000), tone])
    assert (np.array_equal(found, expected), damage) == (True, "")
    assert np.array_equal(read(tmp_path / "a.mkv", 3.5)[0], expected[56000:])


def test_joined_files_may_change_their_rate_and_channels(tmp_path):
    first = save_sound(tmp_path / "a.ts", "mp2", 48000, [(0, chirp(2, 48000))], "stereo")
    second = save_sound(tmp_path / "b.ts", "mp2", 32000, [(0, chirp(2, 32000))])
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert len(read(tmp_path / "both.ts")[0]) / 16000 == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.webm", "libopus")],
)
def test_a_file_that_is_cut_short_says_so(tmp_path, name, codec):
    path = save_sound(tmp_path / name, codec, 16000, [(0, noise(4))])
    os.truncate(path, path.stat().st_size // 2)
    assert "is cut short" in read(path)[1]


def test_a_wav_file_from_a_pipe_is_whole(tmp_path):
    path = save_sound(tmp_path / "a.wav", "pcm_s16le", 16000, [(0, noise(1))])
    content = bytearray(path.read_bytes())
    for at in (4, content.index(b"data") + 4):
        content[at : at + 4] = b"\xff" * 4
    path.write_bytes(content)
    found, damage = read(path)
    assert (len(found), damage) == (16000, "")


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.m4a", "aac")])
def test_what_follows_a_damaged_part_keeps_its_time(tmp_path, name, codec):
    path = save_sound(tmp_path / name, codec, 16000, [(0, noise(6))])
    whole, content = read(path)[0], bytearray(path.read_bytes())
    middle, size = len(content) // 2, len(content) // 8
    content[middle : middle + size] = bytes(size)
    path.write_bytes(content)
    found, damage = read(path)
    assert "is damaged at" in damage
    assert (len(found), lag(found[80000:], whole[80000:])) == (len(whole), 0)


def test_what_is_no_recording_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("no sound here\n" * 99)
    (tmp_path / "a.srt").write_text("1\n00:00:00,020 --> 00:00:00,200\nHi\n\n")
    os.mkfifo("pipe")
    path = save_sound(tmp_path / "a.wav", "pcm_s16le", 16000, [(0, noise(1))])
    (tmp_path / "header.wav").write_bytes(path.read_bytes().partition(b"data")[0] + b"data\0\0\0\0")
    for name, cause in {
        "empty.wav": "is empty",
        "text.mp3": "not a recording that FFmpeg can read",
        "a.srt": "no sound track",
        "header.wav": "holds no sound",
        "pipe": "not a file",
        ".": "not a file",
    }.items():
        with pytest.raises(ValueError, match=cause):
            read(name)
    with pytest.raises(ValueError, match="ends at 1 s, before the offset"):
        read(path, 5)


def test_a_path_is_never_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save_sound(tmp_path / "a.ts", "mp2", 16000, [(0, noise(1))])
    for name in ("concat:a.ts|a.ts", "file:a.ts", "cache:a.ts"):
        with pytest.raises(FileNotFoundError):
            read(name)
    for name in ("pipe:0", "-", "12:30 é?#%d.ts", "\udcff.ts"):
        os.link(path, name)
        assert np.array_equal(read(name)[0], read(path)[0])

    def playlist(*entries):
        listed = "".join(f"#EXTINF:1,\n{entry}\n" for entry in entries)
        text = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{listed}#EXT-X-ENDLIST\n"
        (tmp_path / "list.m3u8").write_text(text)
        return "list.m3u8"

    assert np.array_equal(read(playlist("a.ts"))[0], read(path)[0])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "list.ffconcat").write_text(f"ffconcat version 1.0\nfile {url}\n")
        for name in (url, playlist(url), "list.ffconcat"):
            with pytest.raises(ValueError, match=r"is a URL|not a recording"):
                read(name)
        assert "cut short" in read(playlist("a.ts", url))[1]
        assert select.select([server], [], [], 0)[0] == []
