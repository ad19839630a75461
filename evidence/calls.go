package evidence

import "github.com/hindspan/hindspan/internal/base/kube"

// Counted is some seconds of API requests, quick ones too, from an audit log or from request lines.
// Each request is in one such signal, however many stages, copies and lines the input has of it.
const Counted Kind = "counted"

// Calls is a batch of requests. What many of them have in common is kept once, so that a consumer can look it up once.
type Calls struct {
	Requests []Request
	Calls    []Call
}

// Call is one request. Times are nanoseconds, since there can be billions of these.
type Call struct {
	// End counts from 1970.
	End int64
	// Duration is 0 for a stream, and for a request that was never answered.
	Duration int64
	// Excused is the part of Duration that went on webhooks and the queue, where the log says so.
	Excused int64
	// Request is an index in Calls.Requests.
	Request int
	Line    int
	// Name is the object's name, or else the path if that names no resource.
	Name string
}

// Request is who asked for what, and with which result.
type Request struct {
	// Client is as in the spans' hindspan.client.
	Client, Agent, User, Address string
	// Verb is in the audit log's spelling.
	Verb                                    string
	Group, Resource, Subresource, Namespace string
	// Status is the HTTP status, or 0 if the log has no answer.
	Status int
	// IsUnanswered is set if there was no answer, as far as the log shows. It is not set for a request
	// that was simply under way when the log ends, or one whose answer is only missing from the log.
	IsUnanswered bool
	// IsStream is set for watches and whatever else stays open by design, IsUnpaged for a list of many objects that is answered whole.
	IsStream, IsUnpaged bool
	// IsStreamedList is set for a watch that begins by sending every object, as informers ask for from Kubernetes 1.35.
	IsStreamedList bool
	// IsFailure is set for a 429 or a 5xx, unless that is just how a health check or a disruption budget says no.
	IsFailure bool
	// Reason is the message of such a failure or of a conflict on a quota, and Webhook the one that it names.
	Reason, Webhook string
	// PriorityLevel is that of API priority and fairness. Only request lines give it.
	PriorityLevel string
}

// IsWrite reports a request to change something.
func (r *Request) IsWrite() bool {
	switch r.Verb {
	case "create", "update", "patch", "delete", "deletecollection":
		return true
	}
	return false
}

// QualifiedResource is the resource, with its group unless the API server itself serves it: "nodes", but "nodes.longhorn.io".
func (r *Request) QualifiedResource() string {
	if r.Resource == "" || kube.IsBuiltInGroup(r.Group) {
		return r.Resource
	}
	return r.Resource + "." + r.Group
}

// HasLatency reports whether the durations of such requests mean anything.
func (r *Request) HasLatency() bool { return !r.IsStream && r.Status != 0 }
