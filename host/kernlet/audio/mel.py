"""Log-mel and MFCC features, in float32."""

import math
from dataclasses import dataclass

import numpy as np

from kernlet.audio import mel_tables as tables
from kernlet.audio.features import FLOAT, Features, Nodes, floats
from kernlet.audio.settings import MelSettings
from kernlet.ir.graph import Tensor
from kernlet.ops.signal.fourier import RFFT
from kernlet.ops.signal.mel_bands import MEL_BANDS

_LEAST_POWER = 1e-10  # `amin` in librosa's power_to_db and torchaudio's AmplitudeToDB


@dataclass(kw_only=True)
class Mel(Features):
    settings: MelSettings

    @classmethod
    def of(cls, name: str, settings: MelSettings) -> "Mel":
        return cls(
            name=name,
            settings=settings,
            sample_rate=settings.sample_rate,
            window=len(tables.window_weights(settings)),
            stride=settings.stride,
            count=settings.count,
            layout=settings.layout or ("frames_first" if settings.library == "tf.signal" else None),
            padding=settings.padding or "none",
        )

    @property
    def _needs_loudest(self) -> bool:
        """Then no feature is known before all the frames are, so it is the bands' decibels that are kept."""
        return isinstance(self.settings.top_db, float) or self.settings.db_reference == "max"

    def check_model(self, frames: int, has_state: bool) -> None:
        if self._needs_loudest and has_state:
            reason = "`top_db` and `db_reference` need the loudest band of a whole clip"
            raise self.misfit(f"{reason}, and a model with state takes a clip in parts")

    def frame(self, nodes: Nodes, samples: Tensor, wanted: Tensor) -> Tensor:
        settings = self.settings
        window = floats(tables.window_weights(settings) * settings.pcm_scale)
        windowed = nodes("MUL", nodes("CAST", samples, like=FLOAT), window)
        spectrum = nodes(RFFT, windowed, fft_length=settings.transform_length)
        bands = nodes(MEL_BANDS, spectrum, floats(tables.mel_weights(settings)), takes_magnitudes=settings.power == 1)
        if settings.log == "natural":
            bands = nodes("LOG", nodes("ADD", bands, floats(settings.log_offset)))
        elif settings.log == "db":
            bands = nodes("MUL", nodes("LOG", nodes("MAXIMUM", bands, floats(_LEAST_POWER))), floats(10 / math.log(10)))
        return bands if self._needs_loudest else self._features(nodes, bands, wanted)

    def finish(self, nodes: Nodes, frames: Tensor, wanted: Tensor) -> Tensor:
        if not self._needs_loudest:
            return frames
        loudest = nodes("REDUCE_MAX", frames, [0])
        if isinstance(self.settings.top_db, float):
            frames = nodes("MAXIMUM", frames, nodes("SUB", loudest, floats(self.settings.top_db)))
        if self.settings.db_reference == "max":
            frames = nodes("SUB", frames, loudest)
        return self._features(nodes, frames, wanted)

    def _features(self, nodes: Nodes, bands: Tensor, wanted: Tensor) -> Tensor:
        settings = self.settings
        values = nodes.reshaped(bands, (bands.size // settings.bands, settings.bands))
        if settings.coefficients:
            values = nodes("FULLY_CONNECTED", values, floats(tables.dct_weights(settings)), None)
        if settings.mean != 0:
            values = nodes("SUB", values, floats(settings.mean))
        if settings.std != 1:
            values = nodes("MUL", values, floats(1 / np.array(settings.std)))
        return self.converted(nodes, values, wanted)
