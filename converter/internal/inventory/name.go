package inventory

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// name gives each instance a name that none of its siblings has. A path is used only to tell siblings apart.
func name(instances []*instance) {
	byService := map[string][]*instance{}
	for _, i := range instances {
		i.name = cmp.Or(i.labels.Pod, i.identity.Name, i.labels.Instance, i.labels.Node)
		if unit := cmp.Or(i.labels.Container, i.labels.Program); i.service == attr.UnknownService && !strings.Contains(i.name, unit) {
			i.name = strings.TrimSpace(unit + " " + i.name)
		}
		byService[i.service] = append(byService[i.service], i)
	}
	for _, siblings := range byService {
		nameSiblings(siblings)
	}
	for _, i := range instances {
		for _, l := range i.logs {
			o := l.origin
			o.InstanceName, o.Process = i.name, i.service+" "+i.name
			if o.Audit {
				o.Process += " audit"
			}
		}
	}
}

func nameSiblings(siblings []*instance) {
	unnamed := slices.DeleteFunc(slices.Clone(siblings), func(i *instance) bool { return i.name != "" })
	for n, folder := range distinguishingFolders(unnamed) {
		i := unnamed[n]
		i.name = cmp.Or(folder, i.identity.MemberID)
		if len(siblings) > 1 && i.name == "" {
			_, i.name = fileOf(i.logs[0].origin)
		}
	}
	taken := map[string]int{}
	for _, i := range siblings {
		// An audit log that all API servers share, and what systemd says, are nobody's.
		isShared := i.service == attr.Overseer || i.name == "" && !i.hasOwnLog() && taken[""] == 0
		taken[i.name]++
		switch count := taken[i.name]; {
		case isShared || len(siblings) == 1:
		case i.name == "" && i.service == attr.Etcd:
			i.name = "member " + strconv.Itoa(count)
		case i.name == "":
			i.name = "no. " + strconv.Itoa(count)
		case count > 1:
			i.name += " (" + cmp.Or(i.identity.MemberID, i.labels.Namespace, strconv.Itoa(count)) + ")"
		}
	}
}

// distinguishingFolders returns, for each instance, the folders in its path that not all the others have.
func distinguishingFolders(instances []*instance) []string {
	folders, holders := make([][]string, len(instances)), map[string]int{}
	for n, i := range instances {
		folder, _ := fileOf(i.logs[0].origin)
		folders[n] = strings.FieldsFunc(folder, func(r rune) bool { return r == '/' })
		for _, each := range slices.Compact(slices.Sorted(slices.Values(folders[n]))) {
			holders[each]++
		}
	}
	names, uses := make([]string, len(instances)), map[string]int{}
	for n := range instances {
		own := slices.DeleteFunc(folders[n], func(each string) bool { return holders[each] == len(instances) || each[0] == '.' })
		names[n] = strings.Join(own, "/")
		uses[names[n]]++
	}
	for n := range names {
		if uses[names[n]] > 1 {
			names[n] = ""
		}
	}
	return names
}

// isHome reports the namespaces in which a cluster runs its own control plane. A log that shows no namespace is taken to be from there.
func isHome(namespace string) bool {
	return namespace == "" || namespace == "kube-system" || strings.HasPrefix(namespace, "openshift-")
}

// markBystanders finds the programs that are no part of the control plane. That is made of the API servers, wherever
// they run, and of what goes with them. Without a control plane nobody is a bystander, and each program is judged for itself.
func markBystanders(instances []*instance) {
	hosted := map[string]bool{}
	for _, i := range instances {
		hosted[i.labels.Namespace] = hosted[i.labels.Namespace] || i.service == attr.APIServer
	}
	hasControlPlane, hasEtcd := false, false
	for _, i := range instances {
		i.bystander = !i.belongs(hosted)
		hasControlPlane = hasControlPlane || !i.bystander && kube.IsControlPlane(i.service)
		hasEtcd = hasEtcd || !i.bystander && i.service == attr.Etcd
	}
	for _, i := range instances {
		// A hosted control plane may keep its etcd in another namespace.
		isOnlyStore := !hasEtcd && slices.ContainsFunc(i.logs, func(l *log) bool { return l.storesKubernetes })
		i.bystander = i.bystander && (hasControlPlane || i.service == string(evidence.PlatformMinikube)) && !isOnlyStore
		for _, l := range i.logs {
			l.origin.Bystander = i.bystander
		}
	}
}

