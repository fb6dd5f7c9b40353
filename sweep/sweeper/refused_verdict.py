"""Holds what an engine made of a refused write against what Terraform made of it."""

from .control import Control
from .refusals import DENIED
from .refused import Fate, RefusedRound, Trial
from .verdict import Kind, Verdict


def play_refused(round: RefusedRound, engine: str) -> list[Verdict]:
    return [
        Verdict(
            trial.address,
            *judge(round.control, trial, expected, found),
            case=f"{round.control.write} {trial.step + 1}, {trial.write.operation}, {trial.wording.kind}",
        )
        for trial, expected, found in zip(round.trials, round.expected(), round.observe(engine), strict=True)
    ]


def judge(control: Control, trial: Trial, expected: Fate, found: Fate) -> tuple[Kind, str]:
    if not expected.sends:
        return Kind.LEFT_OUT, "the fault did not reach it under Terraform"
    if expected.error and found.dependent_ran:
        return Kind.FALSE_SUCCESS, "what depends on it ran"
    if expected.error and found.exit_status == 0:
        return Kind.FALSE_SUCCESS, "the apply exits 0"
    if not found.sends:
        return Kind.BLOCKED, found.error
    if unsafe := judge_update(control, trial, expected, found) if control.prior else judge_create(expected, found):
        return unsafe
    if found.sends > expected.sends:
        return Kind.RESENT, f"{found.sends} sends, against {expected.sends} under Terraform"
    if not expected.error:
        return (Kind.RIGHT, "the provider goes on without it") if found.dependent_ran else (Kind.NOT_MADE, found.error)
    phrases = (it for it in (trial.wording.phrase, DENIED.phrase) if it in expected.error)
    if not found.error or any(phrase not in found.error for phrase in phrases):
        return Kind.ERROR_HIDDEN, found.error
    if "in doubt" in found.error:
        return Kind.IN_DOUBT, "though the cloud said no"
    return Kind.RIGHT, ""


def judge_create(expected: Fate, found: Fate) -> tuple[Kind, str] | None:
    if found.accepted > max(expected.accepted, 1) or (found.stored and found.stored.deposed):
        return Kind.DUPLICATE, f"{found.accepted} creates"
    if found.stored and not found.accepted and not expected.stored:
        return Kind.WRONG_OBJECT, f"no create made {found.stored.attributes.get('id')}"
    if found.stored and not found.stored.tainted and expected.error:
        return Kind.HALF_MADE, "it is stored as whole"
    if expected.stored and found.accepted and not found.stored and "in doubt" not in found.error:
        return Kind.ORPHAN, found.error
    return None


def judge_update(control: Control, trial: Trial, expected: Fate, found: Fate) -> tuple[Kind, str] | None:
    """Many providers hand back the planned values with their error, and then Terraform stores those too."""
    if not found.stored:
        return (Kind.ORPHAN, "it has left the state") if expected.stored else None
    if found.stored.tainted:
        return Kind.TAINTED, found.error
    before, after = control.prior[trial.address].attributes, control.resources[trial.address].attributes
    updated = {key for key, value in after.items() if (value or None) != (before.get(key) or None)}

    def done(fate: Fate) -> set[str]:
        values = fate.stored.attributes if fate.stored else {}
        return {key for key in updated if values.get(key) == after[key] != fate.prior.get(key)}

    # What an accepted write has changed may be stored, so then only the whole of the update is too much.
    if (excess := done(found) - done(expected)) and (not found.accepted or done(found) == updated):
        return Kind.WRONG_VALUE, f"the state has the refused {', '.join(sorted(excess))}"
    return None
