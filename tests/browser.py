"""Opens an interception report in Chromium, and uses its player.

python tests/browser.py REPORT.html
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright


def use_player(page: Page) -> None:
    caption, slider = page.locator("output"), page.get_by_role("slider")
    expect(caption).not_to_contain_text("step 0:")

    page.get_by_role("button", name="Pause").click()
    paused = caption.inner_text()
    page.wait_for_timeout(400)
    expect(caption).to_have_text(paused)

    slider.fill("20")
    expect(caption).to_have_text("step 20: 0 of 10 tagged, 0 breached")
    for layer, fewest in [("groups", 5), ("attention", 20), ("pursuers", 20)]:
        box = page.get_by_label(layer, exact=True)
        shapes = page.locator(f".{box.input_value()}:visible")
        assert shapes.count() >= fewest, layer
        box.uncheck()
        expect(shapes).to_have_count(0)

    page.get_by_role("button", name="Play").click()
    expect(caption).not_to_contain_text("step 20:")


def main() -> None:
    address = Path(sys.argv[1]).resolve().as_uri()
    problems: list[str] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda sent: None if sent.url == address else problems.append(sent.url))
        page.goto(address)
        use_player(page)
        expect(page.get_by_role("columnheader", name="assign-lead")).to_be_visible()
        expect(page.locator("figure svg").first).to_be_visible()
    assert not problems, problems
    print("The report plays, pauses and scrubs, and loads nothing else.")


if __name__ == "__main__":
    main()
