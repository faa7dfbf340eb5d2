"""The page's flows, in Chromium. SPECIMEN_SCREENSHOTS names a folder for pictures of them."""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest
from benchmarks.servers import ended, submit
from playwright.sync_api import expect, sync_playwright

import specimen
from service.asking import zipped

HOSTILE = "<script>window.hit=1</script><img src=x onerror=window.hit=1>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def page(browser):
    """It may raise no error, run no user's script, and ask no other host."""
    context = browser.new_context(
        viewport={"width": 1360, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    )
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    page.on(
        "request", lambda r: re.match(r"(blob:)?http://127\.0\.0\.1:|data:", r.url) or faults.append(r.url)
    )
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    assert not faults and not page.evaluate("window.hit")
    context.close()


def fits_both_widths(page, name):
    for width in (390, 1360):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("SPECIMEN_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{width}.png"), full_page=width < 400)


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_compose_follow_browse_and_download(page, service, program, tmp_path):
    page.goto(service.url)
    preview = page.locator(".stage image")
    before = preview.get_attribute("href")
    page.get_by_label("utopia-passport").check()
    expect(preview).not_to_have_attribute("href", before)
    fits_both_widths(page, "compose")

    people = tmp_path / "it's people.csv"
    people.write_text(f"surname,sex,birth_date,note\nBerg,F,1990-01-02,=1+1\nLind,Q,1985-03-04,{HOSTILE}\n")
    page.get_by_label("From a file").check()
    page.get_by_label("CSV, TSV").set_input_files(people)
    expect(page.locator("tr.bad")).to_have_count(1)
    expect(page.locator("tr.bad")).to_contain_text(f"{HOSTILE}sex: 'Q' is not a sex")
    fits_both_widths(page, "bad-rows")

    people.write_text("surname,note\n" + "".join(f"Berg,{note}\n" for note in (HOSTILE, "=1+1") * 15))
    page.get_by_label("CSV, TSV").set_input_files([])
    page.get_by_label("CSV, TSV").set_input_files(people)
    page.get_by_label("inpaint-rewrite").fill("40")
    page.get_by_label("Write masks").check()
    expect(page.locator(".stage.stale, tr.bad")).to_have_count(0)
    click(page, "Copy as curl")
    command = page.evaluate("navigator.clipboard.readText()")
    program("curl")
    copied = json.loads(
        subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, check=True).stdout
    )

    click(page, "Generate batch")
    expect(page.locator(".state.done")).to_be_visible()
    id = page.url.rpartition("/")[2]
    assert service.http.get(f"/v1/batches/{id}").json()["request"] == copied["request"]
    expect(page.locator(".tile svg")).to_have_count(24)
    click(page, "Show more")
    expect(page.locator(".tile svg")).to_have_count(30)
    page.mouse.wheel(0, -9000)
    fits_both_widths(page, "gallery")
    page.get_by_label("Label", exact=True).select_option("attack")
    expect(page.locator(".tile .tampered rect")).to_have_count(12)
    expect(page.locator(".tile")).to_have_count(12)
    page.get_by_label("Another column").fill(f"note={HOSTILE}")
    page.keyboard.press("Enter")
    expect(page.locator(".tile")).not_to_have_count(12)
    page.locator(".tile:has(svg)").first.click()
    expect(page.locator("dialog")).to_contain_text(HOSTILE)
    fits_both_widths(page, "image")
    click(page, "Close")
    with page.expect_download() as download:
        click(page, "Download")
    assert "manifest.json" in zipfile.ZipFile(download.value.path()).namelist()
    page.get_by_role("link", name="Jobs").click()
    expect(page.locator(f"a[href$='{id}']")).to_be_visible()
    fits_both_widths(page, "jobs")


def test_upload_samples_and_watch_a_tuning(page, service, tmp_path):
    hidden = {"text.surname.offset_x": 3, "text.softness": 0.9}
    samples = specimen.generate(tmp_path / "samples", count=3, parameters=hidden, workers=1).folder
    page.goto(f"{service.url}/#/tune")
    page.get_by_label("Zip of samples").set_input_files(
        {"name": "s.zip", "mimeType": "application/zip", "buffer": zipped(samples)}
    )
    page.get_by_label("Call them").fill("from-the-page")
    click(page, "Upload")
    expect(page.get_by_role("cell", name="from-the-page")).to_be_visible()
    page.get_by_label("Template", exact=True).select_option("utopia-id")
    page.get_by_label("Profile's name").fill("from-the-page")
    page.get_by_label("Trials").fill("6")
    fits_both_widths(page, "tune")
    click(page, "Start tuning")
    expect(page.locator(".chart circle")).to_have_count(7)
    cells = page.get_by_role("row", name="SSIM of the text").get_by_role("cell")
    expect(cells).to_have_count(3)
    before, after = cells.all_inner_texts()[1:]
    assert float(after) > float(before)
    expect(page.frame_locator("iframe").locator("img").first).to_be_attached()
    fits_both_widths(page, "tuning")


def test_score_a_batch_and_read_the_report(page, service, vendor):
    request = {"count": 40, "attacks": {"crop-replace": 0.5}, "balance": {"note": [HOSTILE, "=1+1"]}}
    ended(service.http, batch := submit(service.http, "batches", request))
    vendor.answer = lambda body: len(body) % 100 / 100
    page.goto(f"{service.url}/#{batch.removeprefix('/v1')}")
    click(page, "Score it")
    page.get_by_label("Name", exact=True).fill("on-the-page")
    page.get_by_label("A service's URL").fill(vendor.url)
    page.get_by_label("Its higher score means").select_option("attack")
    click(page, "Add detector")
    page.get_by_label("on-the-page").check()
    fits_both_widths(page, "score")
    click(page, "Score and report")
    report = page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text("BPCER")
    expect(report).to_contain_text(HOSTILE[:30])
    fits_both_widths(page, "report")
    report.get_by_role("link", name="Errors in detail").click()
    expect(report.get_by_role("heading", name="Errors in detail")).to_be_in_viewport(timeout=20_000)
    scoring = service.http.get("/v1/scorings").json()["items"][0]
    assert "'=1+1" in service.http.get(scoring["files"]["scores.csv"]).text


def test_with_keys_the_page_asks_for_one_and_downloads_still_work(page, start):
    service = start("keyed", "serve", "--workers", "1")
    secret = service.command("keys", "add", "ada")["key"]
    page.goto(service.url)
    page.get_by_label("API key").fill("wrong")
    click(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("wrong or revoked")
    page.get_by_label("API key").fill(secret)
    click(page, "Sign in")
    page.get_by_label("Documents").fill("2")
    click(page, "Copy as curl")
    assert "$SPECIMEN_API_KEY" in (command := page.locator("pre").inner_text()) and secret not in command
    click(page, "Generate batch")
    expect(page.locator(".tile svg")).to_have_count(2)
    with page.expect_download() as download:
        click(page, "Download")
    assert secret not in download.value.url and zipfile.is_zipfile(download.value.path())


def test_the_api_docs_need_no_other_host(page, service):
    page.goto(f"{service.url}/docs")
    expect(page.get_by_text("Generate a batch")).to_be_visible()
