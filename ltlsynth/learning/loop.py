"""The Q-learning loop, written once.

A batch of agents shares one table. Each round samples a step for all of them, then updates the table and chooses the
next actions, so the loads of different agents overlap. Reward schemes are tables over the automaton's moves. An ε-jump
is no action of its own: a memory's value is the best over its own row and the rows that it can jump to.

With ``extras`` None, numba compiles away everything that plain Q-learning does not use.
"""

from typing import NamedTuple

import numpy as np

from ltlsynth.arrays import Array
from ltlsynth.automata.tables import NO_JUMP
from ltlsynth.envs.world import GO_ON, IDLE, PAUSE, Batch, World, sample
from ltlsynth.jit import helper, kernel
from ltlsynth.product.arena import ROOT
from ltlsynth.splitmix import below, fraction, mix, tick

Q, DOUBLE, SARSA, DIFFERENTIAL = range(4)
MASK, PUNISH, REWARD = range(3)
STEPS, EPISODES, PENDING, INTERVENTIONS, TRACED = range(5)  # entries of Team.clock
ENVIRONMENT, AUTOMATON, FRONTIER, POTENTIAL, AVERAGE = range(5)  # entries of Team.totals


class Scheme(NamedTuple):
    """Tables [memory, column]. Where the episode stops, the discount is 0 and the successor is any valid memory."""

    successor: Array  # uint32
    reward: Array
    discount: Array
    stop: Array  # bool
    initial: np.uint32


class Team(NamedTuple):
    """The agents of one thread."""

    batch: Batch
    memory: Array  # [agent] uint32
    left: Array  # [agent] int64: steps until the episode is cut
    proposed: Array  # [agent] uint32: the action before the shield corrected it
    clock: Array  # int64
    totals: Array  # the reward from each source, and the estimate of the average reward
    random: Array  # [1] uint64


class Pace(NamedTuple):
    """The settings of one call."""

    learning_rate: float
    exploration: float
    steps: int  # stop at this total
    episodes: int  # or at this one
    smallest_batch: int
    shortest: int  # episode lengths are this, doubled up to ``doublings`` times
    doublings: int


class Extras(NamedTuple):
    """What plain Q-learning does without. An empty array switches its feature off."""

    rule: int
    counterfactual: bool
    resets: bool
    jumps: Array  # [memory, jump] int32
    jump_reward: Array  # [memory, jump]
    frontier: Array  # [memory, column] the part of the reward that the frontier pays
    shaping: Array  # [memory, column] the part that the automaton's potential pays
    sink: Array  # [memory, column] the chance of the ζ-sink
    undo: Array  # [memory, column] bool
    environment_weight: float
    potential: Array  # [state, memory]
    potential_episodes: int
    guidance: Array  # [state, memory, action] bool
    guidance_weight: float
    offered: Array  # [state] uint32
    correction: int
    punishment: float
    extra_exploration: float  # added at episode 0, and falling at this rate:
    exploration_decay: float
    visits: Array  # [state, memory, action] uint32: the learning rate is then 2 / (1 + visits)
    eta: float
    trace_decay: float
    trace: Array  # [slot, 3] uint32: the latest (state, memory, action) triples
    eligibility: Array  # [slot]


@kernel
def run(world: World, scheme: Scheme, q: Array, team: Team, pace: Pace, extras: Extras | None) -> None:
    """Learn into ``q[state, memory, action]`` until a limit of the pace, or until the world asks for a pause."""
    batch, clock, counter = team.batch, team.clock, team.random[0]
    steps, episodes, pending = clock[STEPS], clock[EPISODES], clock[PENDING]
    threshold, earned = _threshold(pace, extras, episodes), 0.0
    while True:
        for agent in range(pending):
            counter = tick(counter)
            bits, state, memory = mix(counter), batch.state[agent], team.memory[agent]
            action, target, column = batch.action[agent], batch.target[agent], batch.column[agent]
            after, stop = scheme.successor[memory, column], scheme.stop[memory, column]
            explores = np.uint32(bits) < threshold
            if extras is None:
                greedy, value = _best_action(q, target, after)
                goal = scheme.reward[memory, column] + scheme.discount[memory, column] * value
                q[state, memory, action] += pace.learning_rate * (goal - q[state, memory, action])
                earned += scheme.reward[memory, column]
                following = below(bits, world.actions[target]) if explores else greedy
            else:
                if batch.signal[agent] == IDLE:
                    continue
                if len(extras.undo) and extras.undo[memory, column] and state != ROOT:
                    target, stop = state, False
                after, following, stop = _learn(world, scheme, q, team, pace, extras, agent, target, stop, explores, bits)
                stop |= batch.signal[agent] != GO_ON
            steps += (state != ROOT) | stop
            team.left[agent] -= 1
            if stop or team.left[agent] < 0:
                episodes += 1
                target, after, following = np.uint32(ROOT), scheme.initial, np.uint32(0)
                team.left[agent] = pace.shortest << below(mix(bits), pace.doublings + 1)
                threshold = _threshold(pace, extras, episodes)
                if extras is not None:
                    clock[EPISODES], clock[TRACED] = episodes, 0
            batch.state[agent], team.memory[agent], batch.action[agent] = target, after, following
        pending = min(len(team.memory), pace.steps - steps)
        if pending < pace.smallest_batch or episodes >= pace.episodes:
            pending = 0
            break
        counter = sample(world, batch, pending, counter)
        if world.status[PAUSE]:
            break
    clock[STEPS], clock[EPISODES], clock[PENDING], team.random[0] = steps, episodes, pending, counter
    team.totals[AUTOMATON] += earned


