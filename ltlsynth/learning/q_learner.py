"""Model-free learning: the arrays, the schedule and the threads around the compiled loop."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ltlsynth.arrays import Array
from ltlsynth.automata.automaton import Automaton
from ltlsynth.automata.tables import NO_JUMP
from ltlsynth.envs.source import Source, grown
from ltlsynth.envs.world import PAUSE
from ltlsynth.errors import LtlSynthError
from ltlsynth.jit import kernel
from ltlsynth.learning import hints, loop
from ltlsynth.learning.learner import History, Learner
from ltlsynth.learning.loop import Extras, Pace, Replay, Team
from ltlsynth.learning.methods import Decay, Method
from ltlsynth.learning.schemes import lower_method
from ltlsynth.product.arena import ROOT
from ltlsynth.product.product import Strategy, require_pairs

AGENTS = 64
STAGES = 40  # the schedule's steps, and the rows of statistics
_LONGEST_CALL = 4_000_000
_NEVER = 2**61
_SOURCES = ("environment", "automaton", "frontier", "potential")


class QLearner(Learner):
    """Tabular learning with any ``Method``. Each thread has its own copy of the table; they are merged in turn."""

    def __init__(self, source: Source, automaton: Automaton, method: Method, seed: int, threads: int) -> None:
        self.source, self.automaton, self.method, self.history = source, automaton, method, History()
        self._seed = seed
        self._lower()
        alone = method.is_solitary
        if alone and (threads > 1 or (source.fixed_agents or method.agents or 1) > 1):
            raise LtlSynthError("SARSA, counted episodes and a life without resets take one agent and one thread")
        self._agents = source.fixed_agents or method.agents or (1 if alone else None)
        self._threads, self._teams = threads, list[Team]()
        self._tables = [np.zeros((0, self._sides * self.lowered.rows, source.width)) for _ in range(threads)]
        self._visits = [table.astype(np.uint32) for table in self._tables]
        self._potential, self._guidance = (
            np.zeros((0, self.lowered.rows)),
            np.zeros((0, self.lowered.rows, source.width), bool),
        )
        slots = min(math.ceil(math.log(1e-3) / math.log(min(max(method.trace_decay, 1e-3), 0.99))) + 1, 700)
        self._trace, self._eligibility = np.zeros((slots, 3), np.uint32), np.zeros(slots)
        self._is_polishing = False  # a short resumption goes on at the end of the schedule; a long one starts it again
        self._ready, self._schedule_start, self._goal, self._episode_goal, self._stage, self._start = (
            1,
            0,
            0,
            0,
            0,
            (0, 0),
        )
        self._last_row = (0, 0, 0.0, np.zeros(4))
        if method.potential or method.advice or source.is_shielded:
            source.watch_new_states()
        self._make_room()

    @property
    def steps(self) -> int:
        return self._clock(loop.STEPS)

    @property
    def interventions(self) -> int:
        return self._clock(loop.INTERVENTIONS)

    @property
    def q(self) -> Array:
        """The values [state, memory, action] of the states met so far, ROOT first."""
        table = self._tables[0][: self._ready]
        return (table[:, : self.lowered.rows] + table[:, self.lowered.rows :]) / 2 if self._sides == 2 else table

    def allow(self, steps: int | None) -> None:
        episodes, entries = self.method.episodes, self.source.states * self.source.width
        if steps is None and episodes is None:
            steps = 500_000 if self.source.is_slow else 20_000_000 + 2_000 * entries
        self._start, self._stage = (self.steps, self._clock(loop.EPISODES)), 0
        self._goal = self.steps + (steps or _NEVER)
        self._episode_goal = self._start[1] + (episodes or _NEVER)
        self._is_polishing = steps is not None and steps < self.steps - self._schedule_start
        self.total = self._goal if steps else None
        if not self._teams:  # a small budget is not spread over many short lives
            agents = self._agents or int(np.clip((steps or 0) // (20_000 * self._threads), 1, AGENTS))
            self._teams = [
                self._team(agents, stream) for stream in np.random.SeedSequence(self._seed).spawn(self._threads)
            ]
            self.abandon_episodes()

    def abandon_episodes(self) -> None:
        for team in self._teams:
            team.batch.state[:], team.batch.action[:], team.clock[[loop.PENDING, loop.TRACED]] = ROOT, 0, 0
            team.memory[:], team.left[:] = min(self.tables.initial, self.lowered.rows - 1), self._episode_lengths()[0]

    def restart_schedule(self, method: Method) -> None:
        """Begin the next stage of a curriculum: keep the values, and take these settings from their start."""
        self.method, self._schedule_start = method, self.steps
        self._lower()

    def advance(self) -> None:
        started, fraction = time.perf_counter(), (self._stage + 1) / STAGES
        stage_steps = (
            self._start[0] + math.ceil(fraction * (self._goal - self._start[0]) - 1e-6) if fraction < 1 else self._goal
        )
        stage_episodes = self._start[1] + math.ceil(fraction * (self._episode_goal - self._start[1]) - 1e-6)
        smallest = self.source.fixed_agents or 1
        longest = 20_000 if self.source.is_slow else max(_LONGEST_CALL, 16 * self._tables[0].size)
        wanted = max(min(stage_steps - self.steps, longest * self._threads), 0)
        shares = [(wanted + thread) // self._threads for thread in range(self._threads)]
        if self._threads == 1:
            self._run(0, shares[0], stage_episodes)
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(lambda thread: self._run(thread, shares[thread], stage_episodes), range(self._threads)))
                list(pool.map(self._merge, range(self._threads)))
        if stage_steps - self.steps < smallest or self._clock(loop.EPISODES) >= stage_episodes:
            self._note(self.history.seconds + time.perf_counter() - started)
            self._stage += 1
        if self._stage == STAGES or self.tables.initial >= self.tables.won:
            self.stopped = "budget" if self._stage == STAGES else "evidence"

    def strategy(self) -> Strategy:
        strategy, rows = Strategy.blank(self._ready, self.tables.memories), self.lowered.rows
        q = self.q
        if self.method.correction != "mask":  # the unsafe actions have values too
            q = np.where(
                np.arange(self.source.width) < self.source.world.actions[: self._ready, None, None], q, -np.inf
            )
        strategy.action[:, :rows] = q.argmax(axis=2)
        if self.tables.jumps.shape[1]:
            value, jumps = q.max(axis=2), self.tables.jumps[:rows]
            worth = np.where(jumps == NO_JUMP, -np.inf, value[:, jumps] + self.lowered.jump_reward[:rows])
            best = jumps[np.arange(rows), worth.argmax(axis=2)]
            strategy.jump[:, :rows] = np.where((worth.max(axis=2) >= value) & (best != NO_JUMP), best, np.arange(rows))
        return strategy

    @property
    def _sides(self) -> int:
        return 2 if self.method.rule == "double" else 1

    def _clock(self, entry: int) -> int:
        return sum(int(team.clock[entry]) for team in self._teams)

    def _lower(self) -> None:
        self.lowered = lower_method(self.method, self.automaton, self.source)
        self.tables = self.lowered.tables

    def _schedule(self) -> tuple[float, float, float]:
        """The learning rate and the two discounts. The rate falls and the discounts rise, unless the user fixed
        them.
        """
        method, late = self.method, 1.0 if self._is_polishing else min(self._stage / (STAGES - 1), 1.0)
        rise = min(2 * late, 1.0)
        rate = 0.3 * (0.002 / 0.3) ** max((late - 0.3) / 0.7, 0.0)
        discount, accepting = 1 - 0.01 * 0.05**rise, 1 - 0.1 * 0.15**rise
        if method.reward == "average":
            rate = 0.3 * 0.1**late
        return (
            method.learning_rate if isinstance(method.learning_rate, float) else rate,
            discount if method.discount is None else method.discount,
            accepting if method.accepting_discount is None else method.accepting_discount,
        )

    def _episode_lengths(self) -> tuple[int, int]:
        """The shortest length, and how often it may be doubled: the model's diameter is unknown, so all are tried."""
        if not self.method.resets or self.method.episode_steps:
            return self.method.episode_steps or _NEVER, 0
        return 64, int(np.clip(math.log2(self.source.states * self.lowered.rows / 16), 1, 20))

    def _team(self, agents: int, stream: np.random.SeedSequence) -> Team:
        batch = self.source.batch(agents)
        agents = len(batch.state)
        memory, left = np.zeros(agents, np.uint32), np.zeros(agents, np.int64)
        random = stream.generate_state(16, np.uint64)  # padded, so that threads share no cache line
        return Team(batch, memory, left, np.zeros(agents, np.uint32), np.zeros(16, np.int64), np.zeros(16), random)

    def _run(self, thread: int, steps: int, episodes: int) -> None:
        team, (rate, *discounts) = self._teams[thread], self._schedule()
        chance = self.method.exploration
        base = chance.end if isinstance(chance, Decay) else chance
        limits = (int(team.clock[loop.STEPS]) + steps, episodes, self.source.fixed_agents or 1)
        pace, scheme = Pace(rate, base, *limits, *self._episode_lengths()), self.lowered.scheme(*discounts)
        while True:
            loop.run(self.source.world, scheme, self._tables[thread], team, pace, *self._features(thread))
            if not self.source.world.function:
                return
            paused = self.source.world.status[PAUSE]
            self.source.attend()
            if len(self.source.letters) != len(self.tables.letters):
                self._lower()
                scheme = self.lowered.scheme(*discounts)
            self._make_room()
            if not paused or self.interrupted:
                return

    def _features(self, thread: int) -> tuple[Replay | None, Extras | None]:
        """The loop's optional parts; None for one that this method does not use."""
        method, payments, source, chance = self.method, self.lowered.payments, self.source, self.method.exploration
        eta = method.eta if method.rule == "differential" else 0.0
        replay = Replay(
            method.counterfactual,
            method.resets,
            payments.jumps,
            payments.jump_reward,
            payments.sink,
            self._visits[thread],
            eta,
        )
        unusual: list[object] = [
            method.rule in ("double", "sarsa"),
            method.reward in ("marked", "frontier"),
            isinstance(chance, Decay),
        ]
        unusual += [method.detached_frontier, method.shaping, method.undo, method.environment_weight, method.potential]
        unusual += [method.initial_value <= 0 and not eta]  # without optimism, ties must be broken at random
        if not any([*unusual, method.advice, source.is_shielded]):
            needed = [method.counterfactual and self.lowered.rows > 1, source.world.function, eta]
            return replay if any(
                [*needed, payments.jumps.size, payments.sink.size, self._visits[0].size]
            ) else None, None
        return replay, Extras(
            {"double": loop.DOUBLE, "sarsa": loop.SARSA}.get(method.rule, loop.Q),
            payments.frontier,
            payments.shaping,
            payments.undo,
            method.environment_weight,
            self._potential,
            _NEVER if method.potential_episodes is None else method.potential_episodes,
            self._guidance,
            method.advice.weight if method.advice else 0.0,
            source.offered,
            ("mask", "punish", "reward").index(method.correction),
            method.forbidden_reward or -1.0,
            *((chance.start - chance.end, chance.rate) if isinstance(chance, Decay) else (0.0, 0.0)),
            method.trace_decay,
            self._trace,
            self._eligibility,
        )

    def _make_room(self) -> None:
        """Extend the tables to the source's capacity, and set up the rows of the states that are new."""
        method, source, rows = self.method, self.source, self.lowered.rows
        require_pairs(source.capacity, self._sides * rows * source.width)
        self._tables = [grown(table, source.capacity, method.initial_value) for table in self._tables]
        if method.learning_rate == "average":
            self._visits = [grown(visits, source.capacity) for visits in self._visits]
        new = range(self._ready, source.states)
        counts = (source.world.actions if method.correction == "mask" else source.offered)[new.start : new.stop]
        disabled = np.arange(source.width) >= counts[:, None, None]
        if method.potential:
            self._potential = grown(self._potential, source.capacity)
            self._potential[new.start : new.stop] = hints.potentials(source, self.lowered, new) if new else 0
        if method.advice and new:
            self._guidance = grown(self._guidance, source.capacity)
            self._guidance[new.start : new.stop], warned = hints.advice(source, self.lowered, new)
            disabled = np.tile(disabled | warned, (1, self._sides, 1))
        for table in self._tables if disabled.any() else ():
            np.copyto(table[new.start : new.stop], -np.inf, where=disabled)
        self._ready = source.states
        if self._threads > 1:
            self._before = self._tables[0].copy()

    def _merge(self, thread: int) -> None:
        share = slice(*(len(self._before) * part // self._threads for part in (thread, thread + 1)))
        _average_changes(self._before[share].reshape(-1), tuple(table[share].reshape(-1) for table in self._tables))

    def _note(self, seconds: float) -> None:
        """Record one row of statistics, and the greedy policy."""
        steps, episodes, earned = (
            self.steps,
            self._clock(loop.EPISODES),
            np.sum([team.totals[:4] for team in self._teams], axis=0),
        )
        last_steps, last_episodes, last_seconds, last_earned = self._last_row
        if steps == last_steps:
            return
        chance, finished = self.method.exploration, max(episodes - last_episodes, 1)
        if isinstance(chance, Decay):
            chance = chance.end + (chance.start - chance.end) * math.exp(-chance.rate * episodes)
        row = {
            "steps": steps,
            "episodes": episodes,
            "exploration": chance,
            "episode_seconds": (seconds - last_seconds) / finished,
        }
        row |= {
            f"reward_{name}": float(total) / finished
            for name, total in zip(_SOURCES, earned - last_earned, strict=True)
        }
        self._last_row = (steps, episodes, seconds, earned)
        # Looking at the whole table must stay cheap beside the learning itself.
        since = steps - (self.history.snapshots[-1].steps if self.history.snapshots else 0)
        if since >= 40 * self.q.size or self.source.is_slow:
            self.history.keep(steps, self.strategy())
            values = self.q[1:]
            row["mean_q"] = float(values[np.isfinite(values)].mean()) if values.size else 0.0
        self.history.statistics.append(row)


@kernel
def _average_changes(before: Array, tables: tuple[Array, ...]) -> None:
    """Give every table, and ``before``, the mean of the copies that changed an entry."""
    for entry in range(len(before)):
        total, count = 0.0, 0
        for table in tables:
            changed = table[entry] != before[entry]
            total, count = total + (table[entry] if changed else 0.0), count + changed
        if count:
            before[entry] = total / count
            for table in tables:
                table[entry] = before[entry]
