package inspect

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
)

func TestOnlyWhatIsAbsentIsAskedFor(t *testing.T) {
	member := Instance{Component: attr.Etcd, ControlPlane: true}
	absentMember := Instance{Component: attr.Etcd, ControlPlane: true, Missing: true}
	for want, change := range map[string]func(*Inspection){
		"":                                  func(r *Inspection) { r.Instances = append(r.Instances, Instance{Component: attr.Etcd, Missing: true}) },
		"there are 2, and the input has 1.": func(r *Inspection) { r.Instances = append(r.Instances, absentMember) },
		"The audit log":                     func(r *Inspection) { r.Logs = r.Logs[1:] },
		"start-up lines":                    func(r *Inspection) { r.Logs[2].voters = 0 },
		"Prometheus' history":               func(r *Inspection) { r.Others = r.Others[1:] },
		"The pods' status":                  func(r *Inspection) { r.Others = r.Others[:1] },
	} {
		r := Inspection{
			Logs:      []Log{{Component: auditLog}, {Component: attr.APIServer}, {Component: attr.Etcd, voters: 1}},
			Others:    []Other{{Content: converter.ContentMetrics}, {Content: converter.ContentStatus}},
			Instances: []Instance{member},
		}
		change(&r)
		got := r.missing()
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("got %q, want only %q", got, want)
		}
	}
}
