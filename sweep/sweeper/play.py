"""The rounds of the faults that lag, and of those that lose an answer."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from .bench import Bench
from .change_verdict import DeleteJudge, UpdateJudge
from .control import Control
from .evidence import REFERENCE, Plan, calm_plan, completed, read_state
from .faults import Calm, Delivery, Flicker, HeldAfter, Loss, Stale, Unanswered, Unseen
from .scene import Scene
from .verdict import CreateJudge, Judge, Kind, Verdict
from .workspace import WIDE, Run, Write, targets
from .world import World

LAGS = ["none", "stale", "flicker", "unseen"]
LOSSES = {
    "cut": Loss(Delivery.HOLD, takes_effect=True),
    "cut-before": Loss(Delivery.HOLD, takes_effect=False),
    "cut-after": Loss(Delivery.HOLD, takes_effect=True, is_of_next_call=True),
    "dropped": Loss(Delivery.DROP, takes_effect=True),
    "dropped-before": Loss(Delivery.DROP, takes_effect=False),
}
JUDGES: dict[Write, type[Judge]] = {Write.CREATE: CreateJudge, Write.UPDATE: UpdateJudge, Write.DELETE: DeleteJudge}

ABSENCE_SECONDS = 120
"""firma takes a create for absent only when it is this old, whatever its timeout is."""

Round = Callable[[], list[Verdict]]


def lose_answers(scene: Scene, control: Control, victims: frozenset[str], loss: Loss) -> tuple[Run, frozenset[str]]:
    """One apply, which is killed if answers are held, and the victims that the fault never reached."""
    fault = (HeldAfter if loss.is_of_next_call else Unanswered)(scene.front.live, control.opener, victims, loss)
    scene.front.set_fault(fault)
    options = ["-parallelism=500", *control.write.options, *targets(victims)]
    run = scene.workspace.apply("unanswered", *options, kill_when=lambda: fault.is_time_to_kill(scene.front.last_call))
    scene.front.set_fault(None)
    return run, frozenset(fault.spared)


def remarking(verdict: Verdict, remark: str) -> Verdict:
    return replace(verdict, remark=f"{remark}; {verdict.remark}".removesuffix("; "))


@dataclass(frozen=True)
class Sweep:
    bench: Bench
    control: Control
    engine: str
    fault: str
    lag: float

    @property
    def _name(self) -> str:
        return f"{self.fault}-{self.control.write}"

    @property
    def pauses(self) -> bool:
        """Whether the second apply waits until a create that was never made is old enough."""
        return self.fault in LOSSES and not LOSSES[self.fault].takes_effect and self.control.write is Write.CREATE

    def rounds(self) -> list[Round]:
        """A lost answer would block all that waits for it, so each level gets a round of its own."""
        if self.fault in LAGS:
            return [self._play_lag]
        return [partial(self._play_level, level, victims) for level, victims in enumerate(self.control.levels())]

    def _play_lag(self) -> list[Verdict]:
        base = self.bench.start(self.engine, self.control.write)
        with self.bench.fork(base, self._name) as scene:
            scene.front.set_fault(self._lagging(scene.front.live, self._control_for(base)))
            run = scene.workspace.apply("apply", *self.control.write.options)
            scene.front.set_fault(None)
            return self._judge(base, scene, run, frozenset(self.control.resources))

    def _play_level(self, level: int, victims: frozenset[str]) -> list[Verdict]:
        """A victim that the provider queues behind a held one gets its turn in a further round."""
        base, name = self.bench.ready_for(self.engine, self.control, level), f"{self._name}-{level}"
        verdicts: list[Verdict] = []
        while victims and (found := self._play_loss(base, name, victims)):
            verdicts += found
            victims, name = victims - {verdict.address for verdict in found}, f"{name}+"
        return verdicts + [Verdict(address, Kind.LEFT_OUT, "the fault did not reach it") for address in victims]

    def _play_loss(self, base: Scene, name: str, victims: frozenset[str]) -> list[Verdict]:
        """The verdicts on the victims that the fault has reached."""
        loss = LOSSES[self.fault]
        with self.bench.fork(base, name) as scene:
            run, spared = lose_answers(scene, self._control_for(base), victims, loss)
            if spared == victims:
                return []
            ended = self.control.without_next_call | completed(run.events) if loss.is_of_next_call else frozenset()
            if self.pauses:
                self.bench.pause(ABSENCE_SECONDS)
            if loss.delivery is Delivery.HOLD or not loss.takes_effect:
                run = scene.workspace.apply("apply", WIDE, *self.control.write.options, *targets(victims - spared))
            verdicts = self._judge(base, scene, run, victims - spared)
        return [remarking(it, "it makes no further call") if it.address in ended else it for it in verdicts]

    def _control_for(self, base: Scene) -> Control:
        is_create = self.control.write is Write.CREATE
        return self.control if is_create else self.control.starting_from(read_state(base.workspace.folder))

    def _lagging(self, live: World, control: Control) -> Calm:
        match self.fault:
            case "stale":
                return Stale(live, self.lag)
            case "flicker":
                return Flicker(live, self.lag)
            case "unseen":
                return Unseen(live, self.lag, control.opener)
        return Calm(live)

    def _judge(self, base: Scene, scene: Scene, run: Run, addresses: frozenset[str]) -> list[Verdict]:
        evidence = scene.evidence(run, partial(self._calm_plan, base, scene, addresses))
        judge = JUDGES[self.control.write](self._control_for(base), evidence, read_state(base.workspace.folder))
        return [judge.verdict(address) for address in addresses]

    def _calm_plan(self, base: Scene, scene: Scene, addresses: frozenset[str]) -> Plan:
        """From the engine's state alone. After deletes, it refreshes the state from before them."""
        planner = self.bench.empty(REFERENCE).workspace.copy(scene.workspace.folder.with_name("judge"), scene.front.url)
        is_delete = self.control.write is Write.DELETE
        if (state_file := (base if is_delete else scene).workspace.state_file).exists():
            shutil.copy(state_file, planner.state_file)
        if self.control.write is Write.UPDATE:
            planner.begin_update()
        return calm_plan(planner, WIDE, *targets(addresses), *(["-refresh-only"] if is_delete else []))
