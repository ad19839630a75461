package inventory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// vagueContainers are names that say nothing about the program. Kubebuilder calls every operator's container manager.
var vagueContainers = []string{"manager", "controller", "operator", "app", "main", "server"}

// podSuffix matches what a Deployment, a DaemonSet or a StatefulSet adds to its own name to name a pod.
var podSuffix = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2-9]{4,10})?-([bcdfghjklmnpqrstvwxz2-9]{5}|\d+)$`)

// programName finds the name of the program that a wrapper or a file name shows.
func programName(l record.Labels, fileStem string) (name string, certain bool) {
	isContainer := l.Container != "" && l.Pod+l.ContainerID+l.Namespace != ""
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
	return name, certain || strings.HasSuffix(name, "-apiserver") || name == "metrics-server"
}

// programOfFile returns the program that a file is named after, or "".
func programOfFile(stem string) string {
	name := unwrap.Mentioned(stem)
	onlyMentioned := !strings.HasPrefix(stem, name) || name == "apiserver" && stem != name
	if name != "" && !onlyMentioned {
		return name
	}
	if strings.HasSuffix(stem, "-operator") || strings.HasSuffix(stem, "-controller") {
		return stem
	}
	return ""
}

// hostsSeveral reports programs whose output is that of other programs.
func hostsSeveral(name string) bool {
	isRuntime := func(runtime string) bool { return strings.Contains(name, runtime) }
	return kube.IsHostProgram(name) || slices.ContainsFunc([]string{"docker", "containerd", "systemd"}, isRuntime)
}

func isOtherProgram(service string) bool {
	return !strings.Contains(service, "apiserver") && service != attr.UnknownService
}
