"""BEAM: python -m benchmarks.beam DATA"""

from collections.abc import Sequence

from benchmarks.beam.cases import beam_case
from benchmarks.beam.probing import IN_A_BLOCK, measure
from benchmarks.longmemeval.cases import read_items
from benchmarks.longmemeval.metrics import table
from benchmarks.longmemeval.runner import Row, parser_for, run

RANKED = ("turn share@10", "turn recall_any@10", "turn nDCG@10")


def report(results: list[list[Row]]) -> str:
    """The ranking was tuned on the first chat and every second after it."""
    held, tuned = ([row for chat in results[first::2] for row in chat] for first in (1, 0))
    parts = {"held out": held, "tuned on": tuned}
    own = {name: [row["scores"]["kgmem"] for row in rows] for name, rows in parts.items()}
    rows = held or tuned
    systems = {name: [row["scores"][name] for row in rows] for name in rows[0]["scores"]}
    kinds = {
        kind: [r["scores"]["kgmem"] for r in rows if r["kind"] == kind] for kind in sorted({r["kind"] for r in rows})
    }
    part = "held out" if held else "tuned on"
    tables = (
        table("Chats", own, RANKED),
        table("2,000-token recall", own, IN_A_BLOCK),
        table(f"Ranking, {part}", systems, RANKED),
        table(f"Question type, {part}", kinds, RANKED),
    )
    return "\n".join(tables)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = parser_for("beam")
    options = parser.parse_args(arguments)
    try:
        cases = [beam_case(item) for item in read_items(options.data)][:: options.every]
    except (OSError, ValueError, LookupError, TypeError) as error:
        parser.error(f"cannot read {options.data} as BEAM: {error!r}")
    if not any(case.questions for case in cases):
        parser.error(f"{options.data} holds no question to run")
    print(report(run(measure, cases, options, repr((options.parts, options.baselines)))))


if __name__ == "__main__":
    main()
