import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("matplotlib", reason="reports need the extra `report`")
CHARTS = ["shares", "memory", "timeline", "cores", "roofline"]
REQUEST = "dynamic_quant --shape 100,1001 --checks basic --report page.html"
OPERATOR = """
import aicore_emu as ae
import aicore_emu.lang as asc

@asc.kernel
def kernel(x):
    asc.TPipe().init_buffer(asc.TBuf(name="<script>$_$</script>"), 300000)

operator = ae.find_operator("dynamic_quant").replace(name="<img src=x>", kernel=kernel)
"""
MEASURE = """<script>
document.title = "sizes " + [...document.querySelectorAll("section > svg")].map(
  it => [it.parentNode.id, it.clientWidth, it.clientHeight, it.querySelectorAll("text").length]
).join(" ") + " overflow " + (document.documentElement.scrollWidth > innerWidth)</script>"""


def test_the_page_is_whole_and_loads_nothing(cli):
    report = cli(f"run {REQUEST} --json").json
    page = Path("page.html").read_text("utf-8")
    assert re.findall(r'<section id="(\w+)"', page) == [
        *CHARTS[:3],
        "lines",
        *CHARTS[3:],
        "tiling",
        "request",
    ]
    for words in (f"{report['profile']['us']:.2f}", "4 head cores: 3 rows", "rowPerTailCore"):
        assert words in page
    assert not re.search(r'<script|<link|<img|src=|href="[^#]|url\([^#]', page)


def test_a_faulty_launch_has_a_page_in_which_names_stay_text(cli):
    Path("mine.py").write_text(OPERATOR)
    assert cli("run mine.py --shape 1,64 --python --checks basic --report page.html").status == 1
    page = Path("page.html").read_text("utf-8")
    assert "error[capacity]" in page
    assert "&lt;script&gt;$_$&lt;/script&gt;</text>" in page
    assert not re.search("<script|<img", page)


def test_the_charts_show_in_a_browser(cli, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("there is no chromium on PATH")
    cli(f"estimate {REQUEST}")
    # The page forbids scripts, and this copy needs one to measure itself.
    page = Path("page.html").read_text("utf-8").replace("default-src 'none';", "")
    Path("page.html").write_text(page + MEASURE, "utf-8")
    quiet = "gpu", "quic", "background-networking", "component-update", "sync"
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", "--window-size=1200,900", "--dump-dom"]
    command = [browser, *flags, (tmp_path / "page.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout.decode()
    sizes, overflow = re.search("<title>sizes (.*) overflow (.*)</title>", shown).groups()
    charts = [chart.split(",") for chart in sizes.split()]
    assert [name for name, *_ in charts] == CHARTS
    assert all(int(w) > 400 and int(h) > 100 and int(words) > 4 for _, w, h, words in charts)
    assert overflow == "false"
