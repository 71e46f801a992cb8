"""Running scripts one after another, with the clocks and the open transaction that they leave behind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from kgmem.core import limits
from kgmem.core.errors import KgmemError, QueryError, StoreError
from kgmem.core.periods import Clocks, Period, Time, datetime_of
from kgmem.core.queries import Fault, Group, Sql, Times
from kgmem.core.results import Result
from kgmem.core.values import entity_key
from kgmem.language import builder, parser, read_statements, search_statement, write_statements
from kgmem.language.engine import Engine
from kgmem.language.syntax import Begin, End, Erase, Read, Statement, Use, Verify, Write
from kgmem.language.write_statements import Step, pointing
from kgmem.reads.clocks import clocks_at, transaction_in
from kgmem.reads.doubts import unrelated_note
from kgmem.store.database import cancel_reads, time_limit
from kgmem.store.projection import log_copy, versions
from kgmem.store.projection.catalog import catalog_at
from kgmem.store.projection.connection import Connection
from kgmem.store.verify import problems
from kgmem.text.when import period_in_words

if TYPE_CHECKING:
    from kgmem.writes.forgetting import ErasureReceipt


@dataclass
class _Open:
    """Writes wait here until `commit`, so that a person who is typing keeps no other process out."""

    recorded: Period | None
    steps: list[Step] = field(default_factory=list)


class Console:
    """Made by `Memory.console`. It is for one thread."""

    def __init__(
        self,
        engine: Engine,
        *,
        read_only: bool = False,
        max_rows: int | None = None,
        timeout: float | None = None,
        within: Clocks | None = None,
        sql: bool = True,
        verify: bool = True,
    ) -> None:
        self._engine, self._ledger = engine, engine.ledger
        self._read_only, self._timeout, self._within = read_only or within is not None, timeout, within
        self._allows_sql, self._allows_verify = sql, verify
        self._most = limits.RESULT_ROWS if max_rows is None else limits.checked_count(max_rows, "max_rows", 2**60)
        self._as_of: Period | None = None
        self._known_at: Period | int | None = None
        self._open: _Open | None = None

    @property
    def as_of(self) -> str | None:
        """The pinned valid time, as it would be typed."""
        return None if self._as_of is None else str(self._as_of)

    @property
    def known_at(self) -> str | None:
        known = self._known_at
        return None if known is None else f"tx:{known}" if isinstance(known, int) else str(known)

    @property
    def pending(self) -> int | None:
        """How many writes an open `begin` holds, or None if there is none."""
        return len(self._open.steps) if self._open else None

    def use(self, as_of: Time | None = None, known_at: Time | int | None = None) -> None:
        """Pin both clocks for later reads. None lets a clock run."""
        now, tx = self._now(), transaction_in(known_at)
        known = known_at if tx is None else tx
        self._pin(
            None if as_of is None else period_in_words(as_of, now),
            known if known is None or isinstance(known, int) else period_in_words(known, now),
        )

    def names(self, prefix: str = "", limit: int = 50) -> list[str]:
        """Entities whose names start with some letters."""
        with self._ledger.database.reading() as db:
            return versions.names_starting(db, self._clocks(db, None, None).tx, entity_key(prefix), limit)

    def predicates(self) -> list[str]:
        """Those that are declared or have claims."""
        with self._ledger.database.reading() as db:
            tx = self._clocks(db, None, None).tx
            return sorted(versions.used_predicates(db, None, tx) | catalog_at(db, tx).declarations.keys())

    def run(self, script: str, parameters: Mapping[str, object] | None = None, *, whole: bool = False) -> Result:
        """Check a script, run it, and return its last statement's rows. A `whole` one cannot leave a `begin` open."""
        database = self._ledger.database
        with time_limit(self._timeout), database.looking_once():
            statements = self._checked(script, parameters, whole)
            before = self._open and replace(self._open, steps=list(self._open.steps))
            result, committed = Result([], []), False
            try:
                for statement in statements:
                    with pointing(script, statement.at):
                        result = self._execute(statement, script)
                    database.look_again()
                    committed |= result.statement in ("write", "erase")
                    before = before if self._open else None
                if self._open and self._open != before:
                    with pointing(script, statements[-1].at):
                        write_statements.attempt(self._engine, self._open.steps, self._open.recorded)
            except BaseException as error:
                self._open = before if self._open else None
                if committed and isinstance(error, QueryError):
                    error.reason += " The writes before it were committed."
                raise
        return result

    def preview(self, script: str, parameters: Mapping[str, object] | None = None) -> "tuple[ErasureReceipt, ...]":
        """Check a script and run none of it. Returns what each of its erasures would destroy, as things stand."""
        receipts = []
        with time_limit(self._timeout):
            for statement in self._checked(script, parameters, whole=False):
                if isinstance(statement, Erase):
                    with pointing(script, statement.at):
                        receipts.append(self._erased(statement, dry_run=True))
        return tuple(receipts)

    def cancel(self) -> None:
        """From any thread, stop the reads that this process is running, as Ctrl-C would."""
        cancel_reads()

    def _checked(self, script: str, parameters: Mapping[str, object] | None, whole: bool) -> list[Statement]:
        limits.checked_text(script, "A script", limits.QUERY_CHARACTERS)
        with pointing(script, 0):
            tree, now = parser.parse(script), self._now()
            statements = builder.statements(tree, parameters or {}, now)
            self._check(statements, now, whole)
        return statements

    def _check(self, statements: Sequence[Statement], now: int, whole: bool) -> None:
        begun: int | None = 0 if self._open else None
        for statement in statements:
            match statement:
                case Write() | Erase() | Begin() if self._read_only:
                    what = "A snapshot" if self._within else "This access"
                    raise Fault(f"{what} is read-only, and this statement writes.", statement.at)
                case Verify() if not self._allows_verify:
                    reason = "`verify` would keep every other client waiting. Run `kgmem verify` where the store is."
                    raise Fault(reason, statement.at)
                case Read(stages=stages) if not self._allows_sql and (sql := [s for s in stages if isinstance(s, Sql)]):
                    raise Fault("The `sql` stage is off here. Whoever runs the server can turn it on.", sql[0].at)
                case Read() if len(statements) > 1 or statement.verb in search_statement.VERBS:
                    read_statements.check(statement, now)
                case Begin() | Erase() if begun is not None:
                    raise Fault("A transaction is open. End it first, with `commit` or `rollback`.", statement.at)
                case End() if begun is None:
                    raise Fault("No transaction is open. Start one with `begin`.", statement.at)
                case Begin() | End():
                    begun = statement.at if isinstance(statement, Begin) else None
        if whole and begun is not None:
            raise Fault("This transaction is never ended, so nothing was run. Add `commit` or `rollback`.", begun)

    def _execute(self, statement: Statement, script: str) -> Result:
        match statement:
            case Read():
                return self._read(statement)
            case Write() if not self._open:
                return write_statements.commit(self._engine, [Step(statement, script)], None)
            case Write() if self._open:
                self._open.steps.append(Step(statement, script))
            case Begin():
                self._open = _Open(statement.recorded)
            case End():
                ended, self._open = self._open, None
                if ended and statement.commit:
                    return write_statements.commit(self._engine, ended.steps, ended.recorded)
                return Result([], [], statement="rollback")
            case Use(pins=pins):
                as_of = pins.get("as_of", self._as_of)
                self._pin(as_of if isinstance(as_of, Period) else None, pins.get("known_at", self._known_at))
                return Result([], [], statement="use")
            case Erase():
                return self._erase(statement)
            case Verify():
                return self._verify()
        return Result([], [], statement="begin" if isinstance(statement, Begin) else "pending")

    def _read(self, read: Read) -> Result:
        try:
            with self._ledger.database.reading() as db:
                clocks, others = self._clocks_of(db, read)
                now = self._within.recorded if self._within else self._ledger.now(db)
                is_search = read.verb in search_statement.VERBS
                table = None if is_search else read_statements.evaluate(db, read, clocks, others, now, self._most)
        except KgmemError as error:
            # What stops such a query is a limit on time or space, which does not know the cause.
            if type(error) is KgmemError and (note := unrelated_note(read.clauses, read.stages)):
                raise KgmemError(f"{error} {note}") from None
            raise
        table = table or search_statement.evaluate(self._engine, read, clocks, self._most)
        if self._open and self._open.steps:
            table.notes.append("A read does not see the writes of the open transaction until `commit`.")
        return table.result(clocks, read.verb)

    def _clocks_of(self, db: Connection, read: Read) -> tuple[Clocks, dict[Times, Clocks]]:
        """A read's clocks, and those of each group or the first pair of a `diff`."""
        as_of, known_at = read.times.as_of or (None,), read.times.known_at or (None,)
        clocks = self._clocks(db, as_of[-1], known_at[-1])
        if read.times.span:
            clocks = replace(clocks, valid_given=False)
        others = {read.times: self._clocks(db, as_of[0], known_at[0])} if read.verb == "diff" else {}
        for times in (clause.times for clause in read.clauses if isinstance(clause, Group)):
            own = self._clocks(db, (*times.as_of, None)[0], (*times.known_at, None)[0])
            valid, known = own if times.as_of else clocks, own if times.known_at else clocks
            others[times] = Clocks(valid.valid, known.tx, known.recorded, valid.valid_given)
        return clocks, others

    def _clocks(self, db: Connection, as_of: Period | None, known_at: Period | int | None) -> Clocks:
        """A statement's own clocks come first, then the pinned ones, then the snapshot's, then now."""
        as_of, known_at = as_of or self._as_of, self._known_at if known_at is None else known_at
        if not (within := self._within):
            return clocks_at(db, self._ledger.now(db), as_of, known_at)
        clocks = clocks_at(db, within.recorded, as_of, within.tx if known_at is None else known_at)
        if isinstance(known_at, int) and known_at > within.tx:
            raise KgmemError(f"This snapshot knows nothing after tx:{within.tx}. Take a later one.")
        recorded = within.recorded if known_at is None else clocks.recorded
        if as_of:
            return Clocks(clocks.valid, min(clocks.tx, within.tx), recorded, True)
        valid = within.valid if within.valid_given else recorded
        return Clocks(valid, min(clocks.tx, within.tx), recorded, within.valid_given)

    def _now(self) -> int:
        if self._within:
            return self._within.recorded
        with self._ledger.database.reading() as db:
            return self._ledger.now(db)

    def _pin(self, as_of: Period | None, known_at: Period | int | None) -> None:
        with self._ledger.database.reading() as db:
            clocks_at(db, self._ledger.now(db), as_of, known_at)
        self._as_of, self._known_at = as_of, known_at

    def _erase(self, erase: Erase) -> Result:
        receipt = self._erased(erase, dry_run=False)
        rows = [{"id": receipt.id, "tx": receipt.tx}]
        return Result(["id", "tx"], rows, tx=receipt.tx, notes=(str(receipt),), statement="erase")

    def _erased(self, erase: Erase, dry_run: bool) -> "ErasureReceipt":
        from kgmem.writes import forgetting

        return forgetting.erase(self._ledger, erase.target, source=erase.source, because=erase.because, dry_run=dry_run)

    def _verify(self) -> Result:
        with self._ledger.database.reading() as db:
            found, head = problems(db), log_copy.head(db)
        if found:
            raise StoreError(f"The collection does not verify. {' '.join(found)} Restore it from a backup.")
        row = {"ok": True, "transactions": head.tx + 1, "records": head.last_id, "hash": head.hash}
        note = "The chain is whole, and the stored rows equal a replay of the log. Keep the hash elsewhere as evidence."
        return Result(list(row), [row], None, datetime_of(head.recorded), head.tx, (note,), "verify")
