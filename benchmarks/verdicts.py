"""How often each verdict is right, on two-hop studies simulated at the paper's size.

python -m benchmarks.verdicts --draws 100
"""

import argparse

import pandas as pd

from tests.report.claims.power import draws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100, help="runs for each of the paper's three models")
    count = parser.parse_args().draws
    for effect, title in [(1, "With the paper's effects"), (0, "With no effect")]:
        table = draws(effect, count)
        keys = ["claim", "contrast", "model"] if effect else ["claim", "contrast"]
        shares = 100 * pd.crosstab([table[key] for key in keys], table.replication, normalize="index")
        sizes = table.groupby(keys).agg(
            {"power": lambda own: 100 * own.mean(), "n": "median", "needed_n": "median"}
        )
        once = table.drop_duplicates(["model", "draw", "claim"])
        verdicts = 100 * pd.crosstab(
            [once.claim, once.model] if effect else once.claim, once.verdict, normalize="index"
        )
        print(f"\n{title}, in percent of the draws")
        for shown in (shares.join(sizes), verdicts):
            print(shown.round(1).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
