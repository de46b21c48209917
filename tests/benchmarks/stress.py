"""Count the verdicts on 5,000 seeded extreme problems, each judged by a 150-digit oracle.

Run it with ``make stress``, or pass the first seed and the one after the last.
"""

import sys
import warnings
from collections import Counter
from pathlib import Path

import joblib

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))


def run(seed, is_edited):
    import extremes

    warnings.simplefilter("error")
    case = extremes.draw(seed, is_edited)
    try:
        verdict = extremes.verdict(case)
    except Exception as error:
        verdict = f"RAW {error!r}"[:80]
    if verdict not in extremes.GOOD and (verdict != "warned" or not is_edited):
        print(f"seed {seed}: {verdict}: {case.story}", flush=True)
    return verdict


if __name__ == "__main__":
    seeds, seen = range(*map(int, sys.argv[1:] or [5000])), Counter()
    for is_edited, some in (False, seeds), (True, seeds[: len(seeds) // 5]):
        verdicts = Counter(joblib.Parallel(-1)(joblib.delayed(run)(k, is_edited) for k in some))
        print(f"{len(some)} {'edited' if is_edited else 'built-in'} problems")
        for verdict, count in verdicts.most_common():
            print(f"  {verdict:<18} {count:>5}  {count / len(some):7.2%}")
        seen += verdicts
    sys.exit(any(verdict.startswith(("RAW", "SILENT")) for verdict in seen))
