package kube

import "strings"

// Activity is what the time in a step was spent on.
type Activity uint8

// The activities.
const (
	Unknown      Activity = iota
	Compute               // no I/O: slow only for large objects or a starved process
	ReadBody              // receiving the request
	Admission             // admission, which may call webhooks and grant a lease
	WebhookCall           // waiting for a webhook
	StorageRead           // one read from etcd
	StorageScan           // a list, which may take several reads
	StorageWrite          // one transaction
	StorageMixed          // any number of reads and writes, and admission
	RevisionRead          // one read of a resource's bare key, by which the watch cache learns how fresh it must be
	CacheWait             // waiting for the watch cache
	Encrypt               // encryption at rest, and a lease grant
	Respond               // encoding and sending the response
	Raft                  // etcd: agreement, log sync and waiting for earlier entries
	Backend               // etcd: waiting for or writing to the local database
	RangeRead             // etcd: reading keys
)

// Step describes a logged step. A step is named for the moment at which it
// ends, so its name often says little about where its time went.
type Step struct {
	Activity Activity
	Meaning  string
	// Final is set when nothing slow can follow the step in its trace.
	Final bool
}

// LookUpStep describes a step of the named trace. It reports false for steps that we do not know.
func LookUpStep(trace, name string) (Step, bool) {
	if step, ok := stepsInTrace[[2]string{trace, name}]; ok {
		return step, true
	}
	step, ok := steps[name]
	if !ok {
		step, ok = steps[withoutOutcome(name)]
	}
	return step, ok
}

// IsCutStepName reports a name that is only the beginning of one that we know.
func IsCutStepName(name string) bool {
	if _, known := LookUpStep("", name); known {
		return false
	}
	for whole := range steps {
		if strings.HasPrefix(whole+" done", name) || strings.HasPrefix(whole+" completed", name) {
			return true
		}
	}
	return false
}

func withoutOutcome(name string) string {
	if at := strings.LastIndexByte(name, ' '); at > 0 {
		switch name[at+1:] {
		case "succeeded", "failed", "finished", "completed", "done":
			return name[:at]
		case "items)":
			count := strings.LastIndex(name, " (")
			if count > 0 && strings.Trim(name[count+2:at], "0123456789") == "" {
				return withoutOutcome(name[:count])
			}
		}
	}
	return name
}

// DeleteCollection stands for the trace "Delete" in LookUpStep, when the request names no object.
const DeleteCollection = "DeleteCollection"

var revisionRead = Step{Activity: RevisionRead, Meaning: "asking etcd for its current revision"}

// stepsInTrace holds the steps whose meaning depends on their trace.
var stepsInTrace = map[[2]string]Step{
	{"Get", "About to write a response"}:            {Activity: StorageRead, Meaning: "reading the object from storage"},
	{DeleteCollection, "About to write a response"}: {Activity: StorageMixed, Meaning: "listing, then deleting, in storage"},
	// From 1.38 these traces ask for the revision first, and have no step for that.
	{"cacher.Get", "watchCache locked acquired"}:              revisionRead,
	{"cacher.GuaranteedUpdate", "watchCache locked acquired"}: revisionRead,
}

