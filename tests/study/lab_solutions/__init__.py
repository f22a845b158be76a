"""Right and wrong solutions of the labs, with which to test the labs' checks.

A model wrote them from the handouts alone, before it had seen the checks. If a check
judges one of them wrongly, mend the check and leave the solution as it is.

In each module, RIGHT maps the name of a check to a list of solutions, and WRONG to a
dictionary of them: each is a plain solution with one named fault switched on.
"""

from functools import partial


def with_faults(function, faults):
    """A copy of the function for each fault."""
    return {fault: partial(function, fault=fault) for fault in faults}


def samplers_with_faults(kernel, faults):
    """A sampler for each fault, whose kernel gets a uniform number for each patch."""

    def sampler(*arguments, fault):
        *arrays, rng = arguments
        kernel(*arrays, rng.random(len(arrays[0])), fault)

    return with_faults(sampler, faults)
