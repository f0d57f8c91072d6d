"""What is known about the harnesses' video tasks, from their source."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Benchmark:
    pattern: str  # matches the start of a task's name; the group `task` is a subtask
    options: int | None = None  # where every question has the same number
    video: str = ""  # the key of the video's id, where it is not a usual one
    rule: Literal["equal", "contains", "initial"] = "equal"  # where no verdict is logged
    graded: bool = False  # it logs something that looks like a verdict, and is none


_BENCHMARKS = (
    # lmms-eval
    Benchmark("videomme_v2"),
    Benchmark("videomme", options=4),
    Benchmark("longvideobench"),
    Benchmark("mlvu_dev", options=4),
    Benchmark("lvbench", options=4),
    Benchmark("egoschema(_subset)?", options=5),
    Benchmark("egoplan", options=4),
    Benchmark("nextqa_mc_test", options=5),
    Benchmark("cinepile", options=5),
    Benchmark("perceptiontest_val", options=3),
    Benchmark("(mvbench|tvbench|cvrr|hd_epic|vitatecs|tempcompass|mvp_mini|vsisuper)_(?P<task>.+)"),
    Benchmark("video_mmmu_(?P<task>adaptation|comprehension|perception)"),
    Benchmark("ovo_(?P<task>backward|realtime)", rule="contains"),
    Benchmark("temporalbench_(?P<task>long_qa|short_qa)", rule="initial"),
    Benchmark("scivideobench", video="id"),
    Benchmark("cgbench|worldsense|av_speakerbench|longvt|mmvu_val|vsibench|mmsi_video|site_bench_video"),
    Benchmark("videomathqa_(mcq|mbin)|neptune_(full|mma|mmh)|videott_all|videott_single_mc"),
    Benchmark(r"videott_\w+_oe|camerabench_vqa|worldqa|vinoground|ovo_forward", graded=True),
    # VLMEvalKit
    Benchmark("Video-MME-v2"),
    Benchmark("Video-MME", options=4),
    Benchmark(
        "MLVU_OpenEnded|QBench_Video_VQA|MMBench_Video|Video_MMLU|VDC|DREAM-1K|moviechat1k|MEGABench|VCRBench"
        "|OMTGBench|CG-AV-Counting",
        graded=True,
    ),
    Benchmark("MLVU(_MCQ)?", options=4),
    Benchmark("TempCompass(_(?P<task>MCQ|Captioning|YorN))?"),
    Benchmark("(CGBench_(MCQ_Grounding|OpenEnded))(_Mini)?|MVBench(_MP4)?|MVTamperBench(Start|End)?"),
    Benchmark("LongVideoBench|WorldSense|QBench_Video(_MCQ)?|Video_TT|Video_Holmes|VideoMMMU|EgoExoBench"),
    Benchmark(
        "V2PBench|AV-SpeakerBench|VSI-Bench(-Debiased)?|SiteBenchVideo|MMSIVideoBench|STI-Bench|DSRBench"
    ),
)
KNOWN = "|".join(f"(?:{at.pattern.replace('?P<task>', '')})" for at in _BENCHMARKS)


@dataclass(frozen=True)
class Task:
    """A task's name in its parts: `video_mmmu_perception_no_visual` has all three."""

    facts: Benchmark
    benchmark: str
    subtask: str = ""
    variant: str = ""  # the same questions, put in another way


def look_up(name: str, group: str = "") -> Task:
    """`group` is the harness's own name for a set of subtasks, which serves for unknown ones."""
    for facts in (*_BENCHMARKS, Benchmark(f"{re.escape(group)}_(?P<task>.+)")):
        if found := re.match(f"(?:{facts.pattern})(?=_|$)", name):
            subtask = found.groupdict().get("task") or ""
            benchmark = name[: found.start("task") - 1] if subtask else found[0]
            return Task(facts, benchmark, subtask, name[found.end() + 1 :])
    return Task(Benchmark(""), name)
