package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
)

// CauseSQLDatastore is a slow or failing SQL database under kine. The culprit is the node that logged it.
const CauseSQLDatastore Cause = "sql-datastore"

var sqlDatastore = detector{
	cause: CauseSQLDatastore,
	title: "Slow or failing SQL datastore",
	advice: "For SQLite or dqlite, check the node's disk and the size of the database file. For an SQL server, check its load and the path to it. " +
		"If compaction fails, the kine table grows and every statement slows.",
	detect: func(e *episode) []*hypothesis {
		return forEach(e.where(either(isStatement, isDatastoreError)).runs(), e.blameDatastore)
	},
}

func isDatastoreError(f *fact) bool {
	return f.signal == evidence.StorageFailed && f.service == attr.Kine || failedWith(failure.Datastore)(f)
}

func (e *episode) blameDatastore(run facts) *hypothesis {
	statements := run.where(isStatement)
	errors := run.without(statements)
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, urgency: urgentIf(errors.times() >= aPattern), shownBy: run,
		explains: e.where(isRequest).where(mayWaitForStorage).during(run), summary: "Requests waited for the SQL database that stands in for etcd."}
	h.culprit = culprits(run.where(func(f *fact) bool { return f.service == attr.Kine }))
	if len(statements) > 0 {
		h.cite(statements.worst(), fmt.Sprintf("kine logged %s, the longest %s", words.Count(len(statements), "slow statement"), length(statements.longest())))
	} else {
		h.summary = "The SQL database that stands in for etcd gave errors."
	}
	h.citeLines(errors, "an error of the datastore's")
	return h
}
