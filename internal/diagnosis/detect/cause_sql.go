package detect

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var sqlDatastore = detector{
	title:    "Slow or failing SQL datastore",
	isInside: true,
	advice: "For SQLite or dqlite, check the node's disk and the size of the database file. For an SQL server, check its load and the path to it. " +
		"If compaction fails, the kine table grows and every statement slows.",
	detect: func(e *Episode) []*hypothesis {
		isKines := func(f *fact.Fact) bool { return f.Signal == evidence.StorageFailed && f.Service == attr.Kine }
		return offer(SQLDatastore, e.Where(fact.Either(fact.IsStatement, isKines, fact.FailedWith(failure.Datastore))), e.blameDatastore)
	},
}

func (e *Episode) blameDatastore(run list) *hypothesis {
	statements, errors := run.Where(fact.IsStatement), run.Where(fact.Not(fact.IsStatement))
	h := stated(high, "The SQL database that stands in for etcd gave errors.")
	h.Culprit = instances(run.Where(func(f *fact.Fact) bool { return f.Service == attr.Kine }))
	h.Explains = e.requests().During(run).Where(fact.MayWaitForStorage)
	h.UrgentIf(errors.Times() >= repeatedFailures)
	if len(statements) > 0 {
		h.Summary = "Requests waited for the SQL database that stands in for etcd."
		h.Cite(statements.Worst(), fmt.Sprintf("kine logged %s, the longest %s", words.Count(len(statements), "slow statement"), length(statements.Longest())))
	}
	h.CiteLines(errors, "an error of the datastore's")
	return h
}
