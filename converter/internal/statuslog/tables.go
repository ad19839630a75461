package statuslog

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
)

// State is what a table says of the present: some of etcd's members, or one container.
type State struct {
	Members   []Member
	container Container
}

// Member is a row of etcdctl member list.
type Member struct {
	ID, Name  string
	IsLearner bool
}

// Container is a program of the control plane in the table of crictl ps -a or docker ps -a.
type Container struct {
	Program string
	// Running is 1 if any of its containers is. Line is that of its first row, which is the newest.
	Running int64
	Line    int
}

var (
	memberRow    = regexp.MustCompile(`^\|? *([0-9a-f]{12,16}) *[,|] *(?:un)?started *[,|] *([\w.-]*) *[,|].*?(true|false)?[ |]*$`)
	containerRow = regexp.MustCompile(`^[0-9a-f]{12,13} .* ago +(Running|Up|Exited|Created)\b.*? (?:k8s_)?(etcd|kube-apiserver|kube-scheduler|kube-controller-manager)(?:_| +\d+ )`)
)

// ReadRow reads a row of either table.
func ReadRow(line string) (*State, bool) {
	if line == "" || !ascii.IsHex(line[0]) && line[0] != '|' || !strings.Contains(line, " ago ") && !strings.Contains(line, "started") {
		return nil, false
	}
	if found := memberRow.FindStringSubmatch(line); found != nil {
		return &State{Members: []Member{{strings.Clone(found[1]), strings.Clone(found[2]), found[3] == "true"}}}, true
	}
	found := containerRow.FindStringSubmatch(line)
	if found == nil {
		return nil, false
	}
	state := &State{container: Container{Program: strings.Clone(found[2])}}
	if found[1] == "Running" || found[1] == "Up" {
		state.container.Running = 1
	}
	return state, true
}

// ReadMemberList reads the JSON of etcdctl member list.
func ReadMemberList(text string) *State {
	var list struct {
		Members []struct {
			ID        uint64
			Name      string
			IsLearner bool
		}
	}
	_ = json.Unmarshal([]byte(text), &list) // what is no such list has no members
	state := &State{}
	for _, m := range list.Members {
		state.Members = append(state.Members, Member{strconv.FormatUint(m.ID, 16), m.Name, m.IsLearner})
	}
	return state
}

// AddTo adds the state's container, if it has one, to those of its file.
func (s *State) AddTo(all []Container, line int) []Container {
	c := s.container
	switch at := slices.IndexFunc(all, func(other Container) bool { return other.Program == c.Program }); {
	case c.Program == "":
	case at < 0:
		all = append(all, Container{c.Program, c.Running, line})
	default:
		all[at].Running = max(all[at].Running, c.Running)
	}
	return all
}
