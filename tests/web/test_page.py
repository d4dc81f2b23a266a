"""The page in real Chromium: `pytest -m browser`."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

from patchwood.demo.drawing import KINDS, draw_archive
from tests.helpers import QUICK_JOB, SLOW, draw, encode, run_job, zipped
from tests.web.browsing import KEY, PREDICT_KEY, button, dialog, drop, heading, link, unlock, visit, write_files

pytestmark = pytest.mark.browser

# Its file's path is too long for a plain tar header.
MISLABELLED = f"bricks/{'très ' * 20}faux.jpg"
AWKWARD_NAME = """it's a "$(wave)", too;.jpg"""


def test_the_whole_loop(page, locked, tmp_path):
    files = {f"{kind}/{seed}.jpg": draw(kind, seed) for kind in KINDS for seed in range(8)}
    files |= {MISLABELLED: draw("waves", 50), "waves/empty.jpg": b""}
    write_files(tmp_path, {AWKWARD_NAME: draw("waves", 99)})

    add_folder(page, write_files(tmp_path / "surfaces", files))
    assert locked.get("/v1/datasets/surfaces").json()["classes"] == dict.fromkeys(KINDS, 8) | {"bricks": 9}
    cancel_training(page, locked)
    train_and_read_the_report(page, locked)
    relabel_and_train_again(page, locked)
    try_a_picture(page, tmp_path / AWKWARD_NAME)
    look_inside(page, locked)
    roll_back_and_ship(page, locked, tmp_path)


def add_folder(page, folder):
    visit(page, "")
    drop(page, folder)
    expect(page.get_by_label("Dataset")).to_have_value("surfaces")
    button(page, "Upload").click()
    expect(dialog(page)).to_contain_text("Added 33 pictures")
    expect(dialog(page)).to_contain_text("surfaces/waves/empty.jpg")
    button(page, "Done").click()
    expect(page.locator(".mosaic img")).to_have_count(24)
    expect(page.locator(".mosaic img").first).to_have_js_property("naturalWidth", 256)


def train_with(page, method, params):
    button(page, "Options…").click()
    page.get_by_label("Method").select_option(method)
    page.get_by_label("Parameters").fill(json.dumps(params))
    button(dialog(page), "Train").click()


def cancel_training(page, locked):
    train_with(page, "forest", SLOW)
    expect(page.locator(".stage")).to_contain_text(re.compile(r"\d+% · \w+"))
    button(page, "Cancel training").click()
    expect(page.get_by_role("status")).to_contain_text("cancelled")
    assert locked.get("/v1/jobs").json()["items"][0]["status"] == "cancelled"
    page.go_back()


def train_and_read_the_report(page, locked):
    button(page, "Train").click()
    expect(heading(page, "Confusion")).to_be_visible()
    report = locked.get("/v1/models/surfaces/report").json()
    expect(page.locator(".figures .value").first).to_have_text(f"{report['accuracy']:.1%}")
    expect(page.locator(".note").first).to_contain_text("Trained on SIFT")
    link(page, "1 picture of bricks taken for waves").click()
    expect(page.locator(".picture .file")).to_have_text([f"surfaces/{MISLABELLED}"])
    page.go_back()


def relabel_and_train_again(page, locked):
    link(page, "Mislabels").click()
    suspect = page.locator(".picture", has_text="faux.jpg")
    button(suspect, "Relabel as waves").click()
    expect(suspect).to_contain_text("Now waves")
    page.reload()
    expect(suspect).to_contain_text("Now waves")
    button(page, "Train again").click()
    expect(page.get_by_label("Version")).to_have_value("2")
    assert locked.get("/v1/models/surfaces/versions/active").json()["pictures"] == [8, 8, 8, 9]


