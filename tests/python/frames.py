"""A DataFrame's rows as tuples, to compare with literals."""


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def sorted_rows(frame):
    return sorted(rows(frame))
