"""Public data, fetched from pinned commits of its makers' repositories or read from a folder."""

import hashlib
import json
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase

import pandas as pd

from bayeslaw.core.notes import Note
from bayeslaw.errors import InputError
from bayeslaw.reading import sources
from bayeslaw.reading.annotations import read_annotations
from bayeslaw.reading.read import read
from bayeslaw.reading.results import Results

HOST = "https://raw.githubusercontent.com"
FOLDER_VARIABLE = "BAYESLAW_DATA"  # lets a notebook that names no folder run without a network


@dataclass(frozen=True)
class Upstream:
    """Files of one repository at one commit, with their SHA-256."""

    what: str
    repository: str
    commit: str
    folder: str
    licence: str
    hashes: dict[str, str]

    @property
    def credit(self) -> str:
        return (
            f"{self.what}, from github.com/{self.repository} at {self.commit[:7]}. Licence: {self.licence}."
        )


MLVU_PREDICTIONS = Upstream(
    'Predictions of "Stable Curves, Unstable Items"',
    "sunwenzhang1996/video-mme-scalegrid",
    "f3e595dbd0258ecc32fedd7c72009b58c5c1d68f",
    "labels/aggregated",
    "CC BY 4.0",
    {
        "InternVL3.5-8B_MLVU_predictions_wide.csv": (
            "a60396ac5b3616b2a2d9dd1e2c306282dfcf15bddd3f28d171432cb4f10c6882"
        ),
        "LLaVA-NeXT-Video-7B_MLVU_predictions_wide.csv": (
            "a5aa5072213b31e370b046c1b0f83e7b9ec796c3af35c08c3879b6c57db7ab07"
        ),
        "Qwen2.5-VL-7B_MLVU_predictions_wide.csv": (
            "c5c9b7b5a4b403f06b60b1fc2e536e6cd13101fba074450ae42b87d602defa67"
        ),
        "Qwen3-VL-8B_MLVU_predictions_wide.csv": (
            "31fa49631f1b5cc1ca2c3b33a43676ddb3ae891655398d67ee476b081a24a401"
        ),
    },
)
MLVU_QUESTIONS = Upstream(
    "MLVU's questions, answers and video lengths",
    "JUNJIE99/MLVU",
    "fd060c10a43ea48a35100a22688a927b8e531199",
    "data",
    "CC BY-NC-SA 4.0 (not for commercial use)",
    {
        "1_plotQA.json": "453cdabe10409fe5ed4c0d98dcde2be53e13ae3dacb19fd3173c8b27c4bf388b",
        "2_needle.json": "e31deed2c719f035054f5229f7ea77075eb4b69bf83680e8baf3b272a9eabb1d",
        "3_ego.json": "4566a3e9e19c8cee8183f0368e9a8d0f484098bd2f1eb949c832535764eb9701",
        "4_count.json": "4b063074ab8e676e4756e4aaa369c18e38ed49563ec4e0cd0a381c4260dacb8a",
        "5_order.json": "c332f83c45a1a28cec156658f8cb6a948fcb181ed0ee5e044a9be3fb95dc6bdb",
        "6_anomaly_reco.json": "caccb62cd52775cdcf3989ce15aa2bbb4269c2df2863eb7d0f48e83620a705e8",
        "7_topic_reasoning.json": "54a5287703fddc2bc2b6cfdc92918e099d50257c575a12d194423128deefc99d",
    },
)
RIVER = Upstream(
    "RIVER's questions and times",
    "OpenGVLab/RIVER",
    "e6225abcec454cfd15d0956ef60d0467ecbc959d",
    "annotations",
    "none stated, so ask its authors before passing it on",
    {
        "Retro-Memory.json": "34079d42b2ea51fb47b2c5b88cab5ba6ec724983d5f6b28eb3dcf735509170b1",
    },
)


