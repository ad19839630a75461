package live

import (
	"encoding/json"
	"maps"
	"slices"
)

// Changes grows whenever there is something new to [Diagnosis.Save].
func (d *Diagnosis) Changes() int { return d.changes }

// Save returns the incidents that are known, so that they keep their ids through a restart and no span is sent twice. It holds no facts.
func (d *Diagnosis) Save() ([]byte, error) {
	all := []*cluster{}
	for _, name := range slices.Sorted(maps.Keys(d.clusters)) {
		all = append(all, d.clusters[name])
	}
	return json.Marshal(all)
}

// Restore takes what another's Save returned. Then add the last [Reach] of traces and signals again, calling [Diagnosis.DropSettled] as they come.
func (d *Diagnosis) Restore(saved []byte) error {
	var all []*cluster
	if err := json.Unmarshal(saved, &all); err != nil {
		return err
	}
	for _, c := range all {
		c.of, d.clusters[c.Name] = d, c
	}
	return nil
}

// DropSettled forgets the facts whose spans have been sent.
func (d *Diagnosis) DropSettled() {
	for _, c := range d.clusters {
		if !c.Cut.IsZero() {
			c.forget(c.Cut)
		}
	}
}
