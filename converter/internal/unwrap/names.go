package unwrap

import (
	"path"
	"regexp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/kube"
)

var components = []string{"openshift-apiserver", "oauth-apiserver", "kube-apiserver", "apiserver", "kube-controller-manager",
	"cloud-controller-manager", "kube-scheduler", "kube-proxy", "kubelet", "coredns", "metrics-server", "etcd"}

// Mentioned returns the well-known program whose name is part of name, or "".
func Mentioned(name string) string {
	for _, component := range components {
		if strings.Contains(name, component) {
			return component
		}
	}
	return ""
}

// Section is what a heading says of the lines under it.
type Section struct {
	Labels record.Labels
	// File is set for the headings that head and tail print, given several files.
	File string
}

// Heading reads the line that opens a container's section in a dump. An END
// line, or the heading of any other section, gives empty labels.
func Heading(line string) (Section, bool) {
	line = strings.Trim(line, " *>\t")
	if rest, ok := strings.CutPrefix(line, "==== START logs for container "); ok {
		container, pod, _ := strings.Cut(strings.TrimSuffix(rest, " ===="), " of pod ")
		labels := record.Labels{Container: container}
		labels.Namespace, labels.Pod, _ = strings.Cut(pod, "/")
		return Section{Labels: labels}, true
	}
	if title, ok := strings.CutPrefix(line, "==> "); ok && strings.HasSuffix(title, " <==") {
		return sectionTitled(strings.TrimSuffix(title, " <==")), true
	}
	return Section{}, strings.HasPrefix(line, "==== END logs for container ")
}

func sectionTitled(title string) Section {
	if name, id, ok := strings.Cut(title, " ["); ok {
		return Section{Labels: record.Labels{Container: name, ContainerID: strings.TrimSuffix(id, "]")}}
	}
	if strings.ContainsAny(title, "./") {
		labels := PathLabels(title)
		if labels.Pod == "" {
			labels.File = title
		}
		return Section{Labels: labels, File: title}
	}
	if title == "Last Start" {
		title = "minikube" // the log of its own command
	}
	if name := strings.ReplaceAll(title, " ", "-"); isName(name) {
		return Section{Labels: record.Labels{Program: name}}
	}
	return Section{}
}

// PathLabels reads the names in the layouts that the kubelet and support bundles use.
func PathLabels(name string) record.Labels {
	var l record.Labels
	parts := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	file, folders := parts[len(parts)-1], parts[:len(parts)-1]
	for i, folder := range folders {
		holdsLogs := folder == "pods" || folder == "containers"
		if holdsLogs && i > 0 && strings.Contains(folders[i-1], "-control-plane") {
			l.Node = folders[i-1] // kind export logs
		}
		if (folder == "kubernetes-logs" || folder == "service-logs") && i > 0 {
			l.Node = folders[i-1] // talosctl support
		}
		switch fields := strings.Split(folder, "_"); {
		case folder == "kubernetes-logs" && i == len(folders)-2: // the same: namespace/container.log
			l.Namespace, l.Container = folders[i+1], Stem(file)
			if program := kube.ProgramOfPod(l.Container); program != "" { // later versions name a static pod's file after the pod
				l.Pod, l.Container = l.Container, program
			}
		case len(fields) == 3 && i == len(folders)-2 && isRestartCount(Stem(file)): // namespace_pod_uid/container/0.log
			l.Namespace, l.Pod, l.Container = fields[0], fields[1], folders[i+1]
		case folder == "logs" && i >= 2 && i == len(folders)-2 && folders[i-2] == "pod": // OpenShift's Insights
			l.Namespace, l.Pod, l.Container = folders[i-1], folders[i+1], Stem(file)
		case folder == "podlogs" && i == len(folders)-1:
			return labelsOfRancher(Stem(file))
		case folder == "namespaces" && i+4 < len(folders) && folders[i+2] == "pods": // must-gather
			l.Namespace, l.Pod, l.Container = folders[i+1], folders[i+3], folders[i+4]
		}
	}
	if l.Pod != "" {
		return l
	}
	stem := Stem(file)
	if fields := strings.Split(stem, "_"); len(fields) == 3 { // pod_namespace_container-id.log
		if dash := strings.LastIndexByte(fields[2], '-'); dash > 0 && len(fields[2])-dash > 12 {
			l.Pod, l.Namespace, l.Container, l.ContainerID = fields[0], fields[1], fields[2][:dash], fields[2][dash+1:]
		}
	} else if n := len(folders); file == "logs.txt" && n >= 2 && strings.HasPrefix(folders[n-2], "kube-") {
		l.Namespace, l.Pod = folders[n-2], folders[n-1] // kubectl cluster-info dump --output-directory
	}
	return l
}

// labelsOfRancher reads NAMESPACE-POD. Only for the control plane's own pods is it known where the one ends.
func labelsOfRancher(stem string) record.Labels {
	pod, isInSystem := strings.CutPrefix(stem, "kube-system-")
	if program := kube.ProgramOfPod(pod); isInSystem && program != "" {
		return record.Labels{Namespace: "kube-system", Pod: pod, Container: program}
	}
	return record.Labels{Container: stem}
}

func isRestartCount(stem string) bool { return stem != "" && strings.Trim(stem, "0123456789") == "" }

// rotation matches what is added to a file's name when a newer file takes its place, or when it is saved a second time.
var rotation = regexp.MustCompile(`([-_. ](previous|prev|old|current|exited|terminated|rotated|bak|copy|\(\d+\)|` +
	`\d{4}-?\d\d-?\d\d([T_-][\d.:-]+Z?)?))+$`)

// Stem returns a path without the endings that its type, rotation and compression add.
func Stem(name string) string {
	folder, file := path.Split(name)
	for {
		ending := path.Ext(file)
		switch kind := strings.TrimRight(ending, "0123456789-_T"); kind {
		case ".", ".log", ".txt", ".json", ".gz", ".zst", ".xz", ".bz", ".old":
			if len(ending) < len(file) {
				file = strings.TrimSuffix(file, ending)
				continue
			}
		}
		if shorter := rotation.ReplaceAllString(file, ""); shorter != file && shorter != "" {
			file = shorter
			continue
		}
		return folder + file
	}
}
