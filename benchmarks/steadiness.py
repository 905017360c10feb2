"""Many sessions on one server: the same results as alone, fair turns, and flat memory.

python -m benchmarks.steadiness FOLDER_OF_SCANS [SESSIONS [READS_EACH]]
"""

import os
import sys
import time
from pathlib import Path

import psutil
from playwright.sync_api import expect

from bussie.datasets.loading import load_dataset
from tests.support import chromium, served, upload, zipped

AT_ONCE, BATCH = 8, 30
SESSION_TTL_S = 1  # how long Streamlit keeps a closed session, here


def main(folder, sessions=50, reads_each=10):
    cases = load_dataset(Path(folder)).cases[:BATCH]
    files = [{case.file.parts[-1]: case.file.read_bytes()} for case in cases]
    settings = os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(SESSION_TTL_S)}
    expect.set_options(timeout=180_000)
    with chromium() as browser, served(env=settings) as (url, process):

        def session(path=""):
            page = browser.new_page()
            page.set_default_timeout(180_000)
            page.goto(f"{url}/{path}")
            return page

        def result(page, file):
            expect(page.locator("[data-testid=stMain]")).to_contain_text(next(iter(file)))
            expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
            return page.locator(".verdict").inner_text(), page.locator("image.heat").get_attribute(
                "href"
            )

        def read_all(own):
            page, results = session(), []
            for file in own:
                upload(page, file)
                results.append(result(page, file))
            page.close()
            return results

        def memory():
            time.sleep(SESSION_TTL_S + 1)
            read_all(files[:1])  # Streamlit drops closed sessions when another arrives
            return psutil.Process(process.pid).memory_info().rss

        alone = read_all(files[:AT_ONCE])
        pages = [session() for _ in range(AT_ONCE)]
        for page in pages:
            page.locator("input[type=file]").wait_for(state="attached")
        for page, file in zip(pages, files, strict=False):
            upload(page, file)
        same = sum(
            result(p, f) == expected for p, f, expected in zip(pages, files, alone, strict=False)
        )
        private = sum(page.get_by_text("Open scans (1)").count() for page in pages)
        print(f"{AT_ONCE} sessions at once: {same} as alone, {private} see only their own scan")

        batch = session("batch")
        upload(batch, {"scans.zip": zipped({k: v for file in files for k, v in file.items()})})
        batch.get_by_role("button", name="Read all").click()
        expect(batch.get_by_text("Reading scans")).to_be_visible()
        started = time.perf_counter()
        upload(pages[0], files[-1])
        result(pages[0], files[-1])
        state = "still running" if batch.get_by_text("Reading scans").count() else "finished"
        print(f"A read during a batch took {time.perf_counter() - started:.1f} s; batch {state}")
        expect(batch.get_by_text("refused (model")).to_be_visible()
        for page in (*pages, batch):
            page.close()

        before = memory()
        for number in range(sessions):
            read_all([files[(number + at) % len(files)] for at in range(reads_each)])
            if number % 10 == 9:
                print(f"{number + 1} sessions: {memory() / before - 1:+.1%}", flush=True)
        after = memory()
        print(
            f"After {sessions * reads_each} reads in {sessions} closed sessions: "
            f"{before / 1e9:.2f} GB to {after / 1e9:.2f} GB, {after / before - 1:+.1%}"
        )


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
