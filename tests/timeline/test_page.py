"""The HTML report's timeline, driven in Chromium."""

import html
import json
import re

from pytest import approx

import scenario

# Zooms in on the middle, then points at what is there, and counts what each frame draws.
DRIVER = """<script>
const canvas = document.querySelector("#timeline-view canvas");
const {rows, draw, view} = canvas.timeline;
const context = canvas.getContext("2d"), fill = context.fillRect, frames = [], whole = view();
context.fillRect = (...box) => { frames[frames.length - 1]++; fill.apply(context, box); };
const frame = () => { frames.push(0); draw(); };
for (frame(); frames.length <= ZOOMS; frame())
  canvas.dispatchEvent(new KeyboardEvent("keydown", {key: "+"}));
const queue = rows.find((row) => row.label === "queue 0"), box = canvas.getBoundingClientRect();
canvas.dispatchEvent(new PointerEvent("pointermove",
  {clientX: box.left + box.width / 2, clientY: box.top + queue.top + 8}));
document.title = JSON.stringify({frames, width: box.width, whole, view: view(),
  labels: rows.map((row) => row.label), commands: queue.spans.count,
  tip: document.getElementById("timeline-tip").textContent});
</script>"""


def drive(trace, zooms):
    harness, page = trace.harness, trace.path.with_suffix(".html")
    harness.cltrail("report", "--html", page, trace.path)
    with page.open("a") as file:
        file.write(DRIVER.replace("ZOOMS", str(zooms)))
    dom = harness.run("chromium", "--headless", "--no-sandbox", "--disable-gpu",
                      "--disable-background-networking", "--window-size=1200,900",
                      f"--user-data-dir={harness.directory}/browser", "--dump-dom", page).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def test_a_frame_costs_pixels_not_commands_and_names_stay_text(harness):
    name = "</script><script>document.write(1)</script>"
    page = drive(scenario.invented(harness, f"k {name} 8 1 2000\n" * 200_000), 15)
    assert page["commands"] == 200_000
    assert {"phases", "queue 0", "launch duration"} <= set(page["labels"])
    assert 0 < min(page["frames"])
    assert max(page["frames"]) < page["width"] * len(page["labels"])
    assert page["view"]["to"] - page["view"]["from"] == approx(page["whole"]["to"] / 2**15)
    shown, time, launch = page["tip"].split("\n")
    assert shown == name and time.startswith("2 µs")
    assert int(launch.removeprefix("launch ")) == approx(100_000, abs=3)
