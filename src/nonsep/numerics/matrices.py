"""Linear algebra on matrices of a few rows, where a call to LAPACK costs more than the work.

Products take C-ordered matrices. In a kernel, an index into a stack gives one, but iteration does
not.
"""

import math

import numpy as np

from nonsep.arrays import Floats, Singles
from nonsep.numerics.compiled import helper
from nonsep.numerics.lanes import WIDTH, doubles, load, store, total


@helper
def summed(values: Floats) -> float:
    """Numba's own sum takes long to compile."""
    result = 0.0
    for k in range(len(values)):
        result += values[k]
    return result


@helper
def product(left: Floats, right: Floats) -> Floats:
    """left @ right, for a small `left`."""
    result, count = np.zeros((len(left), right.shape[1])), right.shape[1]
    whole = count - count % WIDTH
    for a in range(len(left)):
        for c in range(left.shape[1]):
            factor = left[a, c]
            for k in range(0, whole, WIDTH):
                store(result, a, k, load(result, a, k) + load(right, c, k) * factor)
            for k in range(whole, count):
                result[a, k] += factor * right[c, k]
    return result


@helper
def cross(left: Floats, right: Floats) -> Floats:
    """left @ right.T."""
    result, count = np.empty((len(left), len(right))), left.shape[1]
    whole = count - count % WIDTH
    for a in range(len(left)):
        for c in range(len(right)):
            sums = doubles(0)
            for k in range(0, whole, WIDTH):
                sums = sums + load(left, a, k) * load(right, c, k)
            value = total(sums) if whole else 0.0
            for k in range(whole, count):
                value += left[a, k] * right[c, k]
            result[a, c] = value
    return result


@helper
def transposed(matrix: Floats) -> Floats:
    """C-ordered. It is a helper so that the copy's loop is compiled once, not in each caller."""
    return matrix.T.copy()


@helper
def paste(target: Floats | Singles, source: Floats | Singles) -> None:
    """Copy the top left corner that two matrices have in common."""
    for a in range(min(target.shape[0], source.shape[0])):
        for c in range(min(target.shape[1], source.shape[1])):
            target[a, c] = source[a, c]


@helper
def cholesky(matrix: Floats) -> Floats:
    """The lower triangular L with L L' = matrix."""
    lower = np.zeros(matrix.shape)
    for a in range(len(matrix)):
        for c in range(a + 1):
            rest = matrix[a, c]
            for k in range(c):
                rest -= lower[a, k] * lower[c, k]
            lower[a, c] = math.sqrt(rest) if a == c else rest / lower[c, c]
    return lower


@helper
def inverse(matrix: Floats) -> Floats:
    """Gauss-Jordan elimination with partial pivoting."""
    size = len(matrix)
    work, result = matrix.copy(), np.identity(size)
    for a in range(size):
        best = a
        for c in range(a + 1, size):
            if abs(work[c, a]) > abs(work[best, a]):
                best = c
        pivot = work[best, a]
        for side in (work, result):
            for k in range(size):
                side[best, k], side[a, k] = side[a, k], side[best, k] / pivot
        for c in range(size):
            factor = 0.0 if c == a else work[c, a]
            for k in range(size):
                work[c, k] -= factor * work[a, k]
                result[c, k] -= factor * result[a, k]
    return result


@helper
def diagonalise(matrix: Floats, vectors: Floats, size: int) -> None:
    """Jacobi's method on the top left corner of a symmetric `matrix`, in place.

    Leaves the eigenvalues on its diagonal, and the eigenvectors in the columns of `vectors`.
    """
    for a in range(size):
        for c in range(size):
            vectors[a, c] = a == c
    turned = True
    while turned:
        turned = False
        for a in range(size):
            for c in range(a):
                off = matrix[a, c]
                if off * off > 1e-24 * abs(matrix[a, a] * matrix[c, c]):
                    turned = True
                    ratio = (matrix[c, c] - matrix[a, a]) / (2 * off)
                    tangent = math.copysign(1, ratio) / (abs(ratio) + math.sqrt(ratio * ratio + 1))
                    cosine = 1 / math.sqrt(tangent * tangent + 1)
                    sine = tangent * cosine
                    for k in range(size):
                        x, y = vectors[k, a], vectors[k, c]
                        vectors[k, a], vectors[k, c] = cosine * x - sine * y, sine * x + cosine * y
                        if k != a and k != c:
                            x, y = matrix[k, a], matrix[k, c]
                            matrix[k, a] = matrix[a, k] = cosine * x - sine * y
                            matrix[k, c] = matrix[c, k] = sine * x + cosine * y
                    matrix[a, a] -= tangent * off
                    matrix[c, c] += tangent * off
                    matrix[a, c] = matrix[c, a] = 0.0
