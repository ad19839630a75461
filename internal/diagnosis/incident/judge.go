// Package incident turns a stream of facts into incidents and findings.
//
// It goes over the facts twice. The first pass learns what is usual in each cluster. The second
// drops what the inventory excuses, such as the complaints of a process that is starting, and cuts
// the rest into episodes wherever there is calm. The detectors explain each episode. Explanations
// that continue one another become one incident, and damage such as a lost lease is put down to
// the incident that led to it. Incidents with the same cause and culprit are one finding.
//
// Only one episode and the last minutes' incidents are held at a time, so logs of any length fit in memory.
package incident

import (
	"maps"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Input is what is judged.
type Input struct {
	// Each visits all facts in order of start. It is called twice.
	Each      func(visit func(*fact.Fact)) error
	Instances []evidence.Instance
	// Readings and Creations are by cluster.
	Readings  map[string][]evidence.Signal
	Creations map[string]*cluster.Creations
	// Filtered says that traces were dropped for their content.
	Filtered bool
}

// Result is the judgement.
type Result struct {
	// Clusters is in the order of their names, Incidents in order of time, and Findings worst first.
	Clusters  []*Judged
	Incidents []*Incident
	Findings  []*Finding
	// Unlisted counts the incidents that only the findings tell of.
	Unlisted int
	Traces   Traces

	findingOf map[findingKey]*Finding
}

// Judged is one cluster, with what belongs to no incident.
type Judged struct {
	*cluster.Cluster
	Warnings Warnings
	// Asides holds the first restarts, exits and the like that no incident explains. MoreAsides counts the rest.
	Asides     []Effect
	MoreAsides int
	// Timeouts counts the failed requests that left only a line in the API server's log.
	Timeouts int
	// Unready is a complaint of a process whose log ends before its start does, or nil.
	Unready *fact.Fact
	// FailedOpen counts, by webhook, the calls that failed and let their requests go on.
	FailedOpen fact.Tally
	// Bystanders counts the records of other programs, which were not judged.
	Bystanders int
}

// Judge finds the incidents.
func Judge(in Input) (*Result, error) {
	log := &incidentLog{}
	judges := map[string]*judge{}
	var last *judge
	of := func(name string) *judge {
		if last == nil || last.Name != name {
			if judges[name] == nil {
				judges[name] = newJudge(name, &in, log)
			}
			last = judges[name]
		}
		return last
	}
	if err := in.Each(func(f *fact.Fact) { of(f.Cluster).Survey(f) }); err != nil {
		return nil, err
	}
	for name := range in.Readings {
		of(name)
	}
	for _, j := range judges {
		j.begin()
	}
	if err := in.Each(func(f *fact.Fact) { of(f.Cluster).add(f) }); err != nil {
		return nil, err
	}
	result := &Result{}
	for _, name := range slices.Sorted(maps.Keys(judges)) {
		judges[name].finish()
		result.Clusters = append(result.Clusters, judges[name].Judged)
	}
	log.finish(result)
	return result, nil
}
