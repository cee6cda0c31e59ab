"""The log-probability of answers at given values of the factors, and its derivatives.

A term has one or more channels, each a number u = cut - slopes . variables. With F the link:

    binary    one channel             P = F(u) for the lower answer, and F(-u) for the higher
    graded    the two cuts around it  P = F(u_high) - F(u_low)
    nominal   one for each category   P = exp(-u_answer) / sum(exp(-u))
    normal    a standardised residual whose own variable has the slope -1 / sd

Cuts and slopes are entries of `natural`. A channel's cut is entry CUT + STEP * code for the codes from FIRST up to END,
and is infinite for the others. `slopes` has a column for each row of `theta`, then one for each row of `known`, and
holds -1 where there is none. The last axis of every array runs over people, so that the loops vectorise.
"""

import math

import numpy as np

from ogive.arrays import Bytes, Floats, Ints
from ogive.kernels.compiler import formula, kernel, routine
from ogive.kernels.normal import density, exp, log, mass, tail

BINARY, GRADED, NOMINAL, NORMAL = range(4)
KIND, IS_LOGIT, CODE_ROW, FIRST_CHANNEL, END_CHANNEL = range(5)
CUT, STEP, FIRST, END, OWN = range(5)

_FAR = 1e6
_LEAST = 1e-37  # Eight such probabilities can be multiplied before a logarithm is needed.
_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)


@formula
def _logistic_tail(u: float) -> float:
    small = exp(-abs(u))
    return small / (1.0 + small)


@routine
def _binary(u: Floats, signs: Floats, is_logit: bool, product: Floats) -> None:
    """`signs` is 1 for the lower answer, -1 for the higher, and 0 for none."""
    if is_logit:
        for n in range(len(u)):
            beyond = _logistic_tail(u[n])
            chance = 1.0 - beyond if signs[n] * u[n] > 0 else beyond
            u[n] = signs[n] * (1.0 - chance)
            product[n] *= chance + _LEAST if signs[n] != 0 else 1.0
    else:
        for n in range(len(u)):
            beyond, height = tail(u[n]), density(u[n])
            chance = (1.0 - beyond if signs[n] * u[n] > 0 else beyond) + _LEAST
            u[n] = signs[n] * height / chance
            product[n] *= chance if signs[n] != 0 else 1.0


@routine
def _graded(high: Floats, low: Floats, is_logit: bool, product: Floats) -> None:
    if is_logit:
        for n in range(len(high)):
            above, below = _logistic_tail(high[n]), _logistic_tail(low[n])
            chance = mass(low[n], below, high[n], above) + _LEAST
            inverse = 1.0 / chance
            high[n], low[n] = above * (1.0 - above) * inverse, below * (below - 1.0) * inverse
            product[n] *= chance
    else:
        for n in range(len(high)):
            top, bottom = high[n], low[n]
            chance = mass(bottom, tail(bottom), top, tail(top)) + _LEAST
            inverse = 1.0 / chance
            high[n], low[n] = density(top) * inverse, -density(bottom) * inverse
            product[n] *= chance


@routine
def _nominal(
    u: Floats, start: int, end: int, node: int, codes: Bytes, least: Floats, sums: Floats, product: Floats
) -> None:
    for n in range(len(codes)):
        least[n], sums[n] = math.inf, 0.0
    for channel in range(start, end):
        for n in range(len(codes)):
            least[n] = u[channel, node, n] if u[channel, node, n] < least[n] else least[n]
    for channel in range(start, end):
        row = u[channel, node]
        for n in range(len(codes)):
            row[n] = exp(least[n] - row[n])
            sums[n] += row[n]
    for channel in range(start, end):
        row = u[channel, node]
        for n in range(len(codes)):
            chance, is_chosen = row[n] / sums[n], codes[n] == channel - start
            product[n] *= chance + _LEAST if is_chosen else 1.0
            row[n] = chance - is_chosen if codes[n] < end - start else 0.0


@routine
def _fill_channel(
    channel: Ints,
    slopes: Ints,
    natural: Floats,
    codes: Bytes,
    known: Floats,
    theta: Floats,
    offsets: Floats,
    out: Floats,
) -> None:
    cut, step, first, end = channel[CUT], channel[STEP], channel[FIRST], channel[END]
    cuts = np.empty(end + 2)
    for code in range(end + 2):
        cuts[code] = natural[cut + step * code] if first <= code < end else _FAR * step * (1 - 2 * first)
    for n in range(len(codes)):
        offsets[n] = cuts[codes[n]]
    for variable in range(len(known)):
        if slopes[len(theta) + variable] >= 0:
            slope, values = natural[slopes[len(theta) + variable]], known[variable]
            for n in range(len(codes)):
                offsets[n] -= slope * values[n]
    for node in range(len(out)):
        row, is_new = out[node], True
        for variable in range(len(theta)):
            if slopes[variable] >= 0:
                slope, values = natural[slopes[variable]], theta[variable, node]
                if is_new:
                    for n in range(len(row)):
                        row[n] = offsets[n] - slope * values[n]
                else:
                    for n in range(len(row)):
                        row[n] -= slope * values[n]
                is_new = False
        for n in range(len(row) if is_new else 0):
            row[n] = offsets[n]


