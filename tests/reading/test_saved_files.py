"""Files as people save them give the clean file's table, or a message that names the cause."""

import datetime
import pickle
import zipfile

import openpyxl
import pandas as pd
import pytest

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.read import read

HEAD = "video,question,budget,length,correct\n"
ROWS = "-é,01,0.07,90.5,1\n-é,01,0.125,90.5,0\nb,2,0.07,1234,0\nb,2,0.125,1234,1\n"
CLEAN = HEAD + ROWS
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def load(tmp_path):
    def load(content, name="run.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        HEAD + ROWS.replace("\n", ",,\n"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS.replace("1234", "1.234"),
        CLEAN.replace("1234", '"1,234"'),
        'Results, "final"\n\nModel\n' + HEAD + "\n" + ROWS + ",,,,\n  \n",
        CLEAN + HEAD,
        "Video ID,QuestionId,Frame Budget,Duration (s),IS_CORRECT\n" + ROWS,
        CLEAN.replace(",1\n", ",TRUE\n", 1).replace(",1\n", ",1.0\n").replace(",0\n", ",No\n"),
        CLEAN.replace("0.07", "7%").replace("0.125", "1/8"),
        CLEAN.replace("budget", "budget (%)").replace("0.07", "7").replace("0.125", "12.5"),
        CLEAN.replace("90.5", "1:30.5").replace("1234", "0:20:34"),
        CLEAN.replace("length", "length_ms").replace("90.5", "90500").replace("1234", "1234 s"),
        "video,question,length,7%,12.5%\n-é,01,90.5,1,0\nb,2,1234,no,yes\n",
    ],
)
def test_a_saved_file_gives_the_clean_table(load, text):
    clean = load(CLEAN).table
    assert clean[["budget", "length", "correct"]].to_numpy().tolist()[1:3] == [
        [0.125, 90.5, 0],
        [0.07, 1234, 0],
    ]
    pd.testing.assert_frame_equal(load(text).table, clean, check_exact=True)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        (" \n", "a.json", "is empty"),
        (HEAD, "a.csv", "no rows"),
        (CLEAN[:-8], "a.csv", "row 5: .*cut off"),
        (CLEAN + 'c,3,0.5,9,"1\n', "a.csv", "row 6: has an unclosed quote"),
        (HEAD + "\na,1,0,5,90,1\n", "a.csv", "row 3: has more cells than its 5 headings"),
        ("Title\n" + HEAD + "\na,1,-1,90,1\n", "a.csv", "row 4: budget '-1'"),
        (CLEAN.encode("cp1252"), "a.csv", "line 2: is not UTF-8"),
        (CLEAN.encode("utf-16"), "a.csv", "is not UTF-8"),
        ("video;question;frames;length;correct\na;1;8;1.234;1\n", "a.csv", "row 2: .*thousands mark"),
        (HEAD + "a,1,0.5,12:30:00,1\n", "a.csv", "took for hours"),
        ("model,n,8,16\nm,90,40,50\n", "a.csv", "counts or percentages"),
        ('{"video": "a"}\n{"video": ', "a.jsonl", "line 2: is not JSON"),
        ('[{"video": "a"}, 3]', "a.json", "record 2: is not a JSON object"),
        ("[" * 5000, "a.json", "levels of nesting is over the limit"),
        (CLEAN, "a.xlsx", "not a workbook"),
        (CLEAN, "a.parquet", "not Parquet"),
        (b"\x89HDF\r\n\x1a\n", "study.nc", "saved study"),
        (pickle.dumps([1]), "a.pkl", "never opened"),
    ],
)
def test_a_bad_file_gets_one_line(load, content, name, message):
    with pytest.raises(InputError, match=message) as refusal:
        load(content, name)
    assert name in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path / "absent.csv")


def test_wide_predictions_are_scored_and_gaps_counted(load):
    results = load("video,question,answer,8 frames,f16\na,1,B,(b),dunno\na,2,C,,C.\n")
    assert results.table[["budget", "correct", "invalid"]].to_numpy().tolist() == [
        [8, 1, 0],
        [16, 0, 1],
        [16, 1, 0],
    ]
    assert [finding.rows for finding in results.findings if finding.kind == "empty-cells"] == [1]


def test_a_workbook_has_a_configuration_per_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for name in ("qwen", "llava"):
        sheet = book.create_sheet(name)
        sheet.append(["A title"])
        sheet.append(["Video", "Question", "Budget", "Length", "Correct"])
        sheet.append(["a", 1, 0.1, datetime.time(0, 12, 30), True])
        sheet.append([None, 2, 0.1, datetime.timedelta(seconds=750), False])
        sheet.merge_cells("A3:A4")
    book.save(tmp_path / "runs.xlsx")
    results = read(tmp_path / "runs.xlsx")
    assert results.configs == ["llava", "qwen"]
    rows = results.table[["video", "question", "length", "correct"]].to_numpy().tolist()
    assert rows == [["a", "1", 750, 1], ["a", "2", 750, 0]] * 2


@pytest.mark.parametrize("what", ["bytes", "rows", "columns", "cells"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_limits_are_enforced(tmp_path, monkeypatch, load, what, suffix):
    frame, path = load(CLEAN).table, tmp_path / f"big.{suffix}"
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    assert read(path).table.equals(frame)
    monkeypatch.setitem(limits.LIMITS, what, 3)
    with pytest.raises(InputError, match=f"{what} is over the limit of 3"):
        read(path)


def test_the_unpacked_size_is_limited(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 100_000)
    monkeypatch.setitem(limits.LIMITS, "bytes", 10_000)
    with pytest.raises(InputError, match="unpacked: 100,000 bytes"):
        read(tmp_path / "big.xlsx")


def test_counts_can_have_thousands_marks(load):
    assert load('frames,accuracy,n\n8,0.455,"2,000"\n').table["correct"].tolist() == [910]
    assert load("frames\taccuracy\tn\n8\t0,455\t2.000\n").table["correct"].tolist() == [910]


def test_a_stray_cell_in_the_far_corner_is_refused_before_loading(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="up to cell XFD1048576"):
        read(tmp_path / "far.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        "question,8f,16f\n1,1,0\n2,0,0\nAverage,0.5,0\n",
        "video,question,frames,correct\na,1,8,1\na,2,8,1\nTotal,2,8,2\n",
        "model,frames,accuracy,n\nm,8,0.6,90\nm,16,0.7,90\nTotal,24,1.3,180\n",
    ],
)
def test_a_row_of_sums_is_no_answer(load, text):
    with pytest.raises(InputError, match=r"row 4: '\w+' seems to sum other rows"):
        load(text)


def test_a_question_may_be_called_total(load):
    assert load("question,8f,16f\ncolour,1,0\ntotal,0,1\n").table["correct"].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("typed", ["QWEN", "qwen.", "\uff51wen"])
def test_one_stray_spelling_in_a_short_table_is_no_model(load, typed):
    assert load(f"model,frames,accuracy,n\n{typed},8,0.5,90\nqwen,16,0.6,90\nqwen,32,0.7,90\n").configs == [
        "qwen"
    ]


def test_a_window_may_hold_its_numbers_as_text(load):
    row = '{"question": 1, "frames": 8, "correct": 1, "length": 90, "time_reference": ["3", "21"]}'
    assert load(row, "a.jsonl").table["distance"].tolist() == [69]
