package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// etcdCluster is three real members, which joined one by one as kubeadm's do.
type etcdCluster struct {
	*testing.T
	programs, folder string
	// flags go to every member.
	flags   []string
	members []*member
	// healthy is the member that etcdctl talks to.
	healthy *member
}

type member struct {
	name, clientURL, peerURL, dataDir string
	process                           *exec.Cmd
	exited                            chan struct{}
}

func startEtcd(t *testing.T, flags ...string) *etcdCluster {
	t.Helper()
	c := &etcdCluster{T: t, programs: fromMake(t, "HINDSPAN_ETCD"), folder: t.TempDir(), flags: flags}
	must(t, os.Mkdir(c.logs(), 0o750))
	for n := range 3 {
		name := fmt.Sprint("cp", n)
		m := &member{name: name, clientURL: "http://" + freeAddress(t), peerURL: "http://" + freeAddress(t), dataDir: filepath.Join(c.folder, name)}
		if c.members = append(c.members, m); n == 0 {
			c.healthy = m
			c.start(m, m.firstNodesFlags()...)
			c.retry("etcdctl endpoint health")
			continue
		}
		c.join(m)
	}
	return c
}

func (c *etcdCluster) logs() string { return filepath.Join(c.folder, "logs") }

// firstNodesFlags are those that kubeadm leaves on its first node for good.
func (m *member) firstNodesFlags() []string {
	return []string{"--initial-cluster", m.name + "=" + m.peerURL}
}

func (c *etcdCluster) start(m *member, flags ...string) {
	c.Helper()
	log, err := os.OpenFile(filepath.Join(c.logs(), "etcd-"+m.name+".log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(c.T, err)
	defer log.Close()
	flags = append(flags, "--name", m.name, "--data-dir", m.dataDir, "--listen-client-urls", m.clientURL, "--advertise-client-urls", m.clientURL,
		"--listen-peer-urls", m.peerURL, "--initial-advertise-peer-urls", m.peerURL)
	process := exec.CommandContext(context.WithoutCancel(c.Context()), filepath.Join(c.programs, "etcd"), append(flags, c.flags...)...)
	process.Env, process.Stderr = []string{}, log
	must(c.T, process.Start())
	exited := make(chan struct{})
	go func() {
		_ = process.Wait() // a member that was removed exits with an error
		close(exited)
	}()
	m.process, m.exited = process, exited
	c.Cleanup(func() {
		_ = process.Process.Kill() // it may have exited
		<-exited
	})
}

func (m *member) stop() {
	_ = m.process.Process.Signal(syscall.SIGTERM) // it may have exited
	<-m.exited
}

// shell runs a script with etcd's tools, and returns all that it printed.
func (c *etcdCluster) shell(script string, variables ...string) (string, error) {
	command := exec.CommandContext(c.Context(), "sh", "-ec", script)
	command.Dir = c.folder
	command.Env = append(variables, "PATH="+c.programs+":"+os.Getenv("PATH"), "ETCDCTL_ENDPOINTS="+c.healthy.clientURL)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c *etcdCluster) run(script string, variables ...string) string {
	c.Helper()
	output, err := c.shell(script, variables...)
	if err != nil {
		c.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

// retry is for the steps that etcd refuses until its members have been connected for some seconds.
func (c *etcdCluster) retry(script string, variables ...string) (output string) {
	c.Helper()
	eventually(c.T, script, func() bool {
		var err error
		output, err = c.shell(script, variables...)
		return err == nil
	})
	return output
}

// step returns the commands of a procedure that begin with some text.
func (c *etcdCluster) step(beginning string) string { return documented(c.T, "causes.md", beginning) }

// join follows the last three steps of replacing a member.
func (c *etcdCluster) join(m *member) {
	c.Helper()
	printed := c.retry(c.step("   etcdctl member add"), "NAME="+m.name, "PEER_URL="+m.peerURL)
	initialCluster := regexp.MustCompile(`ETCD_INITIAL_CLUSTER="(.*)"`).FindStringSubmatch(printed)[1]
	c.start(m, "--initial-cluster", initialCluster, "--initial-cluster-state=existing")
	c.retry(c.step("   etcdctl member promote"), "NEW_ID="+c.idOf(m))
}

// idOf is empty if the member is not in the list.
func (c *etcdCluster) idOf(m *member) string {
	for line := range strings.Lines(c.run("etcdctl member list")) {
		if id, rest, _ := strings.Cut(line, ","); strings.Contains(rest, m.peerURL+",") {
			return id
		}
	}
	return ""
}
