"""Which checkouts the readers of Go code accept."""

import contextlib
import io
import subprocess
import tempfile
import unittest
from pathlib import Path

from generate.release import require


class Checkouts(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def git(self, *arguments):
        settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "core.hooksPath=none"]
        subprocess.run(["git", "-C", self.folder, *settings, *arguments], check=True, capture_output=True)

    def test_a_repository_must_be_at_the_tag(self):
        self.git("init")
        self.git("commit", "--allow-empty", "--message=release")
        self.git("tag", "v1.2.0")
        require(self.folder, "1.2.0")
        self.assertRaisesRegex(SystemExit, "is at v1.2.0, but the lab has v1.3.0", require, self.folder, "1.3.0")
        self.git("commit", "--allow-empty", "--message=later")
        self.assertRaisesRegex(SystemExit, "is at an untagged commit", require, self.folder, "1.2.0")

    def test_an_archive_goes_by_its_version_file(self):
        (self.folder / "version").mkdir()
        (self.folder / "version/VERSION").write_text("1.2.0\n")
        require(self.folder, "1.2.0")
        self.assertRaisesRegex(SystemExit, "is at v1.2.0", require, self.folder, "1.3.0")

    def test_one_that_does_not_tell_gets_a_warning(self):
        with contextlib.redirect_stderr(io.StringIO()) as said:
            require(self.folder, "1.2.0")
        self.assertIn("is taken for v1.2.0", said.getvalue())