def mlvu(
    folder: str | Path | None = None,
    *,
    cache: str | Path | None = None,
    host: str = HOST,
    quiet: bool = False,
) -> Results:
    """Four models' answers to 2,170 MLVU questions on 1,122 videos, at 8 to 128 frames.

    Args:
        folder: Your own copy of the upstream files, which may lie anywhere under it. The default is the
            folder that the environment variable `BAYESLAW_DATA` names. With neither, they are
            downloaded once.
        cache: Where downloads are kept. By default, the user's cache folder.
        host: A mirror to download from.
        quiet: Do not print the credit and licence to standard error.

    Returns:
        The answers, with each question's task and number of options, and each video's length.

    Example:
        >>> len(bl.datasets.mlvu(quiet=True).configs)  # doctest: +SKIP
        4
    """
    questions = _mlvu_questions(_fetch(MLVU_QUESTIONS, folder, cache, host, quiet))
    tables = []
    for path in _fetch(MLVU_PREDICTIONS, folder, cache, host, quiet):
        letters = pd.read_csv(path, dtype="str", index_col="sample_id").filter(regex=r"^\d+f_151k$")
        tables.append(questions.join(letters).assign(model=path.name.partition("_MLVU")[0]))
    findings = [Note("", "credit", 0, source.credit) for source in (MLVU_PREDICTIONS, MLVU_QUESTIONS)]
    return replace(read(tables), findings=tuple(findings))


def river(
    folder: str | Path | None = None,
    *,
    length: str = "video",
    cache: str | Path | None = None,
    host: str = HOST,
    quiet: bool = False,
) -> pd.DataFrame:
    """RIVER's design, without answers: 372 questions on 91 videos, each asked at four distances.

    Args:
        folder: Your own copy of `Retro-Memory.json`, as for `mlvu`.
        length: `"video"`, or `"seen"` to take the time of the question as the video's length.
        cache: Where the download is kept. By default, the user's cache folder.
        host: A mirror to download from.
        quiet: Do not print the credit and licence to standard error.

    Returns:
        A row per item, with its `video`, `question`, `tier`, `distance`, `length` and `query_time`.

    Example:
        >>> len(bl.datasets.river(quiet=True))  # doctest: +SKIP
        1488
    """
    return read_annotations(_fetch(RIVER, folder, cache, host, quiet), length)


def _mlvu_questions(paths: list[Path]) -> pd.DataFrame:
    """The predictions name a question by its place among those whose answer is one of their options."""
    rows = []
    for path in paths:
        for item in json.loads(path.read_bytes()):
            options = [option for option in item["candidates"] if option]
            if item["answer"] in options:
                answer = ascii_uppercase[options.index(item["answer"])]
                rows.append(
                    (item["video"], item["duration"], path.stem.partition("_")[2], answer, len(options))
                )
    ids = pd.Index([f"mlvu-{place:06d}" for place in range(len(rows))], name="question")
    return pd.DataFrame(rows, ids, ["video", "length", "task", "answer", "options"])


def _fetch(
    source: Upstream, folder: str | Path | None, cache: str | Path | None, host: str, quiet: bool
) -> list[Path]:
    if not quiet:
        print(source.credit, file=sys.stderr)
    folder = folder or os.environ.get(FOLDER_VARIABLE)
    if not folder:
        return [_download(source, name, cache, host) for name in source.hashes]
    files = sources.files(Path(folder).expanduser())
    return [_find(source, name, files, folder) for name in source.hashes]


def _find(source: Upstream, name: str, files: list[Path], folder: str | Path) -> Path:
    named = [path for path in files if path.name == name]
    for path in named:
        with sources.opening(path), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == source.hashes[name]:
                return path
    fault = f"{named[0]}: differs from" if named else f"{folder}: lacks"
    raise InputError(f"{fault} {source.folder}/{name} of {source.repository} at {source.commit[:7]}")


def _download(source: Upstream, name: str, cache: str | Path | None, host: str) -> Path:
    import pooch

    url = f"{host.rstrip('/')}/{source.repository}/{source.commit}/{source.folder}/{name}"
    place = Path(cache or pooch.os_cache("bayeslaw")) / source.commit
    try:
        return Path(pooch.retrieve(url, f"sha256:{source.hashes[name]}", name, place))
    except ValueError:
        raise InputError(f"{url}: the download does not have the expected hash, and was discarded") from None
    except OSError as error:  # includes the errors of `requests`
        raise InputError(
            f"{url}: cannot be downloaded ({type(error).__name__}); "
            f"with a copy of the files, pass folder= or set {FOLDER_VARIABLE}"
        ) from error
