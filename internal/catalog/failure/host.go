package failure

import (
	"regexp"
	"slices"
	"strings"
)

type hostFault struct {
	words, clue string
	pattern     *regexp.Regexp
}

// hostFaults holds what a kernel says of a sick host. Each pattern is tried only on a line that has its clue.
var hostFaults = []hostFault{
	{"an I/O error", " error", regexp.MustCompile(`(I/O|critical (medium|target)) error(,| on) dev(ice)? (sd|vd|xvd|nvme|mmcblk|dm-|md)|EXT4-fs error|metadata I/O error`)},
	{"a disk that timed out", "nvme", regexp.MustCompile(`nvme\d+: (I/O .* timeout|controller is down)`)},
	{"a disk that timed out", "timing out command", regexp.MustCompile(`sd \d+:`)},
	{"a disk that timed out", "abort", regexp.MustCompile(`sd \d+:.*(task abort|tag#\d+ abort)`)},
	{"a disk that timed out", " frozen", regexp.MustCompile(`ata\d+(\.\d+)?: exception `)},
	{"a hung task", "blocked for more than", regexp.MustCompile(`task \S+ blocked for more than \d+ seconds`)},
	{"a CPU that was stuck", "soft lockup", regexp.MustCompile(`CPU#\d+ stuck for`)},
	{"a file system that went read-only", "only", regexp.MustCompile(`Remounting filesystem read-only|BTRFS.* forced readonly`)},
	{"a file system that was shut down", "hutting down filesystem", regexp.MustCompile(`XFS`)},
	// A pod's own interface goes down with each pod, and is not worded so.
	{"a link that went down", "own", regexp.MustCompile(`\b(eth|en|bond|ib)\w+:? (NIC )?[Ll]ink (is |status definitely )?[Dd]own`)},
	{"a suspend", "PM: ", regexp.MustCompile(`PM: (suspend entry|hibernation entry|hibernation: hibernation entry)`)},
	{"a step of the clock", "ime has been changed", regexp.MustCompile(`^Time has been changed|: Time has been changed`)},
	{"a step of the clock", "adjusting time (jump)", regexp.MustCompile(`by -?\d`)},
}

// OfHost words the fault of a host that a line of the kernel's or of init's tells of, or returns "".
func OfHost(message string) string {
	for _, fault := range hostFaults {
		if strings.Contains(message, fault.clue) && fault.pattern.MatchString(message) {
			return fault.words
		}
	}
	return ""
}

// IsOfHost reports words that [OfHost] returns. They hold no names.
func IsOfHost(words string) bool {
	return slices.ContainsFunc(hostFaults, func(fault hostFault) bool { return fault.words == words })
}
