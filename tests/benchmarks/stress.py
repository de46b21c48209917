"""Count the verdicts on 5,000 seeded extreme problems, each judged by a 150-digit oracle.

Run it with ``make stress``, or pass the first seed and the one after the last.
"""

import sys
from collections import Counter
from pathlib import Path

import joblib

sys.path.insert(0, str(Path(__file__).parents[1]))


def run(seed):
    import extremes

    try:
        verdict = extremes.verdict(seed)
    except Exception as error:
        verdict = f"RAW {error!r}"[:80]
    if verdict not in extremes.GOOD:
        print(f"seed {seed}: {verdict}: {extremes.draw(seed).story}", flush=True)
    return verdict


if __name__ == "__main__":
    seeds = range(*map(int, sys.argv[1:] or [5000]))
    verdicts = Counter(joblib.Parallel(-1)(map(joblib.delayed(run), seeds)))
    for verdict, count in verdicts.most_common():
        print(f"{verdict:<18} {count:>5}  {count / len(seeds):7.2%}")
    sys.exit(any(verdict.startswith(("RAW", "SILENT")) for verdict in verdicts))
