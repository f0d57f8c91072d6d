"""What is known about the harnesses' video tasks, from their source."""

import re
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Task:
    """What is known of a task, and its name in parts: `video_mmmu_perception_no_visual` has all three."""

    pattern: str  # matches the start of a task's name; the group `task` is a subtask
    options: int | None = None  # where every question has the same number
    video: str = ""  # the key of the video's id, where it is not a usual one
    rule: Literal["equal", "contains", "initial", "index"] = "equal"  # how a reply is held to its answer
    guesses: bool = False  # its scorer puts a random letter in place of a reply that it cannot parse
    scale: int | None = None  # its judge's greatest grade
    unscored: bool = False  # it logs no score for each question, although it may seem to
    benchmark: str = ""
    subtask: str = ""
    variant: str = ""  # the rest of the name


_TASKS = (
    # lmms-eval
    Task("videomme_v2"),
    Task("videomme|mlvu_dev|lvbench|egoplan", options=4),
    Task("longvideobench|minerva|video_holmes|perceptioncomp|paibench_u", guesses=True),
    Task("FALCONBench_mcq|site_bench_video", guesses=True),
    Task("egoschema(_subset)?|nextqa_mc_test", options=5, rule="index", guesses=True),
    Task("cinepile", options=5),
    Task("perceptiontest_val", options=3),
    Task("(mvbench|tvbench|cvrr|hd_epic|vitatecs|tempcompass|mvp_mini|vsisuper)_(?P<task>.+)"),
    Task("video_mmmu_(?P<task>adaptation|comprehension|perception)", guesses=True),
    Task("ovo_(?P<task>backward|realtime)", rule="contains"),
    Task("temporalbench_(?P<task>long_qa|short_qa)", rule="initial"),
    Task("scivideobench", video="id", guesses=True),
    Task("videochatgpt_(gen|temporal)|video_dc499", scale=5),
    Task("cgbench|worldsense|av_speakerbench|longvt|mmvu_val|vsibench|mmsi_video|revsi|lemonade"),
    Task("videomathqa_(mcq|mbin)|neptune_(full|mma|mmh)|videott_all|videott_single_mc"),
    Task(r"videott_\w+_oe|camerabench_vqa|worldqa|vinoground|ovo_forward|videochatgpt", unscored=True),
    # VLMEvalKit
    Task("Video-MME-v2"),
    Task("Video-MME", options=4),
    Task("MLVU_OpenEnded", scale=10),
    Task("MMBench_Video", scale=3),
    Task("QBench_Video_VQA", scale=2),
    Task("DREAM-1K|moviechat1k", scale=1),
    Task("Video_MMLU|VDC|MEGABench|VCRBench|OMTGBench|CG-AV-Counting", unscored=True),
    Task("MLVU(_MCQ)?", options=4),
    Task("TempCompass(_(?P<task>MCQ|Captioning|YorN))?"),
    Task("(CGBench_(MCQ_Grounding|OpenEnded))(_Mini)?|MVBench(_MP4)?|MVTamperBench(Start|End)?"),
    Task("LongVideoBench|WorldSense|QBench_Video(_MCQ)?|Video_TT|Video_Holmes|VideoMMMU|EgoExoBench"),
    Task("V2PBench|AV-SpeakerBench|VSI-Bench(-Debiased)?|VsiSuper(Count|Recall)"),
    Task("SiteBenchVideo|MMSIVideoBench|STI-Bench|DSRBench"),
)
KNOWN = "|".join(f"(?:{at.pattern.replace('?P<task>', '')})" for at in _TASKS)


def look_up(name: str, group: str = "") -> Task:
    """`group` is the harness's own name for a set of subtasks, which serves for unknown ones."""
    for known in (*_TASKS, Task(f"{re.escape(group)}_(?P<task>.+)")):
        if match := re.match(f"(?:{known.pattern})(?=_|$)", name):
            subtask = match.groupdict().get("task") or ""
            benchmark = name[: match.start("task") - 1] if subtask else match[0]
            return replace(known, benchmark=benchmark, subtask=subtask, variant=name[match.end() + 1 :])
    return Task("", benchmark=name)
