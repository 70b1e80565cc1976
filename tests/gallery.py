"""gallery.py REPORTS DOCS: photographs a picture from each report under REPORTS, for `make gallery`."""
import json
import sys
import tempfile
from pathlib import Path

from browser import Browser

# Words from the title of the picture to take, where that is not the first.
CHOSEN = {"cooled-plate-duct": "u on", "cooled-plate-overload": "over time", "decay-chain": "tce",
          "graetz": "u on y", "henry": "c", "joule-heating": "T", "leveque": "over time", "mixer": "dye",
          "pump-and-treat-plume": "over time", "rotating-hill": "over time", "theis": "along"}


def main(reports, docs):
    with tempfile.TemporaryDirectory() as profile, Browser(profile) as browser:
        browser.emulate(1120, "light")
        for report in sorted(reports.rglob("report.html")):
            name = "-".join(dict.fromkeys(report.parent.relative_to(reports).parts))
            browser.open(report)
            if name == "heat-sink":
                browser.evaluate("document.querySelectorAll('figure:nth-child(n + 3), .columns ~ *')"
                                 ".forEach(element => element.remove())")
                (docs / "report.png").write_bytes(browser.photograph("document.body"))
            figure = f"""[...document.querySelectorAll('figure')].find(
                figure => figure.firstChild.textContent.includes({json.dumps(CHOSEN.get(name, ''))}))"""
            (docs / "gallery" / f"{name}.png").write_bytes(browser.photograph(figure, scale=0.75, margin=6))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