func (i *instance) belongs(hosted map[string]bool) bool {
	l := i.labels
	isInPlace := isHome(l.Namespace) || hosted[l.Namespace]
	switch i.service {
	case attr.Etcd:
		// A network plug-in may run one in kube-system, as cilium-etcd.
		isNamedSo := l.Pod == "" || l.Pod == attr.Etcd || kube.ProgramOfPod(l.Pod) == attr.Etcd || kube.IsHostProgram(l.Container)
		return isInPlace && (isNamedSo || !isHome(l.Namespace))
	case attr.UnknownService:
		isAnonymous := l.Pod+l.Container+l.Program == ""
		return isAnonymous || kube.IsHostProgram(l.Container+" "+l.Program)
	case "kubelet", "k3s", "rke2", "k0s", attr.Kine, attr.Overseer:
		return true
	}
	return isInPlace && kube.IsControlPlaneProgram(i.service)
}

// shareIdentities lets a file learn what its instance said of itself in another, such as the one with the start-up lines.
func shareIdentities(instances []*instance) {
	votersOfCluster := map[string]int{}
	for _, i := range instances {
		slices.SortStableFunc(i.logs, func(a, b *log) int { return cmp.Compare(a.extent().Start, b.extent().Start) })
		// The version and the voters can change, so the latest word before a log counts, or else the first after it.
		var latest record.Identity
		for _, l := range i.logs {
			latest = fillIdentity(l.origin.Identity, latest)
			l.origin.Identity = latest
		}
		for n := len(i.logs) - 1; n >= 0; n-- {
			latest = fillIdentity(i.logs[n].origin.Identity, latest)
			i.logs[n].origin.Identity = latest
		}
		if id := latest.ClusterID; id != "" {
			votersOfCluster[id] = max(votersOfCluster[id], latest.Voters)
		}
	}
	for _, i := range instances {
		for _, l := range i.logs {
			l.origin.Voters = cmp.Or(l.origin.Voters, votersOfCluster[l.origin.ClusterID])
		}
	}
}

// vagueContainers are names that say nothing about the program. Kubebuilder calls every operator's container manager.
var vagueContainers = []string{"manager", "controller", "operator", "app", "main", "server"}

// podSuffix matches what a Deployment, a DaemonSet or a StatefulSet adds to its own name to name a pod.
var podSuffix = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2-9]{4,10})?-([bcdfghjklmnpqrstvwxz2-9]{5}|\d+)$`)

// programName finds the name of the program that a wrapper or a file name shows.
func programName(l record.Labels, fileStem string) (name string, certain bool) {
	isContainer := l.Container != "" && (l.Pod+l.ContainerID+l.Namespace != "" || podSuffix.MatchString(l.Container) && strings.Contains(l.Container, "-system-"))
	switch {
	case isContainer && l.Pod != "" && slices.Contains(vagueContainers, l.Container):
		name, certain = podSuffix.ReplaceAllString(l.Pod, ""), true
	case isContainer && !hostsSeveral(l.Container):
		name, certain = l.Container, true
	case l.Program != "" && !hostsSeveral(l.Program):
		name = cmp.Or(unwrap.Mentioned(l.Program), l.Program)
	default:
		name = cmp.Or(unwrap.Mentioned(l.Container+" "+l.Pod+" "+l.Instance+" "+l.File), programOfFile(fileStem))
	}
	switch name {
	case "apiserver":
		return attr.APIServer, certain
	case attr.Etcd: // etcd writes no klog
		return "", false
	}
	return name, certain || strings.HasSuffix(name, "-apiserver") || name == "metrics-server" || name == "coredns" || isAddOn(name)
}

// programOfFile returns the program that a file is named after, or "".
func programOfFile(stem string) string {
	if isAddOn(stem) {
		return stem
	}
	name := unwrap.Mentioned(stem)
	onlyMentioned := !strings.HasPrefix(stem, name) || name == "apiserver" && stem != name
	if name != "" && !onlyMentioned {
		return name
	}
	if strings.HasSuffix(stem, "-controller") {
		return stem
	}
	return ""
}

// isAddOn reports the names of programs that are built on the API server's library, and may be named after what they manage.
func isAddOn(name string) bool {
	return strings.Contains(name, "-operator") || strings.Contains(name, "-adapter")
}

// hostsSeveral reports programs whose output is that of other programs.
func hostsSeveral(name string) bool {
	isRuntime := func(runtime string) bool { return strings.Contains(name, runtime) }
	return kube.IsHostProgram(name) || slices.ContainsFunc([]string{"docker", "containerd", "systemd"}, isRuntime)
}
