package kube

import "strings"

// ParsePath decodes the path of an API request. It reports false for paths
// that name no resource, such as /healthz and discovery.
func ParsePath(path string) (Object, bool) {
	var o Object
	rest, core := strings.CutPrefix(path, "/api/")
	if !core {
		var grouped bool
		rest, grouped = strings.CutPrefix(path, "/apis/")
		if !grouped {
			return Object{}, false
		}
		o.Group, rest, _ = strings.Cut(rest, "/")
	}
	o.Version, rest, _ = strings.Cut(rest, "/")
	rest = strings.TrimPrefix(rest, "watch/")
	if after, ok := strings.CutPrefix(rest, "namespaces/"); ok {
		namespace, inside, _ := strings.Cut(after, "/")
		if inside != "" && inside != "status" && inside != "finalize" {
			o.Namespace, rest = namespace, inside
		}
	}
	o.Resource, rest, _ = strings.Cut(rest, "/")
	o.Name, rest, _ = strings.Cut(rest, "/")
	o.Subresource, _, _ = strings.Cut(rest, "/")
	if o.Resource == "" {
		return Object{}, false
	}
	return o, true
}

// Verb turns the verb of a block, request line or audit event into the audit
// log's spelling. Older logs give only the HTTP method.
func Verb(logged string, o Object, query string) string {
	collection := o.Resource != "" && o.Name == ""
	switch logged {
	case "GET", "Get", "get":
		switch watch := QueryValue(query, "watch"); {
		case !collection:
			return "get"
		case watch != "" && watch != "0" && !strings.EqualFold(watch, "false"):
			return "watch"
		}
		return "list"
	case "LIST", "List":
		return "list"
	case "POST", "Create":
		return "create"
	case "PUT", "Update":
		return "update"
	case "PATCH", "APPLY", "Patch":
		return "patch"
	case "DELETE", "Delete":
		if collection {
			return "deletecollection"
		}
		return "delete"
	}
	return strings.ToLower(logged)
}

// Method is the HTTP method behind a verb, or "" if the verb does not tell.
func Method(verb string) string {
	switch verb {
	case "get", "list", "watch", "watchlist":
		return "GET"
	case "create", "post":
		return "POST"
	case "update", "put":
		return "PUT"
	case "patch":
		return "PATCH"
	case "delete", "deletecollection":
		return "DELETE"
	}
	return ""
}

// LongRunning reports requests that stay open by design.
func LongRunning(verb string, o Object, path string) bool {
	switch o.Subresource {
	case "log", "exec", "attach", "portforward", "proxy":
		return true
	}
	switch verb {
	case "watch", "connect", "proxy":
		return true
	}
	isOldWatch := o.Version != "" && strings.Contains(path, "watch/") && strings.Contains(path, "/"+o.Version+"/watch/")
	return isOldWatch || strings.HasPrefix(path, "/debug/pprof/")
}

// QueryValue returns one parameter of a query string, still escaped.
func QueryValue(query, name string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}
