"""From a study to the ways in which a type's id can be told from its arguments or from the cloud's answer."""

from ..output import Entry
from .bench import Observation
from .forms import Form, first_write, form_of, scalars
from .markers import markers_in
from .reviewed import MISLEADING_ARNS
from .schema import Block
from .study import Study
from .trials import PLACEHOLDER


def first_read(created: Observation) -> Observation | None:
    """The first read after the first write."""
    calls = created["calls"]
    return next((call for call in calls[calls.index(first_write(created)) :] if not call["writes"]), None)


def goes_by_arguments(study: Study, tried: str) -> bool:
    """Whether a read of the planned object, with the true id or a placeholder, asks the cloud for that object.

    It does not if it crashes, makes no request, or lacks a value that only the create's answer holds.
    """
    look = study.look.get(tried)
    if not look or "crash" in study.look or not look["calls"]:
        return False
    asked = markers_in([call["pairs"] for call in look["calls"]])
    read = first_read(study.least)
    if read and any(call["operation"] == read["operation"] for call in look["calls"]):
        return PLACEHOLDER not in asked and markers_in(read["pairs"]) <= asked
    return PLACEHOLDER not in asked and (tried == "id" or bool(asked))


def needs_answer(created: Observation) -> bool:
    """Whether the create reads its object by something that the cloud chose."""
    read = first_read(created)
    return bool(read and markers_in(read["pairs"]) - markers_in(created["config"]))


def takes_placeholder(study: Study) -> bool:
    """Whether the id is a hash or a random text that no read uses."""
    has_id = study.least and (study.least.get("state") or {}).get("id")
    return bool(has_id and not forms(study) and goes_by_arguments(study, "placeholder"))


def forms(study: Study) -> list[Form]:
    """The distinct forms of the id. One with more arguments comes first, since it is skipped if they are unset."""
    found = [form for created in (study.least, study.most) if created and (form := form_of(created))]
    if len(found) == 2 and not set(found[0].arguments) < set(found[1].arguments):
        del found[1]
    return found[::-1]


def keyed(study: Study) -> list[Form]:
    """The forms that the arguments settle, if a read by such an id is a sound look for the object."""
    if study.name in MISLEADING_ARNS or not goes_by_arguments(study, "id"):
        return []
    found = [form for form in forms(study) if not form.of("answer")]
    return [] if drops_default(study, found) else found


def drops_default(study: Study, found: list[Form]) -> bool:
    """Whether the id leaves out an argument when it has its default, which no template can say."""
    extra = set(found[0].arguments) - set(found[-1].arguments) if found else set()
    return bool(extra) and extra <= dict(scalars(study.least["planned"])).keys()


def entry_for(form: Form) -> Entry:
    if form.of("answer"):
        return {"answer": form.template()}
    if form.of("account"):
        return {"data_source": {"type": "aws_caller_identity", "id": form.template(own="self.")}}
    return {"template": form.template()}


def answered(study: Study, schema: Block) -> list[Form]:
    """The forms that need the answer: to an id that the cloud chose, or to a name that the provider made up."""
    found = [form for form in forms(study) if form.of("answer")]
    if not found and study.least:
        unset = {name for name, it in schema.attributes.items() if it.computed and name != "region"}
        # An ARN is put together from a published form, and the cloud's own word is surer.
        unset.update(name for form in forms(study) if form.template().startswith("arn:") for name in form.arguments)
        form = form_of(study.least, frozenset(unset))
        found = [form] if form and form.of("answer") else []
    return [form for form in found if not form.of("account")]
