"""A shell with job control, on an emulated terminal."""

import contextlib
import fcntl
import os
import subprocess
import termios

import pyte

from stage.folder import FIRMA, eventually


class Terminal:
    def __init__(self, folder, rows=24, columns=100):
        self.keyboard, device = os.openpty()
        os.set_blocking(self.keyboard, False)
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.resize(rows, columns)
        self.shell = subprocess.Popen(
            ["bash", "--norc", "--noediting", "-i"],
            cwd=folder.path,
            env=folder.env | {"FIRMA": FIRMA, "TERM": "xterm", "PS1": "ready> ", "HISTFILE": "", "NO_COLOR": ""},
            stdin=device,
            stdout=device,
            stderr=device,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(device)
        # The hang-up ends the shell and its jobs.
        folder.test.addCleanup(self.shell.wait)
        folder.test.addCleanup(os.close, self.keyboard)
        self.expect("ready>")

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        termios.tcsetwinsize(self.keyboard, (rows, columns))

    def press(self, keys):
        os.write(self.keyboard, keys.encode())

    def text(self):
        """All that a person could scroll through."""
        with contextlib.suppress(BlockingIOError):
            while data := os.read(self.keyboard, 1 << 16):
                self.raw += data
                self.stream.feed(data)
        rows = [*self.screen.history.top, *(self.screen.buffer[row] for row in range(self.screen.lines))]
        lines = ("".join(row[column].data for column in range(self.screen.columns)) for row in rows)
        return "\n".join(line.rstrip() for line in lines).rstrip()

    def expect(self, *texts):
        eventually(lambda: all(text in self.text() for text in texts), self.text)
        return self.text()

    def expect_prompt(self):
        eventually(lambda: self.text().endswith("ready>"), self.text)
        return self.text()