var steps = map[string]Step{
	"limitedReadBody":                      {ReadBody, "receiving the request from the client", false},
	"About to convert to expected version": {ReadBody, "receiving the request from the client", false},
	"Conversion":                           {Compute, "decoding the request", false},
	"Decoded delete options":               {Compute, "decoding the request", false},
	"Recorded the audit event":             {ReadBody, "receiving the request from the client", false},
	"About to store object in database":    {Admission, "admission before the write", false},
	"About to delete object from database": {Admission, "admission before the delete", false},
	"About to apply patch":                 {StorageMixed, "fetching the object to patch", false},
	"About to check admission control":     {Compute, "applying the patch", false},
	"Object stored in database":            {StorageMixed, "admission and the write to storage", false},
	"Write to database call":               {StorageMixed, "admission and the write to storage", false},
	"Object deleted from database":         {StorageMixed, "reading, then deleting, in storage", false},
	"About to process Get options":         {Compute, "parsing the request", false},
	"About to Get from storage":            {Compute, "parsing the request", false},
	"About to List from storage":           {Compute, "parsing the request", false},
	"Listing from storage":                 {StorageScan, "reading the list from storage", false},
	"About to write a response":            {Compute, "preparing the response", false},
	"Self-linking":                         {Compute, "preparing the response", false},
	"Self-link added":                      {Compute, "preparing the response", false},
	"Transformed response object":          {Respond, "encoding and sending the response", true},
	"Writing http response":                {Respond, "encoding and sending the response", true},
	"About to start writing response":      {Respond, "encoding the response", false},
	"Write call":                           {Respond, "sending the response to the client", true},
	"Writing initial events":               {Respond, "sending the initial events", true},

	"initial value restored": {StorageRead, "reading the current object from etcd", false},
	"Retry value restored":   {StorageRead, "rereading the object after a conflict", false},
	"About to Encode":        {Admission, "admission, webhooks included", false},
	"Transaction prepared":   {Admission, "admission, or granting a lease", false},
	"Encode":                 {Compute, "encoding the object", false},
	"TransformToStorage":     {Encrypt, "encrypting, or granting a lease", false},
	"TransformFromStorage":   {Encrypt, "decrypting the object", false},
	"DEK encryption":         {Encrypt, "waiting for the KMS plugin", false},
	"DEK decryption":         {Encrypt, "waiting for the KMS plugin", false},
	"Txn call":               {StorageWrite, "waiting for etcd to commit the write", true},
	"Transaction committed":  {StorageWrite, "waiting for etcd to commit the write", true},
	"Get call":               {StorageRead, "reading the object from etcd", true},
	"decode":                 {Compute, "decoding the stored object", true},
	"Decode":                 {Compute, "decoding the stored object", true},

	"getCurrentRV success":                 revisionRead,
	"getCurrentRV":                         revisionRead,
	"About to Get from underlying storage": {Compute, "choosing where to read", false},
	"About to fetch object from cache":     {Compute, "choosing where to read", false},
	"Ready":                                {CacheWait, "waiting for the watch cache to fill", false},
	"watchCache locked acquired":           {CacheWait, "waiting for the watch cache's lock", false},
	"watchCache fresh enough":              {CacheWait, "waiting for the watch cache to catch up", false},
	"Listed items from cache":              {Compute, "copying from the watch cache", false},
	"Got from cache":                       {Compute, "copying from the watch cache", true},
	"Resized result":                       {Compute, "allocating the list", false},
	"Filtered items":                       {Compute, "filtering the list", true},

	"Request":       {WebhookCall, "waiting for the webhook's answer", true},
	"Patch applied": {Compute, "applying the webhook's patch", true},

	"Objects listed":           {Unknown, "waiting for the API server's list", false},
	"Objects extracted":        {Compute, "unpacking the list", false},
	"SyncWith":                 {Compute, "filling the informer's cache", false},
	"Computing predicates":     {Compute, "filtering nodes", false},
	"Prioritizing":             {Compute, "scoring nodes", false},
	"Resource version updated": {Compute, "bookkeeping", true},

	"agreement among raft nodes before linearized reading": {Raft, "confirming the leader and catching up on writes", false},
	"process raft request":                                 {Raft, "log sync, replication, and earlier writes", false},
	"read index received":                                  {Raft, "confirming the leader, behind any log sync", false},
	"applied index is now lower than readState.Index":      {Backend, "waiting for earlier writes to apply", false},
	"compare":              {Backend, "waiting for the database, then comparing", false},
	"check requests":       {Backend, "checking the transaction", false},
	"get previous kv pair": {Backend, "waiting for the database's write lock", false},
	"get key's previous created_revision and leaseID": {Backend, "waiting for the database's write lock", false},
	"marshal mvccpb.KeyValue":                         {Backend, "the write lock, then encoding", false},
	"store kv pair into bolt db":                      {Backend, "writing to the database", false},
	"check and update compact revision":               {Backend, "committing the compaction's revision", false},
	"compact in-memory index tree":                    {Backend, "compacting the index", false},
	"schedule compaction":                             {Backend, "scheduling the compaction", false},
	"physically apply compaction":                     {Backend, "deleting old revisions", false},
	"physically toApply compaction":                   {Backend, "deleting old revisions", false},
	"range keys from in-memory index tree":            {Backend, "waiting for the database, then finding keys", false},
	"count revisions from in-memory index tree":       {Backend, "waiting for the database, then counting keys", false},
	"keys only range from in-memory index tree":       {Backend, "waiting for the database, then finding keys", false},
	"range keys from bolt db":                         {RangeRead, "reading values from the database", false},
	"filter and sort the key-value pairs":             {Compute, "sorting the result", false},
	"assemble the response":                           {Compute, "building the response", false},
	"get authentication metadata":                     {Compute, "checking the caller", false},
	"attach lease to kv pair":                         {Compute, "attaching the lease", false},
}
