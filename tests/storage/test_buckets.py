"""Inputs and outputs in a real S3 server."""

import io
import os
import re
import socket
import threading
import traceback
import zipfile
from contextlib import suppress
from csv import DictReader
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import csv, parquet

import oddrows
from oddrows.io import upload
from oddrows.io.access import Access
from oddrows.io.opening import open_input
from oddrows.io.output import Outputs
from oddrows.runtime.remote import located
from oddrows.tables.source import ReadOptions

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
ORDERS, LATER = EXAMPLES / "orders.csv", EXAMPLES / "orders-later.csv"


def findings(content):
    """A typed column does not know that its 9.5 was once written 9.50."""
    lines = DictReader(re.sub(r"(\.\d*?)0+\b", r"\1", content.decode()).splitlines())
    return [{name: line[name].rstrip(".") for name in line if name != "cell"} for line in lines]


def walk_through(run, orders, later, at, get, put):
    """Return the findings of each step, and the repaired table."""
    outputs = "--findings", at("1.csv"), "--report", at("1.html"), "--fixed", at("fixed.csv")
    assert run("detect", orders, *outputs).exit_code == 0
    edits = {b"456": b'"blank"', b"641": b'"keep"'}
    lines = get("1.csv").splitlines(keepends=True)
    lines = [one.replace(b'"review"', edits.get(one[:3], b'"review"')) for one in lines]
    put("reviewed.csv", b"".join(lines))
    options = "--output", at("repaired.csv"), "--apply", "typo,rule"
    assert "2 cells, blanked 4" in run("fix", orders, at("reviewed.csv"), *options).stdout
    accept = "--accept", at("reviewed.csv")
    assert run("detect", at("repaired.csv"), *accept, "--save-model", at("model")).exit_code == 0
    assert run("check", at("model"), later, *accept, "--findings", at("2.csv")).exit_code == 1
    before, options = get("model"), ("--tolerate", 0.01, "--update", at("model"))
    assert run("check", at("model"), later, *options).exit_code == 0
    assert get("model") != before
    assert "postage" in run("describe", at("model")).stdout
    return [findings(get(name)) for name in ("1.csv", "2.csv", "repaired.csv")]


def test_the_walk_through_from_a_bucket_and_from_delta(run, bucket):
    local = str, lambda name: Path(name).read_bytes(), lambda name, new: Path(name).write_bytes(new)
    remote = bucket.__truediv__, bucket.get, bucket.put
    expected = walk_through(run, ORDERS, LATER, *local)
    objects = [bucket.put(path.name, path.read_bytes()) for path in (ORDERS, LATER)]
    assert walk_through(run, *objects, *remote) == expected
    assert bucket.get("repaired.csv") == Path("repaired.csv").read_bytes()
    assert not [name for name in bucket.names() if name.startswith(".")]
    for path in ORDERS, LATER:
        write_deltalake(path.stem, csv.read_csv(path))
    tables = [bucket.put_folder(Path(path.stem)) for path in (ORDERS, LATER)]
    assert walk_through(run, *tables, *remote) == expected


@pytest.mark.parametrize("name", ["a b%20é.csv.gz", "a.parquet", "a.xlsx", "a.jsonl", "a.npy"])
def test_each_format_goes_there_and_back(bucket, name):
    rows = np.random.default_rng(0).normal(size=(40, 2)).round(3)
    oddrows.detect(rows, method="lof", top=1, clean=name)
    oddrows.detect(rows, method="lof", top=1, clean=bucket / name)
    assert bucket.names() == [name]
    scores = [oddrows.detect(data, method="lof").scores for data in (name, bucket / name)]
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize("order", "CF")
def test_a_large_array_is_read_in_pieces(bucket, monkeypatch, order):
    monkeypatch.setattr("oddrows.io.npy.reader.SMALL", 10)
    np.save("a.npy", np.arange(6.0).reshape(3, 2).copy(order))
    monkeypatch.delattr(np, "load")
    (batch,) = open_input(bucket.put("a.npy", Path("a.npy").read_bytes()), ReadOptions()).batches()
    assert list(batch.to_pydict().values()) == [[0, 2, 4], [1, 3, 5]]


