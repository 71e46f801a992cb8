"""Imports three public data sets, and compares kgmem's answers on both clocks with a plain SQL filter of each file.

    python benchmarks/real_data.py --congress terms.csv --delphi vintages.csv.xz --yago facts.csv

docs/import.md says where the files come from. The exit status is 1 if anything differs.
"""

import argparse
import csv
import lzma
import random
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from kgmem import Memory

TICK = timedelta(microseconds=1)


@contextmanager
def imported(label: str, path: Path, **options: Any) -> Iterator[tuple[Memory, Any]]:
    with TemporaryDirectory() as store, Memory(store) as memory:
        started = time.process_time()
        report = memory.import_file(path, **options)
        seconds = time.process_time() - started
        print(f"{label}: {report} {report.transactions:,} transactions, {seconds:.1f} s of CPU time.", flush=True)
        again = memory.import_file(path, **options)
        if again.transactions:
            sys.exit(f"{label}: a second import changed the collection. {again}")
        yield memory, report


def loaded(path: Path) -> duckdb.DuckDBPyConnection:
    """The file as the table `file`, read by DuckDB alone."""
    db = duckdb.connect()
    db.execute("SET TimeZone = 'UTC'")
    with TemporaryDirectory() as folder:
        plain = Path(folder, "file.csv")
        plain.write_bytes(lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes())
        db.execute("CREATE TABLE file AS FROM read_csv(?, all_varchar = true)", [str(plain)])
    return db


def near(moments: list[tuple[datetime]], dice: random.Random) -> datetime:
    """A boundary, the instant before it, or a time within a day after it."""
    return dice.choice(moments)[0] + dice.choice([timedelta(), -TICK, timedelta(seconds=dice.randrange(86_400))])


def believed(memory: Memory, predicate: str, valid: datetime, known: datetime) -> set[tuple[str, Any]]:
    query = f"find ?who {predicate} ?value as-of $valid known-at $known"
    return {(row["who"], row["value"]) for row in memory.query(query, valid=valid, known=known).rows}


def compared(label: str, pairs: list[tuple[set[Any], set[Any]]]) -> bool:
    differing = [(ours, theirs) for ours, theirs in pairs if ours != theirs]
    rows = sum(len(theirs) for _, theirs in pairs)
    print(f"{label}: {len(pairs) - len(differing):,} of {len(pairs):,} answers equal the filter's, over {rows:,} rows.")
    for ours, theirs in differing[:3]:
        print(f"  only kgmem: {list(ours - theirs)[:3]}; only the file: {list(theirs - ours)[:3]}")
    return rows > 0 and not differing


def congress(path: Path, probes: int) -> bool:
    db, dice, pairs = loaded(path), random.Random(0), []
    days = db.sql("SELECT DISTINCT unnest([valid_from, valid_to])::TIMESTAMP FROM file ORDER BY 1").fetchall()
    commits = db.sql("SELECT DISTINCT recorded_from::TIMESTAMP FROM file ORDER BY 1").fetchall()
    with imported("congress", path, map={"subject": "bioguide"}, wide=True, skip_bad=True) as (memory, _):
        for _ in range(probes):
            valid, known = near(days, dice), near(commits, dice)
            column = dice.choice(["name", "chamber", "state", "district", "party"])
            theirs = db.execute(
                f"""SELECT bioguide, {column} FROM file
                WHERE {column} IS NOT NULL AND valid_from::TIMESTAMP <= $valid
                AND ($valid < valid_to::TIMESTAMP OR valid_from = valid_to AND $valid::DATE = valid_to::DATE)
                AND recorded_from::TIMESTAMP <= $known AND coalesce($known < recorded_to::TIMESTAMP, true)""",
                {"valid": valid, "known": known},
            ).fetchall()
            pairs.append(({(who, str(value)) for who, value in believed(memory, column, valid, known)}, set(theirs)))
    return compared("congress", pairs)


def delphi(path: Path, probes: int, overwrite: bool) -> bool:
    """With `overwrite`, each version settles its day, empty cells too. Without it, an empty cell says nothing."""
    db, dice, pairs = loaded(path), random.Random(0), []
    label, figures = f"delphi, {'overwritten' if overwrite else 'asserted'}", ["percent_cli", "case_rate_7d_av"]
    revisions = db.sql("SELECT DISTINCT time_value::TIMESTAMP, version::TIMESTAMP FROM file ORDER BY ALL").fetchall()
    roles = {"subject": "geo_value", "valid_from": "time_value", "valid_to": "time_value", "recorded": "version"}
    options = {"map": roles, "wide": True, "one": figures, "overwrite": overwrite, "deny_empty": overwrite}
    with imported(label, path, **options) as (memory, _):
        for _ in range(probes):
            column, (day, version) = dice.choice(figures), dice.choice(revisions)
            valid, known = near([(day,)], dice), near([(version,)], dice)
            theirs = db.execute(
                f"""SELECT geo_value, arg_max_null({column}, version)::DOUBLE AS figure FROM file
                WHERE time_value::DATE = $valid::DATE AND version::TIMESTAMP <= $known
                AND ({column} IS NOT NULL OR $overwrite) GROUP BY geo_value HAVING figure IS NOT NULL""",
                {"valid": valid, "known": known, "overwrite": overwrite},
            ).fetchall()
            pairs.append((believed(memory, column, valid, known), set(theirs)))
    return compared(label, pairs)


def yago(path: Path) -> bool:
    """Every row that ends before it starts, or has a date that no calendar has, is reported by its line."""

    def known(date: str, filler: int) -> tuple[int, ...]:
        year, *rest = date.split("-")
        return int(year.replace("#", str(filler)[0])), *(filler if "#" in part else int(part) for part in rest)

    reversed_rows, unreadable = set(), set()
    with path.open(encoding="utf-8") as file:
        for line, row in enumerate(csv.DictReader(file), 2):
            if not all(re.fullmatch(r"[\d#]{1,4}-(##|0\d|1[012])-[\d#]{2}", row[end]) for end in ("start", "end")):
                unreadable.add(line)
            elif known(row["end"], 99) < known(row["start"], 0):
                reversed_rows.add(line)
    with imported("yago11k", path, skip_bad=True) as (_, report):
        rejected = {reject.line for reject in report.rejects}
    agree = rejected == reversed_rows | unreadable
    verdict = "the same lines" if agree else "OTHER lines"
    print(f"yago11k: {len(reversed_rows)} rows are reversed and {len(unreadable)} unreadable; kgmem reports {verdict}.")
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("congress", "delphi", "yago"):
        parser.add_argument(f"--{name}", type=Path, metavar="FILE")
    parser.add_argument("--probes", type=int, default=500, help="pairs of times to ask about in each data set")
    arguments = parser.parse_args()
    results = [congress(arguments.congress, arguments.probes)] if arguments.congress else []
    results += [delphi(arguments.delphi, arguments.probes, mode) for mode in (False, True) if arguments.delphi]
    results += [yago(arguments.yago)] if arguments.yago else []
    if not results:
        parser.error("name at least one file")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
