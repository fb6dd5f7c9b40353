"""plan -markdown, as GitHub's parser reads it."""

import json
import unittest
from pathlib import Path
from xml.etree import ElementTree

import cmarkgfm
from cmarkgfm.cmark import Options
from stage.folder import OVERLAP, Folder

CASE = Path(__file__).parent / "markdown"
HOSTILE = "`` ``` @everyone #1 <img src=x> [a](b) **c** | </details>\n```\n# d\n+ e"


def render(markdown):
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
    return ElementTree.fromstring(f"<page>{html}</page>")


class Markdown(unittest.TestCase):
    maxDiff = None

    def test_replacements_and_their_causes_come_first(self):
        folder = Folder(self, (CASE / "before.tf").read_text())
        folder.run("apply", "-auto-approve")
        folder.run("taint", "time_static.tainted")
        folder.write((CASE / "after.tf").read_text())
        ended = folder.run("plan", "-markdown", "-out=saved", "-detailed-exitcode", code=2, NO_COLOR="")
        self.assertEqual(ended.stdout, (CASE / "plan.md").read_text())
        self.assertNotIn("hidden-", ended.stdout)
        self.assertIn("Refreshing state...", ended.stderr)
        self.assertEqual(folder.run("show", "-markdown", "saved").stdout, ended.stdout)
        folder.run("apply", "saved")
        self.assertEqual(folder.run("plan", "-markdown").stdout, "### No changes\n")

    def test_text_stays_text(self):
        def main(keys, suffix):
            return f"""
            resource "terraform_data" "a" {{
              for_each         = toset({json.dumps(keys)})
              triggers_replace = "${{each.key}}{suffix}"
            }}"""

        folder = Folder(self, main([HOSTILE, HOSTILE + "gone"], ""))
        folder.run("apply", "-auto-approve")
        folder.write(main([HOSTILE], "`"))
        page = render(folder.run("plan", "-markdown").stdout)
        self.assertEqual([it.tag for it in page], ["h3", *["h4", "ul"] * 3, "details"])
        self.assertEqual([it.tag for it in page.find("details").iter()], ["details", "summary", "pre", "code"])
        self.assertEqual(page.find("ul[2]/li/code").text, f"terraform_data.a[{json.dumps(HOSTILE)}]")
        prose = "".join((it.text or "") * (it.tag != "code") + (it.tail or "") for it in page.iter())
        self.assertNotRegex(prose, "everyone|#1|img")
        self.assertNotRegex(page.find("details/pre/code").text, r"(?m)^\+ +e$")

    def test_a_large_plan_fits_a_comment_and_counts_what_it_leaves_out(self):
        # The instances of one block would be folded into one line.
        def main(name, count, version):
            block = 'resource "terraform_data" "{}{}" {{ triggers_replace = "{}" }}\n'
            return "".join(block.format(name * 200, n, f"{name}{version}") for n in range(count))

        folder = Folder(self, main("a", 250, 1) + main("b", 5, 1))
        folder.run("apply", "-auto-approve")
        folder.write(main("a", 250, 2) + main("c", 60, 1))
        text = folder.run("plan", "-markdown").stdout
        self.assertLessEqual(len(text.encode()), 60_000)
        page = render(text)
        headings = ["Replace, destroying first (250)", "Destroy (5)", "Create (60)"]
        self.assertEqual([it.text for it in page.iter("h4")], ["Root causes (255)", *headings])
        _, replaced, destroyed, *_ = (len(it) for it in page.iter("ul"))
        self.assertIn(f"… and {250 - replaced} more.", text)
        self.assertEqual(destroyed, 5)
        self.assertIn("There is no room for the details of", text)

    def test_ownership_warnings_are_in_it(self):
        page = render(Folder(self, OVERLAP).run("plan", "-markdown").stdout)
        self.assertEqual(page.find("h4").text, "Ownership warnings (1)")
        self.assertIn("aws_security_group.web and aws_security_group_rule.ssh", page.find("pre/code").text)

    def test_a_failure_prints_no_markdown(self):
        folder = Folder(self, 'output "a" { value = 1 / "b" }')
        for words, error in [(["plan"], "Invalid operand"), (["show"], "needs a plan"), (["show", "-json"], "share")]:
            ended = folder.run(*words, "-markdown", code=1)
            self.assertEqual(ended.stdout, "")
            self.assertIn(error, ended.stderr)
