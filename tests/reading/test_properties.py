"""Any valid table survives writing and reading, and a damaged file raises only our own error."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayeslaw.core.csvout import csv_text
from bayeslaw.errors import InputError
from bayeslaw.reading.read import read

quick = settings(derandomize=True, deadline=None, database=None, max_examples=40)
texts = st.text("01aé=+-@'\",;\t\n\r .%中", min_size=1, max_size=6).filter(lambda text: text == text.strip())
seconds = st.floats(1e-3, 1e6)


@st.composite
def tables(draw):
    unit = draw(st.sampled_from(["frames", "fraction"]))
    budgets = st.integers(1, 2048) if unit == "frames" else st.floats(1e-6, 1)
    keys = draw(st.lists(st.tuples(texts, texts, texts, budgets), min_size=1, max_size=6, unique=True))
    frame = pd.DataFrame(keys, columns=["model", "video", "question", "budget"]).assign(unit=unit)
    tiers = texts.filter(lambda text: not text.endswith("."))  # "short." is read as "short"
    optional = {"distance": seconds, "length": seconds, "tier": tiers}
    for name in draw(st.sets(st.sampled_from(sorted(optional)))):
        frame[name] = [draw(optional[name]) for _ in keys]
    for name in ("correct", "invalid"):
        frame[name] = [draw(st.integers(0, 3)) for _ in keys]
    return frame.assign(trials=6, task=frame["video"], simulated=draw(st.booleans()))


@pytest.mark.slow
@quick
@given(frame=tables())
def test_a_table_survives_every_format(tmp_path_factory, frame):
    folder, results = tmp_path_factory.mktemp("tables"), read(frame)
    shared = [name for name in frame if name != "simulated"]
    assert sorted(results.table[shared].to_numpy().tolist()) == sorted(frame[shared].to_numpy().tolist())
    results.to_csv(folder / "t.csv")
    frame.to_parquet(folder / "t.parquet")
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, frame.to_dict("records"))))
    for source in (*folder.iterdir(), frame[::-1]):
        again = read(source)
        pd.testing.assert_frame_equal(again.table, results.table, check_exact=True)
        assert again.simulated == frame["simulated"].all()


@quick
@given(texts)
def test_no_written_text_starts_a_formula(text):
    rows = list(csv.reader(io.StringIO(csv_text(pd.DataFrame({text: [text], "n": [-1.5]})), newline="")))
    assert rows[0][0][0] not in "=+-@\t\r"
    assert rows[1] == [rows[0][0], "-1.5"]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    frame = pd.DataFrame({"video": list("aab"), "question": list("123"), "frames": 8, "length": "1:30"})
    frame = frame.assign(prediction=["A", "(b)", "no, sorry"], answer="A")
    frame.to_csv(folder / "t.csv")
    frame.to_json(folder / "t.json", orient="records")
    frame.to_parquet(folder / "t.parquet")
    frame.to_excel(folder / "t.xlsx")
    return folder


def outcome(path, **options):
    """Reading either gives a sound table or refuses in one line."""
    try:
        table = read(path, **options).table
    except InputError as error:
        return "\n" not in str(error)
    return (table["budget"] > 0).all() and (table["correct"] + table["invalid"] <= table["trials"]).all()


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
@quick
@given(
    start=st.floats(0, 1),
    removed=st.sampled_from([0, 1, 7, 10**6]),
    added=st.binary(max_size=2) | texts.map(str.encode),
)
def test_a_damaged_file_raises_only_our_error(sound, suffix, start, removed, added):
    data = (sound / f"t.{suffix}").read_bytes()
    at = int(start * len(data))
    (sound / f"damaged.{suffix}").write_bytes(data[:at] + added + data[at + removed :])
    assert outcome(sound / f"damaged.{suffix}")


RECORDS = [
    {
        "doc_id": 0,
        "target": "1",
        "filtered_resps": ["A"],
        "doc": {},
        "m": {"answer": "A", "parsed_pred": "A"},
    },
    {"doc_id": 0, "target": "A", "resps": [["A"]], "lvbench_score": True, "input": "Why?"},
    {"video_id": "v", "question": "Why?", "model_prediction": "A", "is_correct": True, "skipped": False},
    {"video": "v", "question": "q", "budget": 0.5, "correct": 1, "trials": 1, "time_reference": [1, 2]}
    | {"question_time": 9, "length": 20},
]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["answer", "id"]), inner),
    max_leaves=3,
)


@pytest.mark.parametrize("record", RECORDS)
@quick
@given(data=st.data())
def test_a_record_of_the_wrong_shape_raises_only_our_error(sound, record, data):
    changed = record | data.draw(
        st.dictionaries(st.sampled_from(list(record)), values, min_size=1, max_size=2)
    )
    rows = data.draw(st.sampled_from([[changed], [record, changed], [changed, record]]))
    (sound / "odd.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert outcome(sound / "odd.jsonl", frames=8)
