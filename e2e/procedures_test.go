package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hindspan/hindspan/diagnosis"
)

// These tests break a real etcd, read the report, and follow the procedure that it points to, as docs/causes.md prints it.

const storedKeys = 20

func (c *etcdCluster) fill() {
	c.run(`for n in $(seq 20); do etcdctl put /registry/pods/$n "stored-value-$n"; done`)
}

// checkWhole wants every member to be in one cluster, to have all the data, and to take a write.
func (c *etcdCluster) checkWhole() {
	c.Helper()
	for _, m := range c.members {
		c.healthy = m
		c.retry("etcdctl put /written-through/" + m.name + " yes")
		values := c.run("etcdctl get --prefix /registry/pods/ --print-value-only --consistency s")
		members := c.run("etcdctl member list")
		if strings.Count(values, "stored-value-") != storedKeys || strings.Count(members, ", false\n") != len(c.members) {
			c.Errorf("%s has these values and members:\n%s\n%s", m.name, values, members)
		}
	}
	if alarms := c.run("etcdctl alarm list"); alarms != "" {
		c.Errorf("still raised: %s", alarms)
	}
}

// finding returns the worst incident of a cause in the report on the members' logs.
func (c *etcdCluster) finding(cause diagnosis.Cause, heading string) diagnosis.Incident {
	c.Helper()
	report := reportOn(c.T, c.logs())
	at := slices.IndexFunc(report.Findings, func(f diagnosis.Finding) bool { return f.Cause == cause && f.ActionNeeded })
	if at < 0 {
		c.Fatalf("no %s in %+v", cause, report.Findings)
	}
	incident := report.Incidents[report.Findings[at].WorstIncident]
	if !strings.Contains(incident.Next, heading) {
		c.Errorf("the advice does not point to %q: %s", heading, incident.Next)
	}
	return incident
}

func (c *etcdCluster) replace(m *member) {
	c.Helper()
	_, _ = c.shell(c.step("   etcdctl member list")) // fails if a member does not answer
	c.run(c.step("etcdctl snapshot save"))
	m.stop()
	must(c.T, os.Rename(m.dataDir, m.dataDir+".old"))
	if id := c.idOf(m); id != "" {
		c.retry(c.step("   etcdctl member remove"), "OLD_ID="+id)
	}
	c.join(m)
}

func TestReplacingADamagedMemberKeepsTheData(t *testing.T) {
	t.Parallel()
	c := startEtcd(t, "--corrupt-check-time", "2s")
	c.fill()
	first := c.members[0]
	c.healthy = c.members[1]
	first.stop()
	file := filepath.Join(first.dataDir, "member", "snap", "db")
	database, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, bytes.ReplaceAll(database, []byte("stored-value-7"), []byte("broken-value-7")), 0o600))
	c.start(first, first.firstNodesFlags()...)
	c.retry("etcdctl alarm list | grep CORRUPT")

	if culprit := c.finding(diagnosis.CauseEtcdCorruption, "Procedures").Culprit; culprit != "" && culprit != first.name {
		t.Errorf("the report blames %s", culprit)
	}
	c.replace(first)
	c.checkWhole()
}

func TestBringingARemovedMemberBackKeepsTheData(t *testing.T) {
	t.Parallel()
	c := startEtcd(t)
	c.fill()
	first := c.members[0]
	c.healthy = c.members[1]
	c.retry("etcdctl member remove " + c.idOf(first))
	<-first.exited
	c.retry("etcdctl put /after-removal yes")
	c.replace(first)
	c.checkWhole()
}

func TestRestoringASnapshotKeepsTheData(t *testing.T) {
	t.Parallel()
	c := startEtcd(t)
	c.fill()
	c.run(c.step("etcdctl snapshot save"))
	var all []string
	for _, m := range c.members {
		m.stop()
		must(t, os.Rename(m.dataDir, m.dataDir+".old"))
		all = append(all, m.name+"="+m.peerURL)
	}
	for _, m := range c.members {
		c.run(c.step("   etcdutl snapshot restore"), "NAME="+m.name, "PEER_URL="+m.peerURL, "DATA_DIR="+m.dataDir, "ALL_MEMBERS="+strings.Join(all, ","))
		c.start(m, m.firstNodesFlags()...)
	}
	c.checkWhole()
	if said, err := c.shell("etcdctl get /registry/pods/1 --rev 21"); err == nil || !strings.Contains(said, "compacted") {
		t.Errorf("a controller could go on from its old revision: %s", said)
	}
}

func TestFreeingAFullDatabaseKeepsTheData(t *testing.T) {
	t.Parallel()
	c := startEtcd(t, "--quota-backend-bytes", "4000000")
	c.fill()
	c.run(`for n in $(seq 100); do head -c 500000 /dev/zero | tr '\0' x | etcdctl put /registry/configmaps/large || break; done`)
	c.retry("etcdctl alarm list | grep NOSPACE")
	writeFile(t, filepath.Join(c.logs(), "metrics.txt"), string(get(t, c.healthy.clientURL+"/metrics")))
	c.finding(diagnosis.CauseEtcdQuota, "Free a full database")

	c.run(c.step("   etcdctl alarm list"))
	c.run(c.step("etcdctl snapshot save"))
	c.run(c.step("   etcdctl compact"))
	for _, m := range slices.Backward(c.members) {
		c.run(c.step(`   ETCDCTL_ENDPOINTS="$MEMBER_URL"`), "MEMBER_URL="+m.clientURL)
	}
	c.run(c.step("   etcdctl alarm disarm"))
	c.checkWhole()
}