@helper
def _threshold(pace: Pace, extras: Extras | None, episodes: int) -> int:
    """The chance of exploring, in units of 2^-32."""
    chance = pace.exploration
    if extras is not None:
        chance += extras.extra_exploration * np.exp(-extras.exploration_decay * episodes)
    return np.int64(chance * 2.0**32)  # type: ignore[return-value]


@helper
def _best_action(q: Array, state: int, memory: int) -> tuple[np.uint32, float]:
    """The first best action and its value. Disabled actions are worth −∞."""
    if q.shape[2] == 4:  # as a tree, with no loop
        a, b, c, d = q[state, memory, 0], q[state, memory, 1], q[state, memory, 2], q[state, memory, 3]
        low, high = b if b > a else a, d if d > c else c
        upper = np.uint32(high > low)
        odd = upper & np.uint32(d > c) | (upper ^ 1) & np.uint32(b > a)
        return np.uint32(2 * upper + odd), high if high > low else low
    best, value = np.uint32(0), q[state, memory, 0]
    for action in range(1, q.shape[2]):
        other = q[state, memory, action]
        best, value = np.uint32(action) if other > value else best, other if other > value else value
    return best, value


@helper
def _best_option(q: Array, extras: Extras, state: int, memory: int, side: int) -> tuple[np.uint32, np.uint32, float, float]:
    """The best memory to act from, its best action, the reward of jumping there, and the value of it all."""
    landing, paid = np.uint32(memory), 0.0
    action, value = _best_action(q, state, np.uint32(memory + side))
    for jump in range(extras.jumps.shape[1]):
        if extras.jumps[memory, jump] != NO_JUMP:
            other, worth = _best_action(q, state, np.uint32(extras.jumps[memory, jump] + side))
            if worth + extras.jump_reward[memory, jump] > value:
                landing, action, paid = np.uint32(extras.jumps[memory, jump]), other, extras.jump_reward[memory, jump]
                value = worth + paid
    return landing, action, paid, value


@helper
def _choose(
    world: World, q: Array, extras: Extras, state: int, memory: int, side: int, explores: bool, bits: np.uint64
) -> tuple[np.uint32, np.uint32]:
    """The memory to act from, and the action that the agent proposes."""
    count = np.int64(world.actions[state] if extras.correction == MASK else extras.offered[state])
    start, luck = np.int64(below(bits, count)), mix(bits)
    landing, action, _, _ = _best_option(q, extras, state, memory, side)
    if explores and extras.jumps.shape[1] and luck & np.uint64(3) == 0:
        jump = extras.jumps[memory, below(luck, extras.jumps.shape[1])]
        landing = np.uint32(memory if jump == NO_JUMP else jump)
    row = np.uint32(landing + side)
    best = q[state, row, action]
    guided = explores and len(extras.guidance) > 0 and fraction(luck) < extras.guidance_weight
    for offset in range(count):  # from a random start, so that ties are broken at random
        other = np.uint32(start + offset if start + offset < count else start + offset - count)
        value = q[state, row, other]
        if value > -np.inf and (explores or value == best) and (not guided or extras.guidance[state, landing, other]):
            return landing, other
    return landing, action


