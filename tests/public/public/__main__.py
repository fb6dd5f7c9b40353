"""The command line."""

import argparse
import fnmatch
import sys
from pathlib import Path

from lab.engine import Failure

from . import engines, tree
from .checks import Checks

EXAMPLES = Path(__file__).resolve().parent.parent / "examples.txt"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/public/run", description="Compares firma with Terraform.")
    parser.add_argument("check", choices=["validate", "examples"])
    parser.add_argument("firma", type=Path, help="the program to test")
    parser.add_argument("checkouts", type=Path, help="a folder of repositories, each under its own name")
    parser.add_argument("work", type=Path, help="a folder for copies, and for Terraform's answers, which are reused")
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="only these folders, such as '*vpc/examples/*'")
    parser.add_argument("--aws", default="5.27.0", help="the version of the AWS provider")
    return parser.parse_intermixed_args()


def main() -> int:
    options = arguments()
    work = options.work.resolve() / f"aws-{options.aws}"
    tree.copy(options.checkouts, work / "tree")
    checks = Checks(
        engines.firma(options.firma.resolve(), options.aws, work), engines.terraform(options.aws, work), work
    )
    names = tree.folders(work / "tree")
    if options.patterns:
        names = [name for name in names if any(fnmatch.fnmatch(name, it) for it in options.patterns)]
    elif options.check == "examples":
        names = [line for line in EXAMPLES.read_text().splitlines() if not line.startswith("#")]
    failed = 0
    for name in names:
        try:
            problems, agreed = checks.validate(name) if options.check == "validate" else checks.example(name)
        except Failure as failure:
            problems, agreed = [str(failure)[:3000]], "stopped"
        print("\n  ".join([f"{'FAIL' if problems else 'PASS'} {name}: {agreed}", *problems]), flush=True)
        failed += bool(problems)
    print(f"{len(names) - failed} passed, {failed} failed")
    return 1 if failed or not names else 0


sys.exit(main())
