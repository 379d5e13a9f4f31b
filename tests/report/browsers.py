"""Start the system's Chromium, or with ODDROWS_TEST_BROWSER=firefox its Firefox."""

import os
import shutil

import pytest

BROWSER = os.environ.get("ODDROWS_TEST_BROWSER")
PROGRAMS = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
# Playwright turns off updates and most telemetry. These stop the rest, and no name resolves.
CHROMIUM_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]
FIREFOX_OFFLINE = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.unified": False,
}
# As in Playwright's Chromium, Back loads the page again and a scroll bar takes no room.
FIREFOX_PAGES = {"browser.sessionhistory.max_total_viewers": 0, "ui.useOverlayScrollbars": 1}

emulates_media = pytest.mark.skipif(BROWSER == "firefox", reason="Firefox emulates no media")


def launch(playwright, downloads):
    name = BROWSER or "chromium"
    if not (path := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
        (pytest.fail if BROWSER else pytest.skip)(f"no {name} on the PATH")
    if name == "chromium":
        return playwright.chromium.launch(executable_path=path, args=CHROMIUM_OFFLINE)
    # This channel speaks WebDriver BiDi, so it needs no patched Firefox.
    browser = playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=path,
        firefox_user_prefs=FIREFOX_OFFLINE | FIREFOX_PAGES,
        downloads_path=downloads,
    )
    browser.downloads = downloads
    return browser


def save(page, button, path):
    """Press a button, and keep the file that it downloads."""
    if BROWSER != "firefox":
        with page.expect_download() as waiting:
            page.click(button)
        waiting.value.save_as(path)
        return
    # Over BiDi, Playwright does not report the download of a blob, so we watch the folder.
    page.click(button)
    for _ in range(400):
        files = list(page.context.browser.downloads.iterdir())
        if len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size:
            shutil.move(files[0], path)
            return
        page.wait_for_timeout(50)
    pytest.fail("nothing was downloaded")
