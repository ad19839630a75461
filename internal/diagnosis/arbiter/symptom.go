package arbiter

import "github.com/hindspan/hindspan/internal/diagnosis/fact"

const (
	// Simultaneous is how much later than its effect a cause may be logged. It is etcd's heartbeat interval.
	Simultaneous = 100 * fact.Millisecond
	// recovery is how long a stated symptom may outlast its cause. A cluster that has elected
	// a leader and reconnected is well within it, so what lasts longer has a reason of its own.
	recovery = 30 * fact.Second
	// backlog is how long inferred slowness may last beside even the briefest cause. By then every request that it held up has timed out.
	backlog = fact.Minute
	// manyfold is how many times longer than a cause its effect can be. A write makes up to four trips to storage.
	manyfold = 4
)

// isSymptomOf reports whether a cause is also the reason for o. The table must allow it, and the two must fit in time and in size.
func (o *offer) isSymptomOf(cause *offer) bool {
	if !cause.row.produces(o.row) || o.start > cause.end+fact.Calm || o.end < cause.start-fact.Calm {
		return false
	}
	own := o.ShownBy
	if own.Start() > cause.end+fact.Calm || own.End() < cause.start-fact.Calm {
		return false
	}
	switch o.Basis {
	case Stated:
		isAsSure := cause.Basis != Inferred && cause.Confidence >= o.Confidence
		cameFirst := cause.ShownBy.Start() <= own.Start()+Simultaneous
		return isAsSure && cameFirst && own.End() <= cause.end+recovery
	case Measured:
		wasHeldUp := fact.AtLeast(own.HeldUpBy(cause.claims).Total(), fact.Most, own.Total())
		wasMeanwhile := fact.AtLeast(own.Between(cause.start, cause.end).Times(), fact.Most, own.Times())
		return wasHeldUp && wasMeanwhile && own.Longest() <= o.longestVictimOf(cause)
	default:
		isBrief := own.Lasted() <= max(backlog, manyfold*cause.ShownBy.Lasted())
		return isBrief && own.Median() <= manyfold*cause.size()
	}
}

func (o *offer) longestVictimOf(cause *offer) int64 {
	if cause.row.SlowsManyfold || o.row.WaitsManyfold && !o.Provoked {
		return manyfold * cause.claims.Longest()
	}
	return cause.claims.Longest()
}

// size is the longest wait that the offer shows. Error lines have no length, so they count by how long they went on.
func (o *offer) size() int64 {
	lines := o.ShownBy.Where(func(f *fact.Fact) bool { return f.Duration() == 0 })
	return max(o.claims.Periods().Longest(), lines.Lasted())
}
