package unwrap

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Wrapping is what the layers around a record say about it.
type Wrapping struct {
	Labels record.Labels
	// Time is the innermost wrapper's clock that has a date.
	Time stamp.Time
	// Yearless is syslog's clock, which has none.
	Yearless stamp.Time
	// Caller is the source file from a klog header that has been moved to the wrapper.
	Caller string
}

// Setting records a name or a time that a wrapper gives under key.
func (w *Wrapping) Setting(key, value string) {
	if value == "" || len(value) > 253 {
		return
	}
	l := &w.Labels
	switch key {
	case "time", "timestamp", "@timestamp", "TimeGenerated", "__REALTIME_TIMESTAMP", "date", "ts", "timeUnixNano":
		w.setTime(stamp.Parse(value))
	case "pod", "pod_name", "podName", "PodName", "pod_s", "k8s.pod.name", "k8s_pod_name", "kubernetes.pod_name":
		l.Pod = value
	case "namespace", "namespace_name", "PodNamespace", "k8s.namespace.name", "k8s_namespace_name", "kubernetes.namespace_name":
		l.Namespace = value
	case "container", "container_name", "containerName", "ContainerName", "k8s.container.name", "k8s_container_name", "kubernetes.container_name":
		l.Container = value
	case "node", "node_name", "nodeName", "host", "hostname", "_HOSTNAME", "Computer", "k8s.node.name", "k8s_node_name":
		l.Node = value
	case "component", "component_name", "category", "Category", "SYSLOG_IDENTIFIER", "talos-service":
		l.Program = value
	case "app", "unit", "_SYSTEMD_UNIT", "_COMM", "service_name":
		if l.Program == "" {
			l.Program = strings.TrimSuffix(value, ".service")
		}
	case "logStream", "logStreamName", "@logStream", "instance", "CONTAINER_NAME":
		w.instance(value)
	case "file":
		if strings.HasSuffix(value, ".go") {
			w.Caller = value
		}
	case "filename", "log.file.path":
		*l = l.Over(PathLabels(value))
	}
}

func (w *Wrapping) setTime(t stamp.Time) {
	if t.Absolute() || t.Form == stamp.Local && !w.Time.Absolute() {
		w.Time = t
	}
}

// instance records a name of unknown kind. Docker names a pod's container k8s_container_pod_namespace_uid_n.
func (w *Wrapping) instance(name string) {
	if parts := strings.Split(name, "_"); len(parts) == 6 && parts[0] == "k8s" {
		w.Labels.Container, w.Labels.Pod, w.Labels.Namespace = parts[1], parts[2], parts[3]
	} else {
		w.Labels.Instance = name
	}
}

// ReadPrefix reads the text before a record, word by word.
func (w *Wrapping) ReadPrefix(prefix string) {
	const longest = 1 << 10
	var words [3]string // the last plain words, newest first
	afterClock := false
	for rest := prefix[max(len(prefix)-longest, 0):]; ; {
		rest = strings.TrimLeft(rest, " \t,;\"'`>*{}")
		if rest == "" {
			break
		}
		clock := trimLogrus(rest)
		if n := w.readClock(clock); n > 0 {
			rest, afterClock = clock[n:], true
			continue
		}
		end := strings.IndexAny(rest, " \t,")
		if end < 0 {
			end = len(rest)
		}
		word := strings.TrimRight(rest[:end], `"}`)
		if n := w.readGrepPath(rest[:end]); n > 0 {
			rest = rest[n:]
			continue
		}
		rest = rest[end:]
		if isPlain := w.readWord(word, words[0], afterClock); isPlain {
			words = [3]string{word, words[0], words[1]}
		}
	}
	w.readPlainWords(words)
}

// trimLogrus takes off what logrus puts before its time: `time="` in a file, and a level such as `ERRO[` on a terminal.
func trimLogrus(s string) string {
	for _, opening := range [...]string{`time="`, "INFO[", "WARN[", "ERRO[", "FATA["} {
		if rest, found := strings.CutPrefix(s, opening); found {
			return rest
		}
	}
	return s
}

// ReadCRIPrefix is ReadPrefix for a prefix that [CRI] has found. The stream and the tag name nothing.
func (w *Wrapping) ReadCRIPrefix(prefix string) {
	w.ReadPrefix(prefix[:strings.Index(prefix, " std")])
}

// readClock reads a timestamp of any wrapper and returns its length.
func (w *Wrapping) readClock(s string) int {
	if t, n := stamp.ISO(s); n > 0 {
		w.setTime(t)
		return n
	}
	if t, n := stamp.Syslog(s); n > 0 { // "Apr  9 08:15:21"
		w.Yearless = t
		return n
	}
	if n := len(s) - len(strings.TrimLeft(s, "0123456789.")); n >= 10 {
		if t := stamp.Parse(s[:n]); t.Form != stamp.None {
			w.setTime(t)
			return n
		}
	}
	// A line number, as grep -n prints it, runs into what follows.
	if n := len(s) - len(strings.TrimLeft(s, "0123456789")); n > 0 && ascii.OpensWith(s[n:], ":-") {
		return n + 1
	}
	return 0
}