@kernel
def evaluate_terms(
    terms: Ints,
    channels: Ints,
    slopes: Ints,
    natural: Floats,
    codes: Bytes,
    known: Floats,
    theta: Floats,
    total: Floats,
    rates: Floats,
) -> None:
    """Add the terms' log-probabilities to `total[node, person]`, and set their derivatives `rates[channel]` for u."""
    nodes, people = total.shape
    is_normal = True
    for term in range(len(terms)):
        is_normal &= terms[term, KIND] == NORMAL
    product = np.ones((0 if is_normal else nodes, people))
    first, second, waiting = np.empty(people), np.empty(people), 0
    for term in range(len(terms)):
        kind, is_logit, own = terms[term, KIND], terms[term, IS_LOGIT] > 0, codes[terms[term, CODE_ROW]]
        start, end = terms[term, FIRST_CHANNEL], terms[term, END_CHANNEL]
        for channel in range(start, end):
            _fill_channel(channels[channel], slopes[channel], natural, own, known, theta, first, rates[channel])
        for n in range(people if kind in (BINARY, NORMAL) else 0):
            first[n] = 1.0 - 2.0 * own[n] if own[n] < channels[start, END] else 0.0
        for node in range(nodes):
            u = rates[start, node]
            if kind == BINARY:
                _binary(u, first, is_logit, product[node])
            elif kind == GRADED:
                _graded(u, rates[start + 1, node], is_logit, product[node])
            elif kind == NOMINAL:
                _nominal(rates, start, end, node, own, first, second, product[node])
            else:
                constant, sums = math.log(-natural[channels[start, OWN]]) - _LOG_ROOT_2PI, total[node]
                for n in range(people):
                    sums[n] += first[n] * (constant - 0.5 * u[n] * u[n])
                    u[n] *= -first[n]
        waiting += kind != NORMAL
        if waiting == 8 or (waiting and term == len(terms) - 1):
            waiting = 0
            for node in range(nodes):
                sums, chances = total[node], product[node]
                for n in range(people):
                    sums[n] += log(chances[n])
                    chances[n] = 1.0


@kernel
def add_scores(
    terms: Ints,
    channels: Ints,
    slopes: Ints,
    natural: Floats,
    codes: Bytes,
    known: Floats,
    theta: Floats,
    rates: Floats,
    weights: Floats,
    places: Ints,
    out: Floats,
) -> None:
    """Add the weighted derivatives for entry k of `natural` to `out[places[k]]`, unless that place is -1.

    `out` has a middle axis of equal runs of nodes, and each run is summed.
    """
    nodes, people = weights.shape
    length, summed = nodes // out.shape[1], np.empty(people)
    for term in range(len(terms)):
        own = codes[terms[term, CODE_ROW]]
        for channel in range(terms[term, FIRST_CHANNEL], terms[term, END_CHANNEL]):
            cut, step, first, end, unit = channels[channel]
            for run in range(out.shape[1]):
                for n in range(people):
                    summed[n] = 0.0
                for node in range(run * length, (run + 1) * length):
                    weight, rate = weights[node], rates[channel, node]
                    for n in range(people):
                        summed[n] += weight[n] * rate[n]
                    for variable in range(len(theta)):
                        if slopes[channel, variable] >= 0 and places[slopes[channel, variable]] >= 0:
                            target, values = out[places[slopes[channel, variable]], run], theta[variable, node]
                            for n in range(people):
                                target[n] -= weight[n] * rate[n] * values[n]
                    if unit >= 0 and places[unit] >= 0:
                        target, inverse = out[places[unit], run], 1.0 / natural[unit]
                        for n in range(people):
                            target[n] += weight[n] * inverse if own[n] == 0 else 0.0
                for variable in range(len(known)):
                    slope = slopes[channel, len(theta) + variable]
                    if slope >= 0 and places[slope] >= 0:
                        target, values = out[places[slope], run], known[variable]
                        for n in range(people):
                            target[n] -= summed[n] * values[n]
                for code in range(first, end if step else first + 1):
                    if places[cut + step * code] >= 0:
                        target, wanted = out[places[cut + step * code], run], np.uint8(code)
                        for n in range(people):
                            target[n] += summed[n] if own[n] == wanted or step == 0 else 0.0


@kernel
def normalise(logs: Floats, log_weights: Floats, out: Floats) -> None:
    """Turn `logs[run, node, person]` plus each node's log-weight into shares of its run. `out` gets the log-sums."""
    runs, nodes, people = logs.shape
    sums = np.empty(people)
    for run in range(runs):
        most = out[run]
        for n in range(people):
            most[n], sums[n] = -math.inf, 0.0
        for node in range(nodes):
            row = logs[run, node]
            for n in range(people):
                row[n] += log_weights[node]
                most[n] = row[n] if row[n] > most[n] else most[n]
        for node in range(nodes):
            row = logs[run, node]
            for n in range(people):
                row[n] = exp(row[n] - most[n] if row[n] - most[n] > -200.0 else -200.0)
                sums[n] += row[n]
        for n in range(people):
            most[n] += log(sums[n])
            sums[n] = 1.0 / sums[n]
        for node in range(nodes):
            row = logs[run, node]
            for n in range(people):
                row[n] *= sums[n]
