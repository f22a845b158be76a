"""Judge a sampler by what it does, whatever its order and its use of random numbers.

A correct sweep has three properties.

1. It keeps the counts in step with the assignments.
2. It moves: under flat priors, each patch keeps trying all of its options.
3. It leaves the posterior invariant. If the state is drawn from the exact posterior,
   then after one sweep it is again a draw from the exact posterior.

For the third we start every sweep from a fresh exact draw, so the results are
independent, and the number of them in any *event*, or set of states, is binomial.
In each of several tiny problems, we search many events for the one that is furthest
from its probability. Some event is always far by luck, so we then test that one alone,
on new draws. A short round of this rejects a gross mistake quickly, and a long round
finds a small bias. Each round accuses a correct sampler with a probability of at most
FALSE_ALARMS / 2, however many events it searched.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
from scipy.stats import binom

from lmvlib.study.labs.feedback import CheckFailed, Function, call, draw_beside
from lmvlib.study.labs.problem import Problem, State

FALSE_ALARMS = 1e-4
ROUNDS = 0.1, 1.0  # as shares of each problem's `n_sweeps`
LOOKS = 4  # the second test comes in parts, and ends at the first that is decisive
SUSPICIOUS = 2.8  # standard errors; a nearer event is not worth the second test


def check_sampler(
    sweep: Function, flat: Problem, problems: Sequence[Problem], seed: int
) -> None:
    """Test the moves on the larger problem `flat`, and invariance on the tiny ones."""
    rng = np.random.default_rng(seed)
    _check_moves(sweep, flat, rng)
    for share in ROUNDS:
        tallies = {
            problem: _tally(sweep, problem, round(share * problem.n_sweeps), rng)
            for problem in problems
        }
        distances = {
            problem: _distances(problem, tally, problem.posterior)
            for problem, tally in tallies.items()
        }
        for problem in sorted(problems, key=lambda one: -distances[one].max()):
            if distances[problem].max() > SUSPICIOUS:
                event = list(_events(problem))[distances[problem].argmax()]
                _confirm(sweep, problem, event, tallies, rng)
    _draw(problems[-1], tallies[problems[-1]])
    print("Passed: the sweep keeps the counts, moves every patch,")
    print("and leaves the exact posterior invariant.")


def _sweep_each(
    sweep: Function, problem: Problem, starts: Iterable[State], rng: np.random.Generator
) -> Iterator[State]:
    """Yield the state after one sweep from each of `starts`, checking the arrays."""
    arguments = cache(problem.arguments)
    example = arguments((0,) * len(problem.shape))
    arrays = [name for name in example if isinstance(example[name], np.ndarray)]
    for start in starts:
        given = dict(arguments(start))
        for name in arrays:
            given[name] = given[name].copy()
        call(sweep, *given.values(), rng)

        state = tuple(problem.read_state(given).tolist())
        if min(state) < 0 or max(state) >= problem.shape[0]:
            raise CheckFailed(f"A patch got a {problem.variable} that does not exist.")
        wanted = arguments(state)
        for name in arrays:
            if given[name].tobytes() != wanted[name].tobytes():
                raise CheckFailed(_out_of_step(problem, name))
        yield state


def _out_of_step(problem: Problem, name: str) -> str:
    if name not in problem.changed:
        return f"Your function changed {name}, which it should only read."
    if not name.startswith("n_"):
        return (
            f"{name} holds a value that is not open to its patch. Did you store the "
            "position of the patch's choice in its list, in place of the choice?"
        )
    return (
        f"After your function, {name} does not agree with the patches' assignments. "
        "Take a patch out of the counts under its old value, store its new value, "
        "and put it back under that one. Change the arrays themselves, not copies."
    )


def _check_moves(sweep: Function, flat: Problem, rng: np.random.Generator) -> None:
    """Reject a sweep that is invariant because it does too little."""
    n_patches, n_options = len(flat.shape), flat.shape[0]
    chain = [tuple(rng.integers(n_options, size=n_patches).tolist())]
    starts = (chain[k] for k in range(flat.n_sweeps))
    for state in _sweep_each(sweep, flat, starts, rng):
        chain.append(state)
    history = np.array(chain)
    changed = history[1:] != history[:-1]
    if not changed.any():
        raise CheckFailed(
            f"No patch ever changes its {flat.variable}. Store each draw in the "
            "array that you were given: a value that you return is not used."
        )

    advice = "Visit every patch, and draw at random, with new numbers each time."
    for i in range(n_patches):
        if len(np.unique(history[1:, i])) < n_options:
            raise CheckFailed(
                f"In {flat.n_sweeps} sweeps with almost equal weights, patch {i} of "
                f"{n_patches} did not try every {flat.variable}. {advice}"
            )
    # A redrawn patch keeps its option once in n_options times. N visits to random
    # patches reach 1 - 1/e = 63% of them, and that must pass.
    redrawn = changed.mean() / (1 - 1 / n_options)
    if redrawn < 0.56:
        raise CheckFailed(
            f"A sweep redraws only about {redrawn:.0%} of the patches. {advice}"
        )
    together = history[:, 1:] == history[:, :-1]
    if np.all(together == together[-1], axis=0).any():
        raise CheckFailed(
            f"Two patches always, or never, share their {flat.variable}. {advice}"
        )


def _tally(
    sweep: Function, problem: Problem, n_sweeps: int, rng: np.random.Generator
) -> np.ndarray:
    """(S,) how often each state is reached by one sweep from an exact draw."""
    drawn = rng.choice(len(problem.states), n_sweeps, p=problem.posterior)
    tally = np.zeros(problem.shape, int)
    for state in _sweep_each(sweep, problem, (problem.states[s] for s in drawn), rng):
        tally[state] += 1
    return tally.ravel()


@cache
def _events(problem: Problem) -> dict[str, np.ndarray]:
    """By description, the (S,) booleans that say which states are in each event."""
    events = {}
    for name, values in problem.variables().items():
        for i, column in enumerate(values.T):
            for value in np.unique(column):
                events[f"patch {i} has {name} {value}"] = column == value
        for i, j in combinations(range(values.shape[1]), 2):
            events[f"patches {i} and {j} share a {name}"] = values[:, i] == values[:, j]
    log_p = np.log(problem.posterior).round(8)  # so that equal states stay together
    for level in np.unique(log_p):
        likely = log_p >= level
        events[f"the state is among the {likely.sum()} most probable"] = likely
    for s, state in enumerate(problem.states):
        events[f"the state is {problem.label(state)}"] = np.arange(len(log_p)) == s
    return events


def _distances(problem: Problem, tally: np.ndarray, p: np.ndarray) -> np.ndarray:
    """By how many standard errors each event's count is off, if states follow `p`."""
    members, n = np.array(list(_events(problem).values())), tally.sum()
    chance = members @ p
    # The added constant stops a few sightings of a rare event from seeming far off.
    return np.abs(members @ tally - n * chance) / np.sqrt(n * chance * (1 - chance) + 4)


