"""What a user does in a browser."""

KEY, PREDICT_KEY = "opens-everything", "only-predicts"


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def link(place, name):
    return place.get_by_role("link", name=name, exact=True)


def heading(place, name):
    return place.get_by_role("heading", name=name, exact=True)


def dialog(page):
    return page.get_by_role("dialog").last


def unlock(page, key=KEY):
    page.get_by_label("Key").and_(page.locator("input")).fill(key)
    page.keyboard.press("Enter")


def visit(page, route):
    page.goto(f"/#/{route}")
    unlock(page)


def drop(page, *paths):
    """Drag files or folders in from the desktop. A scripted event could not carry a folder."""
    page.locator(".dropzone").wait_for()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 200, "y": 200, "data": data})


def write_files(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
