"""What `xtree run PATROL --model MAP` writes."""

import csv
import json
import re

import numpy as np
import pytest

from xtree_ros.cli.main import main
from xtree_ros.offline.csv_text import as_text

from helpers.patrols import RED, route, taught
from helpers.recordings import write_folder

NAME = '=1+1 <b a="x">&Küche'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, robot = tmp_path_factory.mktemp("patrol"), taught()
    robot.places.rename("hall", NAME)
    robot.encoder.save(folder / "map.npz")
    write_folder(folder / "monday", route((30, RED))[:70])
    write_folder(folder / "tuesday", route((120, RED))[80:])
    return folder


def run(folder, out, *recordings):
    arguments = [*(folder / name for name in recordings), "--model", folder / "map.npz"]
    assert main(["run", *map(str, arguments), "--fps", "5", "--jobs", "1", "--out", str(out)]) == 0
    return (out / "report.html").read_text(encoding="utf-8"), table(out / "events.csv")


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_page_and_the_tables_of_one_patrol(folder, tmp_path):
    page, (event,) = run(folder, tmp_path, "monday")
    assert (event["kind"], event["place_name"]) == ("appeared", f"'{NAME}")
    assert abs(int(event["frame"]) - 30) < 9 and float(event["x"]) == pytest.approx(3, abs=1)
    assert page.count("<polygon") == 2 and "&lt;b a=&quot;x&quot;&gt;&amp;Küche" in page
    assert "<b " not in page and not re.search(r'(src|href)="(?!data:|#)', page)
    assert "<h3>store</h3>" in page.partition("not visited</h2>")[2]
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["events"] == 1 and 15 < summary["places_not_visited"] < 35

    row, arrays = table(tmp_path / "vectors.csv")[50], np.load(tmp_path / "vectors.npz")
    assert (row["place_name"], arrays["place_name"][50]) == (f"'{NAME}", NAME)
    assert float(row["x"]) == pytest.approx(5, abs=0.3) == arrays["x"][50]
    assert row["pose_frame"] == arrays["pose_frame"][50] == "map"
    parquet = pytest.importorskip("pyarrow.parquet", reason="needs pyarrow")
    assert parquet.read_table(tmp_path / "vectors.parquet")["place_name"][50].as_py() == NAME


def test_several_recordings_share_one_report(folder, tmp_path):
    page, events = run(folder, tmp_path, "monday", "tuesday")
    assert [event["recording"].rpartition("/")[2] for event in events] == ["monday", "tuesday"]
    assert np.load(tmp_path / "vectors.npz")["place_name"][[50, 120]].tolist() == [NAME, "store"]
    assert page.count("<polygon") == 4


@pytest.mark.parametrize("name", ["=A1", "+1", "-x", "@a", "007", "1-2", "May 5", "TRUE", "\tx"])
def test_a_name_that_a_spreadsheet_would_change_is_marked_as_text(name):
    assert as_text(name) == f"'{name}" and as_text("Market hall 2") == "Market hall 2"
