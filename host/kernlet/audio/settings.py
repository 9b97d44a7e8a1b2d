"""The settings of a front end, as its TOML file gives them."""

import tomllib
from typing import Annotated, Any, Literal

import msgspec
import msgspec.inspect
from msgspec import Meta

from kernlet import limits
from kernlet.errors import UsageError

PRESET_STRIDES = {"micro_speech": 320, "microwakeword": 160}

Rate = Annotated[int, Meta(ge=100, le=limits.SAMPLE_RATE)]
Length = Annotated[int, Meta(ge=1, le=limits.WINDOW_SAMPLES)]
Count = Annotated[int, Meta(ge=1, le=512)]
Real = Annotated[float, Meta(ge=-1e12, le=1e12)]
Positive = Annotated[float, Meta(ge=1e-30, le=1e12)]
Hertz = Annotated[float, Meta(ge=0, le=limits.SAMPLE_RATE)]
Layout = Literal["frames_first", "features_first"]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class PresetSettings(_Table, frozen=True, kw_only=True):
    preset: Literal["micro_speech", "microwakeword"]
    stride: Length | None = None


class PreprocessorSettings(_Table, frozen=True, kw_only=True):
    preprocessor: str
    sample_rate: Rate
    stride: Length
    pcm_scale: Positive | None = None
    layout: Layout | None = None


class MelSettings(_Table, frozen=True, kw_only=True):
    """A key may be left out only if the library has one settled default for it."""

    library: Literal["tf.signal", "librosa", "torchaudio"]
    sample_rate: Rate
    window: Annotated[int, Meta(ge=2, le=limits.WINDOW_SAMPLES)]
    stride: Length
    bands: Count
    low_hz: Hertz
    high_hz: Hertz
    log: Literal["natural", "db", "none"]
    fft_length: Annotated[int, Meta(ge=16, le=limits.WINDOW_SAMPLES, multiple_of=2)] | None = None
    padding: Literal["none", "zeros", "reflect"] | None = None
    window_function: Literal["hann", "hamming", "rectangular"] = "hann"
    power: Annotated[float, Meta(ge=1, le=2, multiple_of=1)] | None = None
    mel_scale: Literal["htk", "slaney"] | None = None
    mel_norm: Literal["slaney", "none"] | None = None
    log_offset: Annotated[float, Meta(ge=0, le=1e12)] | None = None
    top_db: Positive | Literal["none"] | None = None
    db_reference: Literal["one", "max"] | None = None
    coefficients: Count | None = None
    dct_norm: Literal["ortho", "none"] | None = None
    mean: Real | tuple[Real, ...] = 0.0
    std: Positive | tuple[Positive, ...] = 1.0
    pcm_scale: Positive = 1 / 32768
    layout: Layout | None = None

    def __post_init__(self) -> None:
        is_tensorflow = self.library == "tf.signal"
        if is_tensorflow:
            self._need("power", "tf.signal leaves that to its caller: 1 for tf.abs of the STFT, or 2 for its square")
            for key in ("padding", "mel_scale", "mel_norm", "dct_norm"):
                self._forbid(key, "tf.signal has no such choice")
        else:
            self._need("fft_length", "it is the library's n_fft")
            self._need("padding", 'give "none" for center=False, or else "zeros" or "reflect", as pad_mode was')
        if self.log == "natural":
            self._need("log_offset", "it is added before the logarithm, as in log(mel + 1e-6)")
        else:
            self._forbid("log_offset", '`log` is not "natural"')
        if self.log == "db":
            self._need("top_db", 'give 80, which the library\'s MFCCs use, or "none"')
        else:
            self._forbid("top_db", '`log` is not "db"')
            self._forbid("db_reference", '`log` is not "db"')
        if not self.coefficients:
            self._forbid("dct_norm", "there is no DCT without `coefficients`")
        self._check_sizes()

    @property
    def count(self) -> int:
        """Of the features in a frame."""
        return self.coefficients or self.bands

    @property
    def transform_length(self) -> int:
        return self.fft_length or max(1 << (self.window - 1).bit_length(), 2)

    def _check_sizes(self) -> None:
        if self.window > self.transform_length:
            raise ValueError(f"`window` is {self.window}, which is longer than `fft_length`")
        if self.high_hz > self.sample_rate / 2:
            raise ValueError(f"`high_hz` is {self.high_hz:g}, which is more than half of `sample_rate`")
        if self.low_hz + 1 > self.high_hz:
            raise ValueError(f"`low_hz` is {self.low_hz:g}, which is not below `high_hz`")
        if self.count > self.bands:
            raise ValueError(f"{self.bands} `bands` cannot give {self.count} `coefficients`")
        for key in ("mean", "std"):
            if isinstance(values := getattr(self, key), tuple) and len(values) != self.count:
                raise ValueError(f"`{key}` has {len(values)} values, and a frame has {self.count} features")

    def _need(self, key: str, advice: str) -> None:
        if getattr(self, key) is None:
            raise ValueError(f"`{key}` is missing: {advice}")

    def _forbid(self, key: str, reason: str) -> None:
        if getattr(self, key) is not None:
            raise ValueError(f"`{key}` would have no effect: {reason}")


Settings = PresetSettings | PreprocessorSettings | MelSettings

_KINDS: dict[str, type[Settings]] = {
    "library": MelSettings,
    "preset": PresetSettings,
    "preprocessor": PreprocessorSettings,
}


def read_settings(text: str, name: str) -> Settings:
    try:
        table: dict[str, Any] = tomllib.loads(text)
        if len(kinds := [kind for key, kind in _KINDS.items() if key in table]) != 1:
            raise ValueError("it must have just one of the keys `library`, `preset` and `preprocessor`, at its top")
        return msgspec.convert(table, kinds[0])
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{name} is not a valid front end: {_explained(error)}") from None


def _explained(error: Exception) -> str:
    text = str(error).replace("`$.", "`")
    for field in (field for kind in _KINDS.values() for field in msgspec.inspect.type_info(kind).fields):  # type: ignore[attr-defined]
        kinds = getattr(field.type, "types", (field.type,))
        choices = [f'"{value}"' for kind in kinds for value in getattr(kind, "values", ())]
        if choices and text.endswith(f"at `{field.name}`"):
            return f"{text}, which takes {', '.join(choices)}"
    return text