def test_rules_refer_to_a_table_beside_them(bucket):
    bucket.put("lists/ids.csv", b"id\n1\n2\n")
    rules = b'[columns.id]\nreferences = { table = "../lists/ids.csv", column = "id" }'
    rules = bucket.put("rules/a.toml", rules)
    table = pa.table({"id": [1, 2] * 20 + [3], "x": [1.5] * 41})
    assert np.flatnonzero(oddrows.detect(table, rules=rules).is_outlier).tolist() == [40]
    with pytest.raises(oddrows.InputError, match="is an input"):
        oddrows.detect(table, rules=rules, clean=bucket / "lists/ids.csv")


def test_keys_in_an_address_are_used_and_never_shown(run, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    at = f"s3://{bucket.key}:{bucket.secret}@{bucket.name}/{{}}?region=us-east-1".format
    bucket.put("in.csv", ORDERS.read_bytes())
    bucket.put("keep.csv", b"column,value,action\npostage,95.00,keep\n")
    bucket.put("ids.csv", b"qty\n" + b"\n".join(b"%d" % n for n in range(99)))
    bucket.put("rules.toml", f'[columns.qty]\nreferences.table = "{at("ids.csv")}"'.encode())
    shared = at("in.csv"), "--accept", at("keep.csv"), "--rules", at("rules.toml"), "--json"
    runs = [
        run("detect", *shared, "--save-model", at("m"), "--report", "1.html", "--findings", "f"),
        run("check", at("m"), *shared, "--report", "2.html", "--update", at("m")),
        run("detect", at("missing.csv")),
        run("check", at("in.csv"), at("in.csv")),
        run("detect", at("in.csv"), "--rules", at("in.csv")),
        run("detect", at("in.csv"), "--clean", at("a.pdf")),
        run("detect", at("in.csv"), "--work-dir", at("work")),
        run("detect", at("in.csv"), "--clean", bucket / "in.csv"),
        run("detect", at("in.csv") + "&nonsense=1"),
    ]
    assert [one.exit_code for one in runs] == [0, 1] + [2] * 7
    model = zipfile.ZipFile(io.BytesIO(bucket.get("m"))).read("model.json").decode()
    files = [Path(name).read_text() for name in ("1.html", "2.html", "f")]
    shown = "".join([*(one.output for one in runs), *files, model])
    assert f"--rules {bucket / 'rules.toml'}" in shown
    assert bucket.key not in shown
    assert bucket.secret not in shown


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("s3://AKIA:Tr0ub@{}/a.csv", "cannot (read|write) s3://test-"),
        ("s3://AKIA:Tr0ub/x@{}/a.csv", "percent-encode"),
        ("s3://AKIA:12/Tr0ub@{}/a.csv", "percent-encode"),
        ("s3://AKIA:x@Tr0ub/x@{}/a.csv", "percent-encode"),
        ("s3:/AKIA:Tr0ub@{}/a.csv", "must be a str"),
        ("s3a://AKIA:Tr0ub@{}/a.csv", "s3://"),
    ],
)
def test_a_wrong_key_is_in_no_traceback(bucket, address, message):
    model = oddrows.detect(np.eye(12), method="lof").model
    for call in oddrows.detect, oddrows.load, model.save:
        with pytest.raises(oddrows.InputError, match=message) as caught:
            call(address.format(bucket.name))
        shown = "".join(traceback.format_exception(caught.value))
        assert "Tr0ub" not in shown
        assert "AKIA" not in shown


def test_outputs_are_checked_before_the_work(bucket):
    bucket.put("folder/a.csv", b"a")
    for outputs, message in [
        ({"clean": bucket / "folder"}, "it is a folder"),
        ({"clean": "s3://no-such-bucket/a.csv"}, "no such bucket"),
        ({"clean": bucket / "a.csv", "scores": bucket / "/a.csv"}, "two outputs"),
    ]:
        with pytest.raises(oddrows.InputError, match=message):
            oddrows.detect("never opened", **outputs)