def try_a_picture(page, picture):
    link(page, "Try it").click()
    drop(page, picture)
    expect(page.get_by_alt_text("Heat map for waves")).to_have_js_property("naturalWidth", 512)
    page.get_by_role("button", name="bricks").click()
    expect(page.get_by_alt_text("Heat map for bricks")).to_be_visible()

    lines = page.locator(".command code").all_text_contents()
    assert KEY not in page.content()
    shell = {"shell": True, "cwd": picture.parent, "env": os.environ | {"KEY": KEY, "no_proxy": "*"}}
    answer, _ = (subprocess.check_output(line, **shell) for line in lines)
    confidence = json.loads(answer)["results"][0]["confidence"]
    expect(heading(page, f"waves {confidence:.1%}")).to_be_visible()
    assert (picture.parent / "why.png").read_bytes().startswith(b"\x89PNG")


def look_inside(page, locked):
    link(page, "MAP weights").click()
    page.get_by_label("Class").select_option("waves")
    weights = locked.get("/v1/models/surfaces/map-weights").json()["forests"][0]["classes"]["waves"]
    expect(page.locator(".bars li")).to_contain_text([f"{weight:.1%}" for weight in weights])

    link(page, "Sub-categories").click()
    expect(page.locator(".empty")).to_contain_text("finds no sub-categories")
    link(page.locator(".empty"), "surfaces").click()
    train_with(page, "subcategory", {"words": 20, "restarts": 1})
    link(page, "Sub-categories").click()
    found = locked.get("/v1/models/surfaces/subcategories").json()
    expect(page.locator(".gallery")).to_have_count(sum(len(own["groups"]) for own in found["classes"].values()))
    expect(page.locator(".picture img").first).to_be_visible()


def roll_back_and_ship(page, locked, folder):
    link(page, "Versions").click()
    second = page.get_by_role("listitem").filter(has_text="Version 2")
    button(second, "Make active").click()
    expect(second.locator(".badge")).to_have_text("active")
    assert locked.get("/v1/models/surfaces").json()["active_version"] == 2

    with page.expect_download() as download:
        button(second, "Export").click()
    download.value.save_as(folder / "copy.patchwood")
    link(page, "Patchwood").click()
    with page.expect_file_chooser() as chooser:
        button(page, "Import a model").click()
    chooser.value.set_files(folder / "copy.patchwood")
    button(page, "Import").click()
    expect(heading(page, "copy")).to_be_visible()
    assert locked.get("/v1/models/copy/export").content == locked.get("/v1/models/surfaces/export").content


def test_it_asks_until_it_has_the_full_key_and_can_forget_it(page):
    page.goto("/")
    unlock(page, "guess")
    expect(dialog(page)).to_contain_text("That key is wrong")
    unlock(page, PREDICT_KEY)
    expect(dialog(page)).to_contain_text("needs the full key")
    page.keyboard.press("Escape")
    button(page, "Try again").click()
    unlock(page)
    expect(heading(page, "Datasets")).to_be_visible()
    button(page, "Forget key").click()
    expect(dialog(page)).to_contain_text("This server needs a key")


def test_a_refused_upload_can_be_put_right_and_failures_say_what_to_do(page, locked, name, tmp_path):
    visit(page, f"datasets/{name}")
    expect(page.get_by_role("main")).to_contain_text(f"There is no dataset '{name}'")
    link(page, "All datasets and models").click()
    drop(page, write_files(tmp_path, {f"{name}.jpg": draw("waves", 0)}) / f"{name}.jpg")
    button(page, "Upload").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("label")
    page.get_by_role("combobox", name="Label").fill("waves")
    button(page, "Upload").click()
    button(page, "Done").click()
    expect(page.locator(".note")).to_contain_text("at least two classes")

    page.context.set_offline(True)
    link(page, "Patchwood").click()
    expect(page.get_by_role("main")).to_contain_text("cannot be reached")


