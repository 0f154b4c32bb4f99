"""What the database holds, for tests of the screens."""

from worker.store.analyses import load_input
from worker.store.assignments import STANDING
from worker.store.corrections import load_corrections
from worker.store.tables import Analysis, Assignment


def corrections(store, round=STANDING):
    with store.reading() as session:
        return load_corrections(session, session.query(Assignment).one().id, round)


def inputs(store):
    """Oldest first."""
    with store.reading() as session:
        return [load_input(session, each) for each in session.query(Analysis).order_by(Analysis.number)]
