# Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
from pathlib import Path
from xml.etree import ElementTree

import pytest
from benchmark import chart, cli, report
from benchmark.results import Attempt, Result

SETUP = {
    "device_name": "A card",
    "copy_bytes_per_second": 3e12,
    "torch": "2",
    "jax": "0",
    "dynamic": False,
    "options": "",
}


def timed(name, ratio):
    own = [Attempt("default", "", 100), Attempt("relaxed", "", 1)]
    return Result(name, attempts=[*own, Attempt("eager", "", 1e6), Attempt("jax", "", 100 * ratio)])


def parse(svg):
    """Returns the drawing's root, its bars and its texts."""
    root = ElementTree.fromstring(svg)
    return root, root.findall("{*}rect"), [text.text for text in root.findall("{*}text")]


def span(bar):
    return float(bar.get("x")), float(bar.get("x")) + float(bar.get("width"))


def test_bars_start_at_1_on_a_logarithmic_axis():
    _, bars, texts = parse(chart.draw(SETUP, [timed("a/x", 2), timed("a/y", 8), timed("b", 0.5)]))
    (one, two), (start, eight), (half, end) = map(span, bars)
    assert start == end == one
    assert eight - one == pytest.approx(3 * (two - one))
    assert one - half == pytest.approx(two - one)
    assert bars[0].get("fill") == bars[1].get("fill") != bars[2].get("fill")
    assert {"a/x", "2.00", "8.00", "0.50", "1/2", "1", "8"} <= set(texts)
    assert texts[0].endswith("geometric mean 2.00")


def test_extreme_ratios_and_odd_names_fit():
    root, bars, texts = parse(chart.draw(SETUP, [timed("<a&b>", 0.01), timed("é" * 80, 300)]))
    assert "<a&b>" in texts
    assert all(0 < x < float(root.get("width")) for bar in bars for x in span(bar))


def test_a_workload_without_a_ratio_says_why():
    wrong = Result("b", attempts=[Attempt("default", status="wrong"), Attempt("eager", "", 1)])
    alone = Result("c", attempts=[Attempt("default", "", 1)])
    _, bars, texts = parse(chart.draw(SETUP, [timed("a", 3), wrong, alone]))
    assert len(bars) == 1
    assert {"wrong", "no peer"} <= set(texts)
    assert texts[0].endswith("3.00 over 1 of 3")
    assert parse(chart.draw(SETUP, []))[1] == []


def test_a_json_file_gives_the_same_chart(tmp_path):
    results, source, out = [timed("a", 3)], tmp_path / "in.json", tmp_path / "out.svg"
    source.write_text(report.to_json(SETUP, results))
    assert chart.main([str(source), str(out)]) == 0
    assert out.read_text() == chart.draw(SETUP, results)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot read"),
        *[(text, "is not a file from --json") for text in ("", "[]", '{"workloads": [{}]}')],
        (report.to_json(SETUP, []), "cannot write"),
    ],
    ids=["missing", "empty", "list", "no-fields", "no-folder"],
)
def test_bad_files(tmp_path, capsys, text, message):
    source = tmp_path / "in.json"
    if text is not None:
        source.write_text(text)
    with pytest.raises(SystemExit, match="2"):
        chart.main([str(source), str(tmp_path / "missing" / "out.svg")])
    assert message in capsys.readouterr().err


def test_a_run_draws_its_chart(tmp_path):
    pytest.importorskip("torch")
    workloads, out = Path(__file__).with_name("small.json"), tmp_path / "out.svg"
    options = ["--device=cpu", "--peers=eager", "--filter=gather/rows"]
    assert cli.main([*options, f"--workloads={workloads}", f"--chart={out}"]) == 0
    _, bars, texts = parse(out.read_text())
    assert len(bars) == 1
    assert "gather/rows" in texts
