"""Solutions of the lab on the multi-document sampler."""

import numba
import numpy as np

from . import samplers_with_faults


def whole_table(d, z, w, documents, n_dz, n_wz, alpha, b, rng):
    """Visit the patches in order, and draw an entry of the K x 2 table."""
    for i in range(len(z)):
        n_dz[d[i], z[i]] -= 1
        n_wz[w[i], z[i]] -= 1
        near = n_dz[documents[i]] + alpha
        word = (n_wz[w[i]] + b[w[i]]) / (n_wz + b).sum(axis=0)
        p = (near / near.sum(axis=1).reshape(-1, 1) * word).ravel()
        row, z[i] = divmod(np.searchsorted(np.cumsum(p), rng.random() * p.sum()), 2)
        d[i] = documents[i, row]
        n_dz[d[i], z[i]] += 1
        n_wz[w[i], z[i]] += 1


def random_patches_in_logs(d, z, w, documents, n_dz, n_wz, alpha, b, rng):
    """Visit N patches picked at random, and draw by the Gumbel-max trick."""
    for _ in range(len(z)):
        i = int(rng.random() * len(z))
        n_dz[d[i], z[i]] -= 1
        n_wz[w[i], z[i]] -= 1
        best = -np.inf
        for t in range(2):
            word = (n_wz[w[i], t] + b[w[i], t]) / (n_wz[:, t].sum() + b[:, t].sum())
            for k in documents[i]:
                near = (n_dz[k, t] + alpha) / (n_dz[k].sum() + 2 * alpha)
                score = np.log(word) + np.log(near) - np.log(-np.log(rng.random()))
                if score > best:
                    best, d[i], z[i] = score, k, t
        n_dz[d[i], z[i]] += 1
        n_wz[w[i], z[i]] += 1


def one_variable_at_a_time(d, z, w, documents, n_dz, n_wz, alpha, b, rng):
    """Visit the patches backwards. Draw the topic, then the document by rejection."""
    for i in range(len(z) - 1, -1, -1):
        n_dz[d[i], z[i]] -= 1
        n_wz[w[i], z[i]] -= 1
        p = (n_dz[d[i]] + alpha) * (n_wz[w[i]] + b[w[i]]) / (n_wz + b).sum(axis=0)
        z[i] = rng.random() * p.sum() < p[1]
        while True:
            d[i] = documents[i, int(rng.random() * documents.shape[1])]
            if rng.random() * (n_dz[d[i]].sum() + 2 * alpha) < n_dz[d[i], z[i]] + alpha:
                break
        n_dz[d[i], z[i]] += 1
        n_wz[w[i], z[i]] += 1


@numba.njit
def faulty(d, z, w, documents, n_dz, n_wz, alpha, b, u, fault):
    K = documents.shape[1]
    if fault == "alpha a tenth too large":
        alpha = 1.1 * alpha
    scale = 0.9 if fault == "b a tenth too small" else 1.0
    first_n_wz, p = n_wz.copy(), np.empty(2 * K)
    for i in range(len(z)):
        old_d, old_z = d[i], z[i]
        n_dz[old_d, old_z] -= 1
        n_wz[w[i], old_z] -= 1
        for entry in range(2 * K):
            k, t = documents[i, entry // 2], entry % 2
            near, n_d = n_dz[k, t], n_dz[k].sum()
            word, n_z, prior = n_wz[w[i], t], n_wz[:, t].sum(), b[:, t].sum()
            if fault == "patch left in its document":
                near, n_d = near + (k == old_d and t == old_z), n_d + (k == old_d)
            if fault == "patch left in its document's total":
                n_d += k == old_d
            if fault == "topic totals from the start of the sweep":
                n_z = first_n_wz[:, t].sum() - (t == old_z)
            if fault == "b summed over the topics":
                prior = b[w[i]].sum()
            if fault == "word counts ignored":
                word, n_z = 0, 0
            p[entry] = (near + alpha) * (word + scale * b[w[i], t])
            if fault == "one alpha in the denominator":
                p[entry] /= n_d + alpha
            elif fault != "no document denominator":
                p[entry] /= n_d + 2 * alpha
            if fault != "no word denominator":
                p[entry] /= n_z + scale * prior
            if fault == "document never redrawn" and k != old_d:
                p[entry] = 0
            if fault == "figure favoured by a tenth" and t == 1:
                p[entry] *= 1.1
        draw = 0.95 * u[i] if fault == "draw favours the first entries" else u[i]
        entry, cumulative = 0, p[0]
        while cumulative < draw * p.sum():
            entry += 1
            cumulative += p[entry]
        row, z[i] = divmod(entry, 2)
        if fault == "table unravelled by columns":
            z[i], row = divmod(entry, K)
        d[i] = row if fault == "row taken for the document" else documents[i, row]
        n_dz[d[i], z[i]] += 1
        n_wz[w[i], z[i]] += 1


FAULTS = [
    "patch left in its document",
    "patch left in its document's total",
    "no document denominator",
    "no word denominator",
    "one alpha in the denominator",
    "b summed over the topics",
    "word counts ignored",
    "document never redrawn",
    "row taken for the document",
    "table unravelled by columns",
    "topic totals from the start of the sweep",
    "alpha a tenth too large",
    "b a tenth too small",
    "figure favoured by a tenth",
    "draw favours the first entries",
]
RIGHT = {
    "check_documents": [whole_table, random_patches_in_logs, one_variable_at_a_time]
}
WRONG = {"check_documents": samplers_with_faults(faulty, FAULTS)}
