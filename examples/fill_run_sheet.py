"""Fill a run sheet's `correct` column from your own model.

    python examples/fill_run_sheet.py bayeslaw-out/run-sheet.csv

Write a function like `stand_in` that calls your model, and pass it to `fill` in `main`. Stop the script
whenever you like: the same command goes on from the first row without an answer.
"""

import argparse
import math
import random
import re
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

SAVE_EVERY = 60  # seconds: all that a power cut can cost

Model = Callable[[dict[str, str], list[float]], bool]


def stand_in(item: dict[str, str], frame_times: list[float]) -> bool:
    """NOT A MODEL. It simulates answers that are right more often with more frames, so that this script runs.

    Yours looks up the question by `item["video"]`, `item["question"]` and `item["tier"]` (or "distance"),
    decodes the video's frames at `frame_times` seconds, asks the model, and says whether it was right.
    """
    ease = random.Random(f"{item['video']} {item['question']}").gauss(-1.5, 1.5)
    chance = 1 / (1 + math.exp(-ease - 0.8 * math.log10(len(frame_times) or 1)))
    return random.Random(f"{sorted(item.items())} {frame_times}").random() < chance


def save(sheet: pd.DataFrame, path: Path) -> None:
    """Replace the file in one step, so that a stop while writing loses no answer."""
    scratch = path.with_name(f".{path.name}.part")
    sheet.to_csv(scratch, index=False, lineterminator="\r\n")
    scratch.replace(path)


def fill(path: Path, model: Model, simulated: bool = False) -> int:
    """Answer the rows that have no answer yet, and return how many there were."""
    # As text, so that an id such as 007 stays what it is.
    sheet = pd.read_csv(path, dtype=str, keep_default_na=False)
    answers = sheet["correct"].tolist()
    if any(answers) and simulated != ("simulated" in sheet):
        raise SystemExit(f"{path}: real and simulated answers must not be mixed; make a new run sheet")
    # `bayeslaw.read` sees this column, and every output then says that the answers are simulated.
    sheet = sheet.assign(simulated="1") if simulated else sheet.drop(columns="simulated", errors="ignore")
    waiting, saved = [row for row, answer in enumerate(answers) if not answer], time.monotonic()
    try:
        for row in waiting:
            item = sheet.iloc[row].drop("correct").to_dict()
            for name in ("video", "question", "tier"):  # an id such as -x1 is stored as '-x1
                item[name] = re.sub(r"^'(?='*[=+\-@\t\r])", "", item[name])
            frame_times = [float(second) for second in item.pop("frame_times", "").split()]
            answers[row] = "1" if model(item, frame_times) else "0"
            if time.monotonic() - saved > SAVE_EVERY:
                save(sheet.assign(correct=answers), path)
                saved = time.monotonic()
    finally:  # after Ctrl-C or a failure of the model too
        save(sheet.assign(correct=answers), path)
    return len(waiting)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fill a run sheet with simulated answers from a stand-in.")
    parser.add_argument("sheet", type=Path)
    path = parser.parse_args().sheet
    count = fill(path, stand_in, simulated=True)  # with your model: fill(path, your_function)
    print(f"Filled {count:,} rows with simulated answers from the stand-in. Next: bayeslaw fit {path}")


if __name__ == "__main__":
    main()
