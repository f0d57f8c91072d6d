import hashlib
import http.server
import json
import threading
from dataclasses import replace

import pandas as pd
import pytest

from bayeslaw import datasets
from bayeslaw.errors import InputError
from bayeslaw.reading.read import read


@pytest.fixture
def server(monkeypatch):
    """A loopback server of the bytes in its `files`, by path."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("BAYESLAW_DATA", raising=False)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in server.files else 404)
            self.end_headers()
            self.wfile.write(server.files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def address(source, name):
    return f"/{source.repository}/{source.commit}/{source.folder}/{name}"


def test_the_mlvu_sweep_is_joined_as_published(shared, server, tmp_path, capsys):
    for source in (datasets.MLVU_QUESTIONS, datasets.MLVU_PREDICTIONS):
        server.files |= {
            address(source, name): next(shared.rglob(name)).read_bytes() for name in source.hashes
        }
    expected = read(shared / "mlvu-frame-sweep.csv").table
    table = datasets.mlvu(shared, quiet=True).table
    assert table["options"].median() == 4
    pd.testing.assert_frame_equal(table.drop(columns="options"), expected)
    assert capsys.readouterr().err == ""
    pd.testing.assert_frame_equal(datasets.mlvu(cache=tmp_path, host=server.url).table, table)
    assert "CC BY-NC-SA 4.0" in capsys.readouterr().err


def test_river_loads_whole(shared):
    design = datasets.river(shared / "river")
    assert (len(design), design["question"].nunique(), design["video"].nunique()) == (1488, 372, 91)
    spans = design.groupby("tier")["distance"].agg(["min", "max"]).round().sort_values("min")
    assert spans.to_numpy().tolist() == [[15, 30], [30, 60], [302, 899], [1806, 3580]]


def test_downloads_are_checked_and_kept(server, tmp_path, monkeypatch):
    content = json.dumps([{"video_id": "v", "question_id": "q", "duration_sec": 9}]).encode()
    source = replace(datasets.RIVER, hashes={"r.json": hashlib.sha256(content).hexdigest()})
    monkeypatch.setattr(datasets, "RIVER", source)
    with pytest.raises(InputError, match=r"cannot be downloaded.*folder="):
        datasets.river(cache=tmp_path, host=server.url)
    server.files[address(source, "r.json")] = content + b" "
    with pytest.raises(InputError, match="expected hash"):
        datasets.river(cache=tmp_path, host=server.url)
    server.files[address(source, "r.json")] = content
    assert datasets.river(cache=tmp_path, host=server.url)["length"].tolist() == [9]
    server.files.clear()
    assert datasets.river(cache=tmp_path, host=server.url)["length"].tolist() == [9]


def test_the_environment_names_a_folder_unless_the_call_does(server, tmp_path, monkeypatch):
    content = json.dumps([{"video_id": "v", "question_id": "q", "duration_sec": 9}]).encode()
    source = replace(datasets.RIVER, hashes={"r.json": hashlib.sha256(content).hexdigest()})
    monkeypatch.setattr(datasets, "RIVER", source)
    server.files[address(source, "r.json")] = content
    options = {"cache": tmp_path / "cache", "host": server.url}
    for name in ("empty", "full"):
        (tmp_path / name).mkdir()
    (tmp_path / "full" / "r.json").write_bytes(content)

    monkeypatch.setenv("BAYESLAW_DATA", str(tmp_path / "full"))
    assert datasets.river(**options)["length"].tolist() == [9]
    monkeypatch.setenv("BAYESLAW_DATA", str(tmp_path / "empty"))
    with pytest.raises(InputError, match="empty: lacks"):
        datasets.river(**options)
    assert datasets.river(tmp_path / "full", **options)["length"].tolist() == [9]
    assert not (tmp_path / "cache").exists()


def test_a_folder_is_checked(tmp_path):
    with pytest.raises(InputError, match=r"lacks annotations/Retro-Memory\.json"):
        datasets.river(tmp_path)
    (tmp_path / "Retro-Memory.json").write_text("[]")
    with pytest.raises(InputError, match="differs from"):
        datasets.river(tmp_path)
