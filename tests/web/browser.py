"""Drives one tab of headless Chromium by its DevTools protocol, over a pair of pipes."""

import base64
import json
import os
import select
import subprocess
import tempfile
from pathlib import Path
from typing import Any

FLAGS = ("--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-quic", "--disable-extensions", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND")
PATIENCE_S = 120
CONTROL = 2  # Among the protocol's modifiers.

# A picture asks for a frame when it changes, and is painted in that one.
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
IS_SHOWN = """new Promise(done => setTimeout(done, 5)).then(() =>
    !!document.querySelector('main') || !document.getElementById('archive'))"""


class Browser:
    """`complaints` gathers uncaught exceptions and what the console says, and `requests` the
    address of all that was asked for."""

    def __init__(self, width: int = 1280, height: int = 800) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="tare-browser-",
                                                  ignore_cleanup_errors=True)
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []  # It has none for root.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", "chromium",
             *FLAGS, *sandbox, f"--user-data-dir={self.folder.name}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread = b""
        self.last_id = 0
        self.session: dict[str, str] = {}
        self.complaints: list[str] = []
        self.requests: list[str] = []
        self.has_loaded = False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(width, height)

    def close(self) -> None:
        self.process.communicate(timeout=PATIENCE_S)  # It ends when its pipe does.
        self.folder.cleanup()

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            if not select.select([self.process.stdout], [], [], PATIENCE_S)[0]:
                raise TimeoutError(f"chromium does not answer; it said {self.complaints}")
            if not (more := self.process.stdout.read(1 << 20)):
                raise EOFError("chromium has ended, or is not installed")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.complaints.append(json.dumps(details)[:1000])
        elif event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        self.has_loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def settle(self) -> None:
        self.evaluate(PAINTED)

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, page: Path, address: str = "") -> None:
        """Loads the page afresh, even if it is open."""
        self.has_loaded = False
        self.call("Page.navigate", url=f"{page.as_uri()}?{self.last_id}#{address}")
        while not self.has_loaded:
            self.receive()
        while not self.evaluate(IS_SHOWN):
            if self.complaints:
                raise RuntimeError(f"the page did not start: {self.complaints}")
        self.settle()

    def back(self) -> None:
        self.evaluate("new Promise(done => { addEventListener('popstate', () => done()); "
                      "history.back(); })")
        self.settle()

    def point(self, selector: str, x: float = 0.5, y: float | None = None) -> dict[str, float]:
        """In an element: x is a fraction of its width, and y pixels from its top."""
        box = self.evaluate(f"""(element => (element.scrollIntoView({{ block: 'nearest' }}),
            element.getBoundingClientRect().toJSON()))(
            document.querySelector({json.dumps(selector)}))""")
        return {"x": box["x"] + x * box["width"],
                "y": box["y"] + (box["height"] / 2 if y is None else y)}

    def hover(self, point: dict[str, float]) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)

    def drag(self, start: dict[str, float], end: dict[str, float]) -> None:
        self.hover(start)
        for kind, point in (("Pressed", start), ("Moved", end), ("Released", end)):
            self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", button="left",
                      buttons=int(kind != "Released"), clickCount=1, **point)
        self.settle()

    def click(self, selector: str, x: float = 0.5, y: float | None = None) -> None:
        point = self.point(selector, x, y)
        self.drag(point, point)

    def turn_wheel(self, point: dict[str, float], delta: float, modifiers: int = 0) -> None:
        self.call("Input.dispatchMouseEvent", type="mouseWheel", deltaX=0, deltaY=delta,
                  modifiers=modifiers, **point)
        self.settle()

    def press(self, *keys: str) -> None:
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            code = {"Tab": 9, "Enter": 13, "Escape": 27}.get(key, 0)
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=code)
        self.settle()

    def rush(self, *events: tuple[str, str, dict[str, Any]]) -> None:
        """Sends events with no frame between them, as they come on a busy machine. Each is a
        class, a type and options, and goes to the canvas or, if it is a key, to what has focus."""
        self.evaluate(f"""for (const [kind, type, options] of {json.dumps(events)})
            (options.key ? document.activeElement : document.querySelector('canvas[tabindex]'))
                .dispatchEvent(new window[kind](type, {{ bubbles: true, cancelable: true,
                                                        ...options }}))""")
        self.settle()

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
