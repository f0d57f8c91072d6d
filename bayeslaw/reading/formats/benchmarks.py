"""What is known about the harnesses' video tasks, from their source."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Benchmark:
    pattern: str  # matches the start of a task's name; the group `task` is a subtask
    options: int | None = None  # where every question has the same number
    video: str = ""  # the key of the video's id, where it is not a usual one
    rule: Literal["equal", "contains", "initial", "index"] = "equal"  # how a reply is held to its answer
    guesses: bool = False  # its scorer puts a random letter in place of a reply that it cannot parse
    scale: int | None = None  # its judge's greatest grade
    unscored: bool = False  # it logs no score for each question, although it may seem to


_BENCHMARKS = (
    # lmms-eval
    Benchmark("videomme_v2"),
    Benchmark("videomme|mlvu_dev|lvbench|egoplan", options=4),
    Benchmark("longvideobench|minerva|video_holmes|perceptioncomp|paibench_u", guesses=True),
    Benchmark("FALCONBench_mcq|site_bench_video", guesses=True),
    Benchmark("egoschema(_subset)?|nextqa_mc_test", options=5, rule="index", guesses=True),
    Benchmark("cinepile", options=5),
    Benchmark("perceptiontest_val", options=3),
    Benchmark("(mvbench|tvbench|cvrr|hd_epic|vitatecs|tempcompass|mvp_mini|vsisuper)_(?P<task>.+)"),
    Benchmark("video_mmmu_(?P<task>adaptation|comprehension|perception)", guesses=True),
    Benchmark("ovo_(?P<task>backward|realtime)", rule="contains"),
    Benchmark("temporalbench_(?P<task>long_qa|short_qa)", rule="initial"),
    Benchmark("scivideobench", video="id", guesses=True),
    Benchmark("videochatgpt_(gen|temporal)|video_dc499", scale=5),
    Benchmark("cgbench|worldsense|av_speakerbench|longvt|mmvu_val|vsibench|mmsi_video|revsi|lemonade"),
    Benchmark("videomathqa_(mcq|mbin)|neptune_(full|mma|mmh)|videott_all|videott_single_mc"),
    Benchmark(r"videott_\w+_oe|camerabench_vqa|worldqa|vinoground|ovo_forward|videochatgpt", unscored=True),
    # VLMEvalKit
    Benchmark("Video-MME-v2"),
    Benchmark("Video-MME", options=4),
    Benchmark("MLVU_OpenEnded", scale=10),
    Benchmark("MMBench_Video", scale=3),
    Benchmark("QBench_Video_VQA", scale=2),
    Benchmark("DREAM-1K|moviechat1k", scale=1),
    Benchmark("Video_MMLU|VDC|MEGABench|VCRBench|OMTGBench|CG-AV-Counting", unscored=True),
    Benchmark("MLVU(_MCQ)?", options=4),
    Benchmark("TempCompass(_(?P<task>MCQ|Captioning|YorN))?"),
    Benchmark("(CGBench_(MCQ_Grounding|OpenEnded))(_Mini)?|MVBench(_MP4)?|MVTamperBench(Start|End)?"),
    Benchmark("LongVideoBench|WorldSense|QBench_Video(_MCQ)?|Video_TT|Video_Holmes|VideoMMMU|EgoExoBench"),
    Benchmark("V2PBench|AV-SpeakerBench|VSI-Bench(-Debiased)?|VsiSuper(Count|Recall)"),
    Benchmark("SiteBenchVideo|MMSIVideoBench|STI-Bench|DSRBench"),
)
KNOWN = "|".join(f"(?:{at.pattern.replace('?P<task>', '')})" for at in _BENCHMARKS)


@dataclass(frozen=True)
class Task:
    """A task's name in its parts: `video_mmmu_perception_no_visual` has all three."""

    facts: Benchmark
    benchmark: str
    subtask: str = ""
    variant: str = ""  # the rest of the name


def look_up(name: str, group: str = "") -> Task:
    """`group` is the harness's own name for a set of subtasks, which serves for unknown ones."""
    for facts in (*_BENCHMARKS, Benchmark(f"{re.escape(group)}_(?P<task>.+)")):
        if match := re.match(f"(?:{facts.pattern})(?=_|$)", name):
            subtask = match.groupdict().get("task") or ""
            benchmark = name[: match.start("task") - 1] if subtask else match[0]
            return Task(facts, benchmark, subtask, name[match.end() + 1 :])
    return Task(Benchmark(""), name)
