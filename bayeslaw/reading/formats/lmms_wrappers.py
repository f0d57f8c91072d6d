"""What the arguments of lmms-eval's video wrappers mean, from their source at commit 75571cf."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from bayeslaw.reading.raw import Sampling
from bayeslaw.reading.values import number


@dataclass(frozen=True)
class Wrapper:
    """Each argument is written "name=default". Other names for it are joined by |, and "=1" is a constant."""

    count: str = ""  # frames spread evenly over the video
    rate: str = ""  # frames a second, which outranks the count
    cap: str = ""  # the most frames that a rate may give
    forced_by: str = ""  # an argument that, when set, makes the count outrank the rate


def _capped(cap: str, rate: str = "=1", forced_by: str = "") -> Wrapper:
    return Wrapper(cap, rate, cap, forced_by)


_TABLE = {
    "llava_onevision simple/llava_hf longva oryx": Wrapper("max_frames_num=32"),
    "llama4_scout llama_vision internvideo2_5": Wrapper("max_frames_num=32"),
    "aria ola": Wrapper("max_frames_num=64"),
    "auroracap idefics2 phi4_multimodal": Wrapper("max_frames_num=16"),
    "gpt4v claude batch_gpt4": Wrapper("max_frames_num=10"),
    "reka": Wrapper("max_frames_num=5"),
    "internvl2 internvl3 internvl3_5": Wrapper("num_frame=32"),
    "internvideo2": Wrapper("num_segments=8"),
    "videochat2": Wrapper("num_segments=16"),
    "llama_vid": Wrapper("num_frames=100"),
    "video_llava": Wrapper("num_frames=8"),
    "mplug_owl_video": Wrapper("num_frames=4"),
    "omnivinci": Wrapper("num_video_frames=128"),
    "videochat_flash llava_onevision1_5": Wrapper("max_num_frames=32"),
    "simple/vllm": Wrapper("max_frame_num=32"),
    # A count, unless a rate is given.
    "qwen2_5_vl thyme": Wrapper("max_num_frames=32", "fps=", "=768"),
    "internvl_hf": Wrapper("num_frames=32", "fps="),
    "longvila": Wrapper("max_frame_num=32", "fps="),
    "openai litellm": Wrapper("max_frames_num=10", "video_fps=", "=768"),
    "simple/openai": _capped("max_frames_num=10", "video_fps="),
    "vllm vllm_generate sglang": Wrapper("nframes=32", "fps=", "max_frame_num=768"),
    "async_openai": Wrapper("nframes=64", "fps=", "max_frames=768"),
    "qwen3_vl": _capped("max_num_frames=32", "fps="),
    # A rate, up to a cap.
    "qwen3_5": _capped("max_frames|max_num_frames=768", "fps=2"),
    "total_pixels/qwen3_vl": _capped("max_num_frames=32", "fps=2"),
    "llava_vid": _capped("max_frames_num=20", "video_fps=1", "force_sample"),
    "srt_api": _capped("max_frames_num=32", forced_by="force_sample"),
    "cambrians": _capped("video_max_frames=32", "video_fps=1", "video_force_sample"),
    "cambrians_vsc cambrians_vsr": _capped("video_max_frames=", "video_fps=1", "video_force_sample"),
    "llava_onevision2": Wrapper("fixed_num_frames=", "fps=1", "max_num_frames=32", "fixed_num_frames"),
    "qwen2_vl simple/qwen2_5_vl simple/llava_onevision1_5": _capped("max_num_frames=32", "=2"),
    "video_salmonn_2": _capped("max_num_frames=768", "fps=2"),
    "penguinvl": _capped("max_frames|max_num_frames=180", "fps=1"),
    "videollama3": _capped("max_num_frames=180"),
    "minicpm_o": _capped("max_num_frames=64"),
    "egogpt": _capped("max_frames_num=32"),
    "vita": _capped("max_frames=32"),
    "aero_realtime_vllm": _capped("video_max_frames=512"),
    # These accept a count, and leave the sampling to the model's own processor or service.
    "gemini gemini_api gemma3 huggingface async_hf async_hf_model": Wrapper(),
    "llava_hf qwen2_5_omni qwen3_omni baichuan_omni vila": Wrapper(),
}
WRAPPERS = {name: wrapper for names, wrapper in _TABLE.items() for name in names.split()}
# For an unknown wrapper, in order of preference.
_COUNTS = (
    "nframes|fixed_num_frames|num_frames|num_frame|num_segments|num_video_frames|max_frames_num|max_num_frames"
    "|max_frame_num|max_frames|video_max_frames"
)
_RATES = "fps|video_fps"


def sampling(name: str, arguments: Mapping[str, str], *, simple: bool) -> Sampling:
    """How a run chose its frames. `simple` is true if it is known not to have used a chat wrapper."""
    form = "total_pixels" if arguments.get("total_pixels", "None") != "None" else "simple" if simple else ""
    usual = re.sub(r"_compatible|_chat$|_streaming$", "", name)
    wrapper = WRAPPERS.get(f"{form}/{usual}") or WRAPPERS.get(usual)
    known = wrapper is not None
    if wrapper is None:
        timed = _value(f"{_RATES}=", arguments)[1]
        wrapper = _capped(f"{_COUNTS}=", f"{_RATES}=") if timed else Wrapper(f"{_COUNTS}=")
    rate_name, rate = _value(wrapper.rate, arguments)
    if arguments.get(wrapper.forced_by, "").lower() not in ("", "false", "none", "0"):
        rate_name, rate = "", None
    frames_name, frames = _value(wrapper.cap if rate else wrapper.count, arguments)
    used = [key for key in (frames_name, rate_name) if key in arguments]
    source, note = " and ".join(f"{key}={arguments[key]}" for key in used), ""
    if not known:
        note = f"the wrapper {name!r} is not one that bayeslaw knows, so the budget was taken from {source}"
    elif frames is not None and not used:
        note = f"records no frame count, so {name}'s default was taken: {frames_name}={frames:g}"
    return Sampling(frames, rate, tuple(used), note)


def _value(argument: str, arguments: Mapping[str, str]) -> tuple[str, float | None]:
    """An argument's name as the run spells it, and its value. None and -1 switch it off."""
    names, _, default = argument.partition("=")
    *_, usual = spellings = names.split("|")
    name = next((name for name in spellings if arguments.get(name, "None") not in ("", "None")), usual)
    value = number(arguments.get(name, default), "frames")
    return name, value if 0 <= value < math.inf else None