def test_labels_stay_text_and_the_keyboard_can_relabel_merge_and_delete(page, locked, name):
    markup = "<img src=x onerror=alert(1)> a&b=#?"
    for seed, label in enumerate([markup, markup, markup, "constructor"]):
        locked.post(f"/v1/datasets/{name}/images", params={"label": label}, content=draw("waves", seed))

    def classes():
        return locked.get(f"/v1/datasets/{name}").json()["classes"]

    def press(target):
        target.wait_for()
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {target}")

    def enter(field, text):
        expect(field).to_be_focused()
        field.fill(text)
        page.keyboard.press("Enter")

    visit(page, f"datasets/{name}")
    press(page.get_by_role("link", name=markup))
    expect(heading(page, markup)).to_be_focused()
    press(page.locator(".opener").nth(0))
    enter(page.get_by_label("New label"), "constructor")
    expect(page.locator(".picture").first).to_contain_text("Now constructor")

    press(page.locator(".opener").nth(1))
    press(button(dialog(page), "Delete…"))
    expect(button(dialog(page), "Cancel")).to_be_focused()
    assert classes() == {markup: 2, "constructor": 2}
    press(button(page, "Delete"))
    expect(page.locator(".title")).to_contain_text("1 picture in")

    press(button(page, "Rename or merge…"))
    enter(page.get_by_label("New name"), "constructor")
    press(button(page, "Merge"))
    expect(heading(page, "constructor")).to_be_visible()
    assert classes() == {"constructor": 3}


def test_a_large_dataset_is_fetched_only_as_far_as_it_is_scrolled(page, locked, name):
    noise = np.random.default_rng(0).integers(0, 256, (500, 8, 8), np.uint8)
    files = {f"{max(i - 299, 0)}/{i}.png": encode(pixels) for i, pixels in enumerate(noise)}
    locked.post(f"/v1/datasets/{name}/images", content=zipped(files)).raise_for_status()
    fetched = []
    page.on("request", lambda request: "/content" in request.url and fetched.append(request.url))

    visit(page, f"datasets/{name}")
    expect(page.locator(".mosaic img").nth(10)).to_be_attached()
    page.get_by_label("Find a class").fill("200")
    expect(page.locator(".classes li")).to_have_count(1)
    page.goto(f"/#/datasets/{name}?label=0")
    expect(page.locator(".picture img").nth(10)).to_be_attached()
    expect(page.locator(".picture")).to_have_count(48)
    assert len(fetched) < 100
    page.keyboard.press("End")
    expect(page.locator(".picture").nth(95)).to_be_attached()


def test_no_view_is_wider_than_a_phone(page, locked, name):
    locked.post(f"/v1/datasets/{name}/images", content=draw_archive(range(3)))
    locked.post(f"/v1/datasets/{name}/images", params={"label": "W" * 200}, content=draw("waves", 9))
    run_job(locked, dataset=name, **QUICK_JOB)
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, "")
    tabs = [f"models/{name}/{tab}" for tab in ("report", "mislabels", "try", "weights", "versions")]
    for route in ["", f"datasets/{name}", f"datasets/{name}?label={'W' * 200}", *tabs]:
        page.goto(f"/#/{route}")
        page.reload()
        expect(page.locator(".title")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, route


def test_the_api_reference_works_with_no_other_host(page):
    page.goto("/docs")
    page.get_by_text("/healthz", exact=True).click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')


def test_a_project_shows_its_name_and_its_untagged_pictures(page, locked):
    title = "<b>Käse</b> & Brot"
    projects = "/customvision/v3.3/training/projects"
    project = locked.post(projects, params={"name": title}).json()
    locked.post(f"{projects}/{project['id']}/images", files={"imageData": ("a.jpg", draw("waves", 0))})
    visit(page, "")
    page.get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title)).to_be_visible()
    expect(page.locator("main")).to_contain_text(project["id"])

    button(page, "Open a.jpg").click()
    page.get_by_label("New label").fill("waves")
    button(page, "Relabel").click()
    expect(page.locator(".picture .status")).to_have_text("Now waves")
    assert locked.get(f"/v1/datasets/{project['dataset']}").json()["classes"] == {"waves": 1}
