package diagnosis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
)

func TestOnlyTheGravestOfVeryManyIncidentsAreListed(t *testing.T) {
	const slight, listed = 20100, 20000
	s := newScene(1)
	for i := range slight {
		s.etcd.Range("/registry/pods/a/b", "", float64(15*i), float64(15*i)+0.15)
	}
	s.etcd.Range("/registry/pods/a/b", "", 15*slight, 15*slight+0.9)
	spans := s.convert(t)
	r := judge(t, spans)

	if len(r.Findings) != 1 || r.Findings[0].Incidents != slight+1 || len(r.Incidents) != listed {
		t.Fatalf("%d incidents are listed, of %+v", len(r.Incidents), r.Findings)
	}
	worst := r.Findings[0].WorstIncident
	if i := r.Incidents[worst]; i.Worst != 900*time.Millisecond || len(i.Evidence) == 0 {
		t.Errorf("the worst is %+v", i)
	}
	if n, belongs := r.IncidentOf("", spans.Roots[slight].TraceID()); !belongs || n != worst {
		t.Errorf("the worst trace belongs to incident %d (%v), want %d", n, belongs, worst)
	}
	if slices.ContainsFunc(r.Incidents, func(i diagnosis.Incident) bool { return i.Traces != 1 }) {
		t.Error("an incident has the traces of another")
	}
	if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, "101 smaller incidents") {
		t.Errorf("notes = %s", notes)
	}
}
