"""A keyed shuffle of the numbers below a bound, in which none keeps its place.

A Feistel network puts the numbers in a secret order, and each maps to the next in that order. So
two numbers never map to one, whichever run they stand in, and none maps to itself.
"""

from tooltape.sanitize.key import Key

_ROUNDS = 10


def permuted(number: int, rows: int, columns: int, key: Key) -> int:
    """Another number below `rows * columns`."""

    def shuffled(number: int, sign: int) -> int:
        halves = list(divmod(number, columns))
        for turn in range(_ROUNDS)[::sign]:
            side = turn % 2
            step = int(key.hash("permutation", f"{rows} {columns} {turn} {halves[1 - side]}"), 16)
            halves[side] = (halves[side] + sign * step) % (rows, columns)[side]
        return halves[0] * columns + halves[1]

    return shuffled((shuffled(number, 1) + 1) % (rows * columns), -1)