def test_an_object_that_changes_is_an_error(bucket):
    source = open_input(bucket.put("a.csv", b"a,b\n1,2\n"), ReadOptions())
    bucket.put("a.csv", b"a,b\n1,3\n")
    with pytest.raises(oddrows.InputError, match="changed while"):
        list(source.batches())


def write(contents):
    with Outputs(Access()) as outputs:
        for target, content in contents.items():
            with outputs.open(located(target)) as sink:
                sink.write(content)


def test_an_interrupted_upload_changes_nothing(bucket, monkeypatch):
    class Interrupted(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise KeyboardInterrupt
            return super().read(1)

    monkeypatch.setattr(upload.tempfile, "TemporaryFile", lambda **_: Interrupted())
    with pytest.raises(KeyboardInterrupt):
        write({bucket.put("a.csv", b"old"): b"new"})
    assert (bucket.names(), bucket.get("a.csv")) == (["a.csv"], b"old")


def test_an_output_too_large_to_copy_is_sent_directly(bucket, monkeypatch):
    monkeypatch.setattr(upload, "_MOST_COPIED", 2)
    write({bucket.put("a.csv", b"old"): b"newer"})
    assert (bucket.names(), bucket.get("a.csv")) == (["a.csv"], b"newer")


@pytest.fixture
def stops_after(bucket, monkeypatch):
    """Reach the server through a relay, which goes away once it has passed on so many bytes."""
    listener, sockets, left = socket.create_server(("127.0.0.1", 0)), [], [0]

    def stop():
        for one in [listener, *sockets]:
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                left[0] -= len(data)
                if left[0] < 0:
                    return stop()
                sink.sendall(data)
        return None

    def serve():
        with suppress(OSError):
            while True:
                pair = listener.accept()[0], socket.create_connection(("127.0.0.1", bucket.port))
                sockets.extend(pair)
                for ends in pair, pair[::-1]:
                    threading.Thread(target=relay, args=ends, daemon=True).start()

    def start(count):
        left[0] = count
        for name in "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3":
            monkeypatch.setenv(name, f"http://127.0.0.1:{listener.getsockname()[1]}")
        threading.Thread(target=serve, daemon=True).start()

    yield start
    stop()


def test_a_server_that_stops_in_mid_write(bucket, stops_after):
    first, second = bucket.put("a.csv", b"old"), bucket.put("b.csv", b"old")
    Path("c.csv").write_bytes(b"old")
    stops_after(200_000)
    with pytest.raises(oddrows.InputError, match=f"cannot write {second}: .*NETWORK"):
        write({"c.csv": b"new", first: b"new", second: bytes(1_000_000)})
    assert bucket.get("a.csv") == bucket.get("b.csv") == Path("c.csv").read_bytes() == b"old"


def test_a_server_that_stops_in_mid_read(run, bucket, stops_after):
    data = bucket.put("a.csv", b"a,b\n" + b"1.5,2.5\n" * 500_000)
    clean = bucket.put("clean.csv", b"old")
    stops_after(3_000_000)
    result = run("detect", data, "--clean", clean)
    assert (result.exit_code, bucket.get("clean.csv")) == (2, b"old")
    assert result.stderr.startswith(f"error: cannot read {data}: ")


def test_workers_read_their_own_parts(bucket, client, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(400, 2))
    Path("in").mkdir()
    for number, part in enumerate(np.split(rows, 4)):
        parquet.write_table(pa.table(list(part.T), ["a", "b"]), f"in/{number}.parquet")
    expected = oddrows.detect("in", method="lof").scores
    client.run(lambda settings: os.environ.update(settings), bucket.settings)
    monkeypatch.setattr(
        "oddrows.io.parquet.reader.ParquetFile.batches", lambda *_: pytest.fail("read here")
    )
    found = oddrows.detect(bucket.put_folder(Path("in")), method="lof", client=client, work_dir=".")
    np.testing.assert_allclose(found.scores, expected)
