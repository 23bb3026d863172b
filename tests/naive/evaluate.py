"""Silhouettes and branch support, straight from their definitions."""

import numpy as np
from scipy import stats


def silhouettes(matrix, labels):
    widths = np.full(len(labels), np.nan)
    for row, own in enumerate(labels):
        if own == -1:
            continue
        company = [other for other in np.flatnonzero(labels == own) if other != row]
        if not company:
            widths[row] = 0
            continue
        within = matrix[row, company].mean()
        between = min(matrix[row, labels == other].mean() for other in set(labels) - {own, -1})
        widths[row] = (between - within) / (max(between, within) or 1)
    return widths


def clusters(linkage):
    """Return the rows of each merge."""
    members = [frozenset([row]) for row in range(len(linkage) + 1)]
    for left, right in linkage[:, :2].astype(int):
        members.append(members[left] | members[right])
    return members[len(linkage) + 1 :]


def unbiased_p_value(shares, scales, trials):
    z = stats.norm.isf(shares)
    deviations = np.sqrt(shares * (1 - shares) / trials) / stats.norm.pdf(z)
    design = np.column_stack([scales**0.5, scales**-0.5])
    distance, curvature = np.linalg.lstsq(design / deviations[:, None], z / deviations)[0]
    return stats.norm.sf(distance - curvature)
