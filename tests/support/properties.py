from hypothesis import HealthCheck, settings

seeded = settings(
    max_examples=80, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def cut(text, places):
    """`text` in pieces, cut at each of `places`, which wrap round."""
    cuts = sorted(place % (len(text) + 1) for place in places)
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
