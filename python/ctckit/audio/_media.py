"""The sound of a file that FFmpeg reads, at the times at which a player plays it."""

import os
import stat
from collections.abc import Iterator
from typing import Any, Self

import av
import numpy as np

from .._interop.arrays import Array

_JITTER = 0.1
"""Timestamps may be this many seconds off. Beyond it, sound is missing or comes twice."""
_JUMP = 10
"""A longer step, in a format whose clock may start anew, is a joint and no silence."""
_LEAD = 1.0
"""How long before an offset decoding starts, as packets depend on earlier ones."""
_STATED_LENGTH = {"flac", "hls", "matroska", "mov"}
"""Formats whose length is written in the file. That of others may be an estimate."""
_SHORTFALL = 0.25
_EXACT_SEEKS = {"flac", "matroska", "mov", "mp3", "ogg"}
"""And any file of plain samples. Elsewhere, as in a WAV of ADPCM, a seek may misstate its time."""


class Recording:
    """An open file. After `blocks`, `damage` is empty or says what was wrong with it."""

    def __init__(self, path: str) -> None:
        self._path, self.damage = path, ""
        if "://" in path and not os.path.exists(path):
            raise ValueError(f"{path} is a URL, and a recording must be a file")
        about = os.stat(path)
        if not stat.S_ISREG(about.st_mode):
            raise ValueError(f"{path} is not a file, as a recording must be")
        if not about.st_size:
            raise ValueError(f"{path} is empty")
        with open(path, "rb") as file:
            head = file.read(8)
        # FFmpeg passes over this in silence. A program that wrote to a pipe left a huge size.
        stated = int.from_bytes(head[4:], "little") if head.startswith(b"RIFF") else 0
        self._is_cut = about.st_size < stated < 0x7FFF0000
        self._open()

    def _open(self) -> None:
        try:
            self._container: Any = av.open(
                "file:" + os.path.abspath(self._path),
                container_options={"protocol_whitelist": "file"},  # For what a playlist names too.
                metadata_errors="ignore",
            )
        except av.FFmpegError as error:
            raise ValueError(self._unreadable(error.strerror)) from None
        self._stream = stream = self._container.streams.best("audio")
        if stream is None or stream.codec_context is None:
            self._container.close()
            raise ValueError(f"{self._path} has no sound track that FFmpeg can decode")
        if stream.codec_context.name == "flac":  # Other codecs' checksums are often wrong.
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        self._format: str = self._container.format.name.split(",")[0]
        self._origin: float = max(self._container.start_time or 0, 0) / av.time_base
        self.seconds: float = (self._container.duration or 0) / av.time_base

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def _unreadable(self, cause: object) -> str:
        return f"{self._path} is not a recording that FFmpeg can read: {cause}"

    def _frames(self) -> Iterator[Any]:
        """Yield the frames, and None in the place of what cannot be decoded."""
        try:
            for packet in self._container.demux(self._stream):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    yield None
        except av.FFmpegError as error:
            self.damage = f"{self._path} cannot be read to its end: {error.strerror}"

    def _mixed(self) -> Iterator[tuple[Array, int, float | None, bool]]:
        """Yield each frame's one channel, its rate, its time, and whether something was lost."""
        form, converter, lost = None, av.AudioResampler(), False
        for frame in self._frames():
            if frame is None:
                lost = True
                continue
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                converter = av.AudioResampler("flt")
                channels = frame.layout.nb_channels
                shares = np.full(channels, 1 / channels, np.float32)
            time = None if frame.pts is None else frame.time - self._origin
            for made in converter.resample(frame):
                samples = np.frombuffer(made.planes[0], np.float32, made.samples * channels)
                yield samples.reshape(-1, channels) @ shares, frame.sample_rate, time, lost
                time, lost = None, False

    def _seek(self, start: float) -> bool:
        """Go to shortly before a time, or stay at the beginning if the format cannot."""
        if self._format not in _EXACT_SEEKS and not self._stream.name.startswith("pcm_"):
            return False
        target = int((self._origin + start - _LEAD) / self._stream.time_base)
        try:
            self._container.seek(target, stream=self._stream)
            time = next((it[2] for it in self._mixed()), None)
            if time is not None and time < start - _LEAD / 2:
                self._container.seek(target, stream=self._stream)
                return True
        except av.FFmpegError:
            pass
        self._container.close()
        self.damage = ""
        self._open()
        return False

    def _placed(self, start: float) -> Iterator[tuple[Array, int, float]]:
        """Yield samples, their rate and their time. Silence stands in for what is missing."""
        has_sought = start > 2 * _LEAD and self._seek(start)
        has_joints = self._container.format.flags & av.format.Flags.ts_discont.value
        is_gapless = self._format == "flac"  # Its parser drops bad frames unseen.
        longest = _JUMP if has_joints else max(self.seconds, _JUMP)
        reached, shift, is_first = 0.0, 0.0, True
        for samples, rate, time, lost in self._mixed():
            gap = 0.0 if time is None else time + shift - reached
            lost = lost or (is_gapless and gap > 1 / rate)
            if lost and not is_first and reached + gap >= start and not self.damage:
                self.damage = f"{self._path} is damaged at {reached:.2f} s"
            if is_first and has_sought:
                reached = gap
            elif not -_LEAD < gap < (max(self.seconds, longest) if is_first else longest):
                shift -= gap
            elif gap < -_JITTER:
                continue
            elif gap > _JITTER or is_first or lost:
                for left in range(round(gap * rate), 0, -rate):
                    yield np.zeros(min(left, rate), np.float32), rate, reached
                    reached += min(left, rate) / rate
            yield samples, rate, reached
            reached, is_first = reached + len(samples) / rate, False

    def _stated_end(self) -> float:
        """Return where the file says that its sound ends, or 0 if it does not."""
        stream, name = self._stream, self._format
        # An MP3's header of frame counts is also what makes FFmpeg skip its first samples.
        if name not in _STATED_LENGTH and not (name == "mp3" and stream.start_time):
            return 0.0
        if stream.duration:
            end = ((stream.start_time or 0) + stream.duration) * stream.time_base
            return float(end) - self._origin
        return self.seconds - self._origin if len(self._container.streams) == 1 else 0.0

    def blocks(self, start: float, end: float) -> Iterator[tuple[Array, int]]:
        """Yield one channel and its rate, between two times, about a second at once."""
        waiting: list[Array] = []
        count, own, reached = 0, 0, 0.0
        for samples, rate, time in self._placed(start):
            if waiting and (count >= own or rate != own):
                yield np.concatenate(waiting), own
                waiting, count = [], 0
            reached = time + len(samples) / rate
            if reached > start:
                last = round(min((end - time) * rate, len(samples)))
                waiting.append(samples[max(round((start - time) * rate), 0) : max(last, 0)])
                count, own = count + len(waiting[-1]), rate
            if reached >= end and waiting:
                break
        else:
            if not reached:
                raise ValueError(self.damage or f"{self._path} holds no sound")
            if reached <= start:
                raise ValueError(f"{self._path} ends at {reached:g} s, before the offset")
            if self._is_cut or reached < self._stated_end() - _SHORTFALL:
                self.damage = f"{self._path} is cut short or lacks a part: it has {reached:.2f} s"
        if count:
            yield np.concatenate(waiting), own
