"""The order of the experiments, and what they saw of each type."""

from dataclasses import dataclass

from .bench import Bench, Observation
from .forms import form_of
from .markers import markers_in
from .trials import Creation, Listing, Look, Search, relatives


@dataclass
class Study:
    """A trial that was not made, or that made no write, is an empty observation."""

    name: str
    least: Observation
    most: Observation
    steps: Observation
    look: Observation
    search: Observation
    listing: Observation


def wrote(observation: Observation) -> bool:
    return bool(observation.get("nouns"))


def id_is_chosen(created: Observation) -> bool:
    form = form_of(created)
    return bool(form and (form.of("answer") or form.template().startswith("arn:")))


def study(bench: Bench, types: list[str], jobs: int) -> list[Study]:
    least = bench.run("least", types, Creation(bench, False, "refused", 15), jobs)
    crashed = [name for name in types if "crash" in least[name]]
    least |= bench.run("chosen", crashed, Creation(bench, False, "refused", 15, choices=True), jobs)
    # A refused read ends a create at once. The older SDK still tells the id, and the framework often does not.
    untold = [name for name in types if wrote(least[name]) and not least[name].get("state")]
    answered = bench.run("answered", untold, Creation(bench, False, "answered", 40), 3 * jobs)
    least |= {name: seen for name, seen in answered.items() if seen.get("state")}
    late = [name for name in untold if least[name]["late"]]
    patient = bench.run("patient", late, Creation(bench, False, "refused", 200), 3 * jobs)
    least |= {name: seen for name, seen in patient.items() if seen.get("state")}
    made = [name for name in types if wrote(least[name])]
    look = bench.run("look", made, Look(bench, least), jobs)
    chosen = [name for name in made if id_is_chosen(least[name])]
    search = bench.run("search", [name for name in chosen if any(relatives(bench, name))], Search(bench, least), jobs=1)
    listed = [name for name in chosen if name in bench.schemas.list_resources]
    listing = bench.run("listing", listed, Listing(bench, least), jobs=1)
    most = bench.run("most", types, Creation(bench, True, "refused", 15), jobs)
    waiting = [name for name in types if wrote(most[name]) and several_steps(most[name])]
    steps = bench.run("steps", waiting, Creation(bench, True, "answered", 45), 2 * jobs)
    creates = [{name: it for name, it in seen.items() if wrote(it)} for seen in (least, most, steps)]
    return [Study(name, *(seen.get(name, {}) for seen in (*creates, look, search, listing))) for name in types]


def several_steps(most: Observation) -> bool:
    """Whether the create was stopped by a read while it still had arguments to send."""
    sent = markers_in([call["pairs"] for call in most["calls"]])
    return bool(markers_in(most["config"]) - sent)