@helper
def _substitute(world: World, q: Array, state: int, row: int) -> np.uint32:
    """The allowed action that the agent ranks highest."""
    best = np.uint32(0)
    for action in range(1, world.actions[state]):
        best = np.uint32(action) if q[state, row, action] > q[state, row, best] else best
    return best


@helper
def _learn(
    world: World,
    scheme: Scheme,
    q: Array,
    team: Team,
    pace: Pace,
    extras: Extras,
    agent: int,
    target: int,
    stop: bool,
    explores: bool,
    bits: np.uint64,
) -> tuple[np.uint32, np.uint32, bool]:
    """Learn from one agent's sample. Returns its next memory and action, and whether its episode stops."""
    batch, totals, memories = team.batch, team.totals, len(scheme.successor)
    state, own, action, column = batch.state[agent], team.memory[agent], batch.action[agent], batch.column[agent]
    side = memories * np.int64(mix(~bits) & np.uint64(1)) if extras.rule == DOUBLE else 0  # which table learns
    proposed, earned = team.proposed[agent], extras.environment_weight * batch.reward[agent]
    shaped = len(extras.potential) > 0 and team.clock[EPISODES] < extras.potential_episodes and state != ROOT
    landing, following = _choose(world, q, extras, target, scheme.successor[own, column], side, explores, bits)
    team.proposed[agent] = following
    if following >= world.actions[target]:
        following = _substitute(world, q, target, np.uint32(landing + side))
    if state != ROOT:
        team.clock[INTERVENTIONS] += extras.offered[state] > world.actions[state] if extras.correction == MASK else proposed != action

    first, last = (0, memories) if extras.counterfactual and state != ROOT else (np.int64(own), own + 1)
    for each in range(first, last):
        memory, row = np.uint32(each), np.uint32(each + side)
        if q[state, row, action] == -np.inf:  # advice warns against it from this memory
            continue
        after, reached = scheme.successor[memory, column], batch.target[agent]
        reward, discount = scheme.reward[memory, column], scheme.discount[memory, column]
        if len(extras.undo) and extras.undo[memory, column]:
            reached = state
        if len(extras.sink) and fraction(mix(bits + np.uint64(1))) < extras.sink[memory, column]:
            reward, discount = reward + 1.0, 0.0
            stop |= memory == own and extras.resets
        lift = discount * extras.potential[reached, after] - extras.potential[state, memory] if shaped else 0.0
        if memory == own:
            totals[ENVIRONMENT] += earned
            totals[AUTOMATON] += reward - extras.frontier[memory, column] - extras.shaping[memory, column]
            totals[FRONTIER] += extras.frontier[memory, column]
            totals[POTENTIAL] += lift + extras.shaping[memory, column]

        if extras.rule == SARSA:
            value = q[target, landing, following]
        else:
            chosen, best, paid, value = _best_option(q, extras, reached, after, side)
            if extras.rule == DOUBLE:
                value = paid + q[reached, np.uint32(chosen + memories - side), best]
        goal = reward + earned + lift - totals[AVERAGE] + discount * value
        error = goal - q[state, row, action]
        rate = pace.learning_rate
        if len(extras.visits):
            extras.visits[state, row, action] += 1
            rate = 2.0 / (1 + extras.visits[state, row, action])
        if extras.rule == SARSA:
            _update_traces(q, team, extras, state, memory, action, rate * error, discount)
        else:
            q[state, row, action] += rate * error
        if extras.rule == DIFFERENTIAL:
            totals[AVERAGE] += extras.eta * rate * error
        if proposed != action and state != ROOT:
            goal = goal if extras.correction == REWARD else extras.punishment
            q[state, row, proposed] += rate * (goal - q[state, row, proposed])
    return landing, following, stop


@helper
def _update_traces(
    q: Array, team: Team, extras: Extras, state: int, memory: int, action: int, change: float, discount: float
) -> None:
    """SARSA(λ) with replacing traces, kept for as many steps as they matter."""
    trace, eligibility = extras.trace, extras.eligibility
    newest = team.clock[TRACED] % len(trace)
    team.clock[TRACED] += 1
    trace[newest, 0], trace[newest, 1], trace[newest, 2], eligibility[newest] = state, memory, action, 1.0
    for slot in range(min(team.clock[TRACED], len(trace))):
        if slot != newest and trace[slot, 0] == state and trace[slot, 1] == memory and trace[slot, 2] == action:
            eligibility[slot] = 0.0
        q[trace[slot, 0], trace[slot, 1], trace[slot, 2]] += change * eligibility[slot]
        eligibility[slot] *= discount * extras.trace_decay
