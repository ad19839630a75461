package top

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/evidence"
)

// Key is something that requests can be grouped by.
type Key uint8

// The keys, in the order of [KeyNames].
const (
	Client Key = iota
	User
	Verb
	Resource
	Namespace
	Object
	Status
	APIServer
	IP
	keyCount
)

// KeyNames holds the values of --by.
var KeyNames = []string{"client", "user", "verb", "resource", "namespace", "object", "status", "apiserver", "ip"}

// ParseKeys reads the values of --by.
func ParseKeys(names []string) (keys []Key, err error) {
	for _, name := range names {
		at := slices.Index(KeyNames, strings.ToLower(strings.TrimSpace(name)))
		if at < 0 {
			return nil, fmt.Errorf("--by has no key %q: use %s", name, strings.Join(KeyNames, ", "))
		}
		if !slices.Contains(keys, Key(at)) {
			keys = append(keys, Key(at))
		}
	}
	return keys, nil
}

// valueOf returns a request's value for a key. That of Object still lacks the object's own name.
func (k Key) valueOf(r *evidence.Request, from *evidence.Source) string {
	switch k {
	case Client:
		return r.Client
	case User:
		return r.User
	case Verb:
		return r.Verb
	case Resource:
		if r.Subresource != "" {
			return r.QualifiedResource() + "/" + r.Subresource
		}
		return r.QualifiedResource()
	case Namespace:
		return r.Namespace
	case Object:
		return strings.Trim(r.QualifiedResource()+"/"+r.Namespace, "/")
	case Status:
		return strconv.Itoa(r.Status)
	case IP:
		return r.Address
	default:
		return from.Instance
	}
}

// Sort is a column that rows can be ordered by.
type Sort string

// SortNames holds the values of --sort.
var SortNames = []string{"requests", "total", "p50", "p99", "max", "failed", "client_errors"}

// ParseSort reads the value of --sort.
func ParseSort(name string) (Sort, error) {
	if !slices.Contains(SortNames, name) {
		return "", fmt.Errorf("--sort has no column %q: use %s", name, strings.Join(SortNames, ", "))
	}
	return Sort(name), nil
}

func (s Sort) measure(g *group) int64 {
	switch s {
	case "total":
		return g.total
	case "p50":
		return g.quantile(0.5)
	case "p99":
		return g.quantile(0.99)
	case "max":
		return g.longest
	case "failed":
		return g.failed
	case "client_errors":
		return g.clientErrors
	default:
		return g.requests
	}
}