// readGrepPath reads the "path:" that grep puts before a line, and returns its length.
func (w *Wrapping) readGrepPath(word string) int {
	path, _, ok := strings.Cut(word, ":")
	dash := strings.Index(path, ".log-")
	if dash > 0 && !strings.Contains(word, ".log:") {
		path, ok = word[:dash+len(".log")], true // a line of context
	}
	namesALog := strings.Contains(path, ".log") || strings.HasSuffix(path, ".txt")
	if !ok || !namesALog || strings.Contains(path, "=") {
		return 0
	}
	w.Labels = PathLabels(path).Over(w.Labels)
	if w.Labels.Pod == "" {
		w.Labels.File = path
	}
	return len(path) + 1
}

// readWord reads a word whose form shows its meaning. It reports true for any other name.
func (w *Wrapping) readWord(word, previous string, afterClock bool) (plain bool) {
	l := &w.Labels
	if key, value, ok := strings.Cut(word, "="); ok {
		w.Setting(key, strings.Trim(value, `"`))
		return false
	}
	if inside, ok := strings.CutPrefix(word, "[pod/"); ok {
		l.Pod, l.Container, _ = strings.Cut(strings.TrimSuffix(inside, "]"), "/")
		return false
	}
	name, isTag := strings.CutSuffix(word, ":")
	program, _, hasPID := strings.Cut(name, "[")
	followsHost := afterClock && previous != ""
	isSyslogTag := isTag && (hasPID || followsHost)
	switch {
	case word == "|" && previous != "":
		w.instance(previous)
	case isSyslogTag && isName(program):
		l.Program = program[strings.LastIndexByte(program, '/')+1:]
		if followsHost {
			l.Node = previous
		}
	case isTag && strings.Count(name, ".") == 3 && ascii.IsDigit(name[0]): // talosctl
		l.Node = name
	default:
		isStream := word == "stderr" || word == "stdout"
		return isName(word) && !isStream && len(word) > 1
	}
	return false
}

func isName(word string) bool {
	letters := false
	for _, c := range []byte(word) {
		isLetter := ascii.IsLetter(c)
		if !isLetter && !ascii.IsDigit(c) && !ascii.IsOneOf(c, "-._/") {
			return false
		}
		letters = letters || isLetter
	}
	return letters && len(word) <= 253
}

// readPlainWords takes "pod container" as stern prints it, or a name that mentions a component.
func (w *Wrapping) readPlainWords(words [3]string) {
	l := &w.Labels
	container, pod := words[0], words[1]
	isContainer := container != "" && (strings.Contains(pod, container) || Mentioned(container) == container)
	if l.Pod == "" && isContainer && strings.Contains(pod, "-") {
		l.Container, l.Pod, l.Namespace = container, pod, words[2]
		return
	}
	for _, word := range words {
		if l.Instance == "" && word != l.Node && Mentioned(word) != "" {
			w.instance(word)
		}
	}
}

// CRI reads the "time stream tag " that a container runtime puts before each
// piece of a line. partial is set for every piece but the last.
func CRI(line string) (prefix, piece string, partial, ok bool) {
	const shortestTime, longestPrefix, size = len("2024-03-04T10:00:01Z"), 400, len(" stderr F")
	at := strings.Index(line[:min(len(line), longestPrefix)], " std")
	if at < shortestTime || at+size > len(line) {
		return "", "", false, false
	}
	afterTime := ascii.IsDigit(line[at-1]) || line[at-1] == 'Z'
	stream, tag := line[at:at+size-1], line[at+size-1]
	isStream := stream == " stderr " || stream == " stdout "
	if !afterTime || !isStream || !ascii.IsOneOf(tag, "FP") {
		return "", "", false, false
	}
	end := min(at+size+1, len(line))
	return line[:end], line[end:], tag == 'P', true
}

// StripPrefix removes from line a prefix of the same shape as model, in which only digits may differ.
func StripPrefix(line, model string) string {
	if _, piece, _, ok := CRI(line); ok {
		return piece
	}
	at := 0
	for i := 0; i < len(model); {
		switch {
		case at == len(line):
			return line
		case ascii.IsDigit(model[i]) && ascii.IsDigit(line[at]):
			i = len(model) - len(strings.TrimLeft(model[i:], "0123456789"))
			at = len(line) - len(strings.TrimLeft(line[at:], "0123456789"))
		case model[i] == line[at]:
			i, at = i+1, at+1
		default:
			return line
		}
	}
	return line[at:]
}
