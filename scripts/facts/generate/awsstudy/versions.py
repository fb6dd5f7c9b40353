"""For which releases the form of an id is claimed."""

from .bench import Bench
from .forms import Form, form_of
from .study import Study
from .trials import Replay

OLDER = "5.27.0"


def is_composite(form: Form) -> bool:
    """One argument alone is taken to be the id in any release, and an answer only ever gives a candidate."""
    return not form.of("answer") and [part.kind for part in form.parts] != ["argument"]


def same_in_older(older: Bench, studies: list[Study]) -> set[str]:
    """The types to which the older release gives the same composite id for the same arguments."""
    created = {it.name: it.least for it in studies if it.name in older.schemas.resources}
    created = {name: it for name, it in created.items() if (form := form_of(it)) and is_composite(form)}
    replayed = older.run("replay", created, Replay(older, created), jobs=1)
    ids = {name: (seen.get("state") or {}).get("id") for name, seen in replayed.items()}
    return {name for name, it in created.items() if ids.get(name) == it["state"]["id"]}