def _confirm(
    sweep: Function,
    problem: Problem,
    event: str,
    tallies: dict[Problem, np.ndarray],
    rng: np.random.Generator,
) -> None:
    """Reject the sweep if `event` is off again, in up to twice as many new draws."""
    members = _events(problem)[event]
    chance = min(problem.posterior[members].sum(), 1)
    tally = np.zeros_like(tallies[problem])
    for _ in range(LOOKS):
        tally += _tally(sweep, problem, 2 * tallies[problem].sum() // LOOKS, rng)
        seen, n = tally[members].sum(), tally.sum()
        tail = min(binom.cdf(seen, n, chance), binom.sf(seen - 1, n, chance))
        # Each round, problem and look has an equal share, half for each tail.
        if tail <= FALSE_ALARMS / (len(ROUNDS) * len(tallies) * LOOKS * 2):
            break
    else:
        return
    tallies = tallies | {problem: tallies[problem] + tally}
    _draw(problem, tallies[problem])
    raise CheckFailed(
        f"Your sweep does not leave the posterior invariant. {_diagnose(tallies)} "
        f"In a problem with {len(problem.shape)} patches, the exact probability that "
        f"{event} is {chance:.3f}, but that happened after {seen / n:.3f} of {n:,} "
        f"sweeps from exact draws. The problem is {problem}."
    )


def _diagnose(tallies: dict[Problem, np.ndarray]) -> str:
    """Name the known mistake that explains the tallies of all the problems."""

    def misfit(mistake: str | None) -> float:
        furthest = 0.0
        for problem, tally in tallies.items():
            p = problem.after_mistakes[mistake] if mistake else problem.posterior
            furthest = max(furthest, _distances(problem, tally, p).max())
        return furthest

    best = min(next(iter(tallies)).after_mistakes, key=misfit)
    # Another order of visits changes a mistake's results a little, so allow for more
    # than noise where the mistake is gross.
    if misfit(best) < max(min(4, misfit(None) / 2), misfit(None) / 6):
        return f"It behaves as if {best}."
    return (
        "Compare your weights with the equation, and make sure that every count in "
        "them is up to date when each patch is drawn."
    )


def _draw(problem: Problem, tally: np.ndarray) -> None:
    shown = np.argsort(-problem.posterior.round(12), kind="stable")[:20]
    exact, n = problem.posterior[shown], tally.sum()
    draw_beside(
        tally[shown] / n,
        exact,
        [problem.label(problem.states[s]) for s in shown],
        xlabel=f"the most probable states: each patch's {problem.variable}",
        ylabel="probability",
        noise=2 * np.sqrt(exact * (1 - exact) / n),
    )
