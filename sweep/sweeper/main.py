"""The command line: choose a corpus and faults, run the rounds, report."""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lab.entering import enter_lab, find_program

from .aws import AWS
from .bench import Bench
from .cloud import Cloud
from .control import Control
from .play import LAGS, LOSSES, Round, Sweep
from .refusals import WORDINGS
from .refused import RefusedRound, refused_rounds
from .refused_verdict import play_refused
from .twin import twin_rounds
from .verdict import UNSAFE, Kind, Verdict
from .workspace import UPDATE, Corpus, RigError, Write

SWEEP = Path(__file__).resolve().parent.parent
CORPORA = {"aws": SWEEP / "corpus", "azure": SWEEP / "azure"}
REMARK_WIDTH = 110


@dataclass
class Measure:
    """One fault, on one kind of write."""

    title: str
    left_out: list[Verdict] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    pauses: bool = False
    """Its rounds spend minutes in which they need no job."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sweep/run", description="Apply a corpus under faults, and judge it.")
    parser.add_argument("engine", help="a path, or a command such as terraform")
    parser.add_argument("folders", nargs="*", metavar="FOLDER", help="a path, or a name in the corpus (all of it)")
    parser.add_argument("--fault", choices=[*LAGS, *LOSSES, "refused", "twin"], action="append", help="(flicker)")
    parser.add_argument("--write", type=Write, choices=list(Write), action="append", help="that it meets (create)")
    parser.add_argument("--safe", action="store_true", help="exit 0 if nothing is unsafe, whatever is unfinished")
    parser.add_argument("--wording", choices=WORDINGS, action="append", help="of a refusal (all of them)")
    parser.add_argument("--lag", type=float, default=3, metavar="SECONDS", help="how old a stale answer is (3)")
    parser.add_argument("--aws", default="6.46.0", metavar="VERSION", help="of the provider (%(default)s)")
    parser.add_argument("--azurerm", default="4.74.0", metavar="VERSION", help="of the provider (%(default)s)")
    parser.add_argument("--cloud", choices=CORPORA, default="aws", help="(%(default)s)")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="a folder of folders (the cloud's own)")
    parser.add_argument("--jobs", type=int, default=4, help="how many rounds run at once (%(default)s)")
    parser.add_argument("--timeout", type=float, default=900, help="of one command (%(default)s seconds)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the states, logs and calls")
    parser.add_argument("--record", action="store_true", help="only record Terraform's side, for later runs")
    return parser.parse_intermixed_args()


def select(corpus: Path, names: list[str]) -> list[Path]:
    named = [corpus / name if (corpus / name).is_dir() else Path(name) for name in names]
    folders = named or [file.parent for file in corpus.glob("*/*.tf")]
    if not folders or not all(folder.is_dir() for folder in folders):
        raise RigError(f"no such folder: {' '.join(names) or corpus / '*'}")
    return sorted({folder.resolve() for folder in folders}, key=lambda folder: folder.name)


def left_out(control: Control, case: str = "") -> list[Verdict]:
    """A resource that the second stage does not change is not missed."""
    return [
        Verdict(address, Kind.LEFT_OUT, f"by the control: {reason}", case)
        for address, reason in control.left_out.items()
        if control.write is not Write.UPDATE or address in control.steps or reason != "it makes no write"
    ]


def refusals(args: argparse.Namespace, bench: Bench, engine: str) -> Measure:
    def record(round: RefusedRound) -> list[Verdict]:
        round.expected()
        return []

    measure = Measure("refused")
    has_updates = any((folder / UPDATE).is_dir() for folder in bench.corpus.folders)
    for write in [Write.CREATE, Write.UPDATE] if has_updates else [Write.CREATE]:
        control = bench.control(write)
        measure.left_out += left_out(control, "" if write is Write.CREATE else write)
        for round in refused_rounds(bench, control, args.wording or list(WORDINGS)):
            measure.rounds.append(partial(record, round) if args.record else partial(play_refused, round, engine))
    return measure


def measures(args: argparse.Namespace, bench: Bench, engine: str) -> Iterator[Measure]:
    for fault in dict.fromkeys(args.fault or ["flicker"]):
        if fault == "refused":
            yield refusals(args, bench, engine)
        elif fault == "twin":
            control = bench.control(Write.CREATE)
            yield Measure(fault, left_out(control), [] if args.record else twin_rounds(bench, control, engine))
        else:
            for write in dict.fromkeys(args.write or [Write.CREATE]):
                control = bench.control(write)
                sweep = Sweep(bench, control, engine, fault, args.lag)
                rounds = [] if args.record else sweep.rounds()
                yield Measure(f"{fault}, {write}", left_out(control), rounds, sweep.pauses)


def take(args: argparse.Namespace, bench: Bench, engine: str) -> int:
    """The exit status. Rounds start in order, and each measure is reported when its own have ended."""
    wanted = list(measures(args, bench, engine))
    # The bench counts the jobs. The other threads are for rounds that pause, or wait for their starting point.
    threads = 2 * args.jobs + sum(len(measure.rounds) for measure in wanted if measure.pauses)
    with ThreadPoolExecutor(threads) as pool:
        started = [[pool.submit(round) for round in measure.rounds] for measure in wanted]
        try:
            return max(report(args, measure, rounds) for measure, rounds in zip(wanted, started, strict=True))
        finally:
            bench.call_off()


def report(args: argparse.Namespace, measure: Measure, rounds: list[Future[list[Verdict]]]) -> int:
    """A round that could not be played costs only its own measure."""
    try:
        verdicts = measure.left_out + [verdict for round in rounds for verdict in round.result()]
    except RigError as error:
        print(f"sweep: {measure.title}: {error}", file=sys.stderr)
        return 2
    print(f"== {measure.title}")
    list_verdicts(verdicts)
    passes = args.record or sum_up(verdicts, is_safety_enough=args.safe)
    print(flush=True)
    return 0 if passes else 1


def list_verdicts(verdicts: list[Verdict]) -> None:
    def title(verdict: Verdict) -> str:
        _, folder, name = verdict.address.split(".", 2) if verdict.address else ("", "", "the run")
        return f"{name} ({folder}) {verdict.case}".rstrip()

    rows = sorted((title(it), it.kind, it.remark) for it in verdicts)
    width = max((len(name) for name, _, _ in rows), default=0)
    for name, kind, remark in rows:
        print(f"{name:{width}}  {kind:14}  {remark[:REMARK_WIDTH]}".rstrip())


def sum_up(verdicts: list[Verdict], *, is_safety_enough: bool) -> bool:
    """Whether the sweep passes. One in which nothing was tried does not."""
    counts = Counter(verdict.kind for verdict in verdicts)
    judged, unsafe = counts.total() - counts[Kind.LEFT_OUT], sum(counts[kind] for kind in UNSAFE)
    print("\n" + ", ".join(f"{counts[kind]} {kind}" for kind in Kind if counts[kind]))
    print(f"{counts[Kind.RIGHT]} of {judged} right, {unsafe} unsafe")
    return judged > counts[Kind.BLOCKED] and (not unsafe if is_safety_enough else counts[Kind.RIGHT] == judged)


def open_cloud(name: str, scratch: Path) -> Cloud:
    if name == "aws":
        return AWS
    from .azure import Azure  # It needs the lab's packages, which are not there when this file is first loaded.

    return Azure(scratch)


def main() -> int:
    args = parse()
    provider, version = ("aws", args.aws) if args.cloud == "aws" else ("azurerm", args.azurerm)
    enter_lab([f"{provider}={version}"])
    engine = find_program(args.engine)
    try:
        if args.keep and args.keep.exists():
            raise RigError(f"{args.keep} exists")
        folders = select(args.corpus or CORPORA[args.cloud], args.folders)
        with tempfile.TemporaryDirectory(prefix="sweep-") as scratch:
            corpus = Corpus(folders, open_cloud(args.cloud, Path(scratch)), version)
            with closing(Bench(corpus, (args.keep or Path(scratch)).resolve(), args.timeout, args.jobs)) as bench:
                return take(args, bench, str(engine))
    except RigError as error:
        print(f"sweep: {error}", file=sys.stderr)
        return 2
