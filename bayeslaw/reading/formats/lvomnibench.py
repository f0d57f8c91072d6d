"""LVOmniBench's `final_predictions.json`, which records neither the model nor the frame count."""

import hashlib
import re
import unicodedata
from pathlib import Path
from typing import Any

from bayeslaw.reading.categorical import cell_text
from bayeslaw.reading.formats import records
from bayeslaw.reading.formats.records import Records
from bayeslaw.reading.items import WORDING
from bayeslaw.reading.raw import Raw, Run

FINAL = "final_predictions"
_BULKY = ("question", "model_answer_raw", "timestamp", "skip_reason", "eval_mode", "has_audio_track")


def is_predictions(found: Records) -> bool:
    return any({"video_id", "model_prediction", "is_correct"} <= record.keys() for record in found.values())


def is_worker_copy(path: Path) -> bool:
    """Each worker saves its share under `logs` as it goes; the final file repeats them all."""
    shard = re.fullmatch(r"intermediate_rank\d+_\d+|results_rank\d+_final", path.stem)
    return bool(shard) and (path.absolute().parent.parent / f"{FINAL}.json").exists()


def read_predictions(path: Path, found: Records, word: str) -> Raw:
    raw = records.from_records(path, {number: _row(record) for number, record in found.items()}, word)
    raw.run = Run(benchmark="LVOmniBench")
    return raw


def _row(record: dict[str, Any]) -> dict[str, Any]:
    row = {key: value for key, value in record.items() if key not in _BULKY}
    if "question_id" not in row and "id" not in row and "question" in record:
        # Its place in the list would change with the number of workers that finished.
        wording = cell_text(
            [unicodedata.normalize("NFKC", cell_text(record["question"])).strip(), record.get("options")]
        )
        row["question_id"] = hashlib.sha256(wording.encode()).hexdigest()[:12]
        row[WORDING] = record["question"]
    return row
