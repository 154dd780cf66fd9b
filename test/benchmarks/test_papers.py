"""The papers' experiments and the worked example run, and show what they are meant to."""

import re
import subprocess
import sys

import pytest

from helpers.paths import ROOT
from helpers.recordings import write_folder
from helpers.scenes import walk


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=ROOT, text=True)


def test_the_mixed_data_example_finds_its_three_situations():
    output = python("examples/mixed_data.py")
    boxes = dict(re.findall(r"^concept (\d+): (.*)", output, re.MULTILINE))
    answers = re.findall(r"concept (\d+), similarity (.*)", output)
    assert len(boxes) == 3
    assert [(boxes[concept].split("mA, ")[1], similarity) for concept, similarity in answers] == [
        ("tile, bumper free", "1.00"),
        ("gravel, bumper free", "1.00"),
        ("carpet, bumper pressed", "1.00"),
        ("tile, bumper free", "0.75"),
    ]


def test_one_command_reproduces_both_papers(tmp_path, monkeypatch, capsys):
    """One seed, three of the sets and a short Neural Gas; the command's defaults take minutes."""
    for module in ("matplotlib", "sklearn"):
        pytest.importorskip(module, reason="needs the pip extra `benchmarks`")
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.papers import __main__, ablation, scent_paper

    measure = scent_paper._measure

    def measure_few(title, sets, *rest):
        few = "5 uneven clusters", "7 Iris", "wine, 13D"
        measure(title, {name: sets[name] for name in sets if name in few}, *rest)

    monkeypatch.setattr(scent_paper, "_measure", measure_few)
    write_folder(tmp_path / "photos", walk(2))
    options = "--runs=1", "--steps=3000", f"--data={tmp_path}", f"--out={tmp_path}"
    monkeypatch.setattr(sys, "argv", ["papers", *options])
    __main__.main()
    output = capsys.readouterr().out
    assert output.count("| 1 of 1 |") == 2
    seven, further = re.findall(r"\| Mean \|[^|]*\|[^|]*\| (\S+) / (\S+) \|.* \|  \|  \|", output)
    assert 0.5 < float(seven[1]) < float(seven[0]) < 1.49
    assert 0.5 < float(further[1]) < 1.1
    assert "| Mean | 1.49 / 2.29 |" in output  # the paper's own figures
    assert len(list(tmp_path.glob("*.png"))) == 3
    assert all(hasattr(owner, name) for owner, name, _ in ablation.CHANGES.values())
