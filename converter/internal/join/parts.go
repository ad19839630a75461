package join

import (
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/semconv"
)

// attachParts puts the storage and webhook blocks that Kubernetes logs apart
// before 1.26, and those of conversion webhooks and KMS in any version, under
// their requests. Outer kinds go first, so that inner ones can go under them,
// and each kind repeats because a request may retry.
func (e *Engine) attachParts() {
	stages := []func(kube.Role) bool{
		func(r kube.Role) bool { return r == kube.CacheList || r == kube.Serialize },
		func(r kube.Role) bool { return r.IsStorage() && r != kube.CacheList },
		func(r kube.Role) bool { return r.IsWebhook() || r == kube.KMS },
	}
	const retries = 8
	for _, inStage := range stages {
		for range retries {
			if !e.attachRound(inStage) {
				break
			}
		}
	}
}

// partSlot is one handler's room for one kind of part.
type partSlot struct {
	owner *apiTree
	kind  string
}

func (e *Engine) attachRound(inStage func(kube.Role) bool) (progress bool) {
	var parts []*apiTree
	for _, u := range e.trees {
		undecided := !u.absorbed() && len(u.pendingLinks) == 0
		if undecided && u.isPart() && inStage(u.top.Role) {
			parts = append(parts, u)
		}
	}
	if len(parts) == 0 {
		return false
	}
	owners := e.indexOwners()
	var m matching
	var slotOwners []*apiTree
	slotIDs := map[partSlot]int32{}
	m.solve(len(parts), func(i int) {
		part := parts[i]
		var buffer [8]record.Field
		fields := part.top.Fields(buffer[:0])
		kind, _ := part.top.Text()
		kind += layout.WebhookName(fields)
		for _, entry := range owners.before(partKey(part), part.top.Start+2*stamp.Millisecond, 4*nearby) {
			owner := e.trees[entry.id]
			if cost, ok := partCost(part, fields, owner); ok {
				slot := partSlot{owner, kind}
				id, known := slotIDs[slot]
				if !known {
					id = int32(len(slotOwners))
					slotIDs[slot], slotOwners = id, append(slotOwners, owner)
				}
				m.offer(id, cost)
			}
		}
	})
	doubtful := m.doubts(never, func(a, b int32) bool { return overlap(parts[a].top, parts[b].top) > 0 })
	for i, part := range parts {
		p, ok := m.choice(i)
		if !ok {
			continue
		}
		owner := slotOwners[p.slot]
		betterMayCome := !part.due && !owner.due && part.AuditID == ""
		if betterMayCome {
			continue
		}
		if doubtful[i] || !layout.Attach(owner.main(), part.top) {
			part.linkCandidates(m.candidates(i), slotOwners)
			continue
		}
		part.top.Note().Evidence = partEvidence(part)
		owner.absorb(part)
		e.Counts.Parts++
		e.Counts.PartsJoined++
		progress = true
	}
	return progress
}

func overlap(a, b *layout.Span) int64 { return min(a.End, b.End) - max(a.Start, b.Start) }

const (
	ownerByID = iota
	ownerByResource
	ownerByProcess
	ownerByCustomResource
)

func (e *Engine) indexOwners() timeIndex {
	var owners timeIndex
	for i, u := range e.trees {
		if u.absorbed() || u.handler == nil && !u.isRequest() {
			continue
		}
		start := u.main().Start
		if u.AuditID != "" {
			owners.put(keyOf(ownerByID, u.AuditID), start, i)
		}
		if u.Group != "" && !u.LongRunning {
			owners.put(keyOf(ownerByCustomResource, u.Group, u.Resource), start, i)
		}
		if u.handler != nil {
			process := u.handler.Record.Origin.Process
			owners.put(keyOf(ownerByResource, process, u.Resource), start, i)
			owners.put(keyOf(ownerByProcess, process), start, i)
		}
	}
	owners.sort()
	return owners
}

func partKey(part *apiTree) uint64 {
	switch process := part.top.Record.Origin.Process; {
	case part.AuditID != "":
		return keyOf(ownerByID, part.AuditID)
	case part.top.Role == kube.ConversionWebhook: // whose request may be known only to the audit log
		return keyOf(ownerByCustomResource, part.Group, part.Resource)
	case part.Resource != "":
		return keyOf(ownerByResource, process, part.Resource)
	default:
		return keyOf(ownerByProcess, process)
	}
}

func partEvidence(part *apiTree) string {
	switch {
	case part.AuditID != "":
		return semconv.JoinAuditID
	case part.Keyed || part.Path != "":
		return semconv.JoinKeyAndTime
	case part.Resource != "":
		return semconv.JoinResourceAndTime
	}
	return semconv.JoinTime
}

// trueStart adds to a block's start the fraction of a millisecond that its header leaves out.
func trueStart(block *layout.Span) (start, doubt int64) {
	switch r := block.Record; {
	case !r.Coarse || r.Block == nil:
		return r.Start, 0
	case r.Block.Lag >= 0:
		return r.Start + r.Block.Lag, stamp.Millisecond / 5
	default:
		return r.Start + stamp.Millisecond/2, stamp.Millisecond / 2
	}
}

// partCost weighs a part against a handler. A part begins soon after its
// handler, or ends with the handler's storage step, and usually both.
func partCost(part *apiTree, fields []record.Field, owner *apiTree) (float64, bool) {
	handler := owner.main()
	start, doubt := trueStart(part.top)
	handlerStart, handlerDoubt := trueStart(handler)
	doubt += handlerDoubt
	end := start + part.top.Duration()
	lead, lag := start-handlerStart, handlerStart+handler.Duration()-end
	if lead < -doubt || lag < -doubt || !partFits(part, fields, owner) {
		return 0, false
	}
	for _, step := range handler.Children {
		isStorageStep := step.Activity == kube.StorageScan || step.Activity == kube.StorageMixed
		if isStorageStep && step.Clock+stamp.Millisecond >= end {
			lag = min(lag, max(step.Clock-end, 0)+stamp.Millisecond/2)
		}
	}
	const loose = 6 // webhooks in a row, or a slow response, leave one edge anywhere
	cost := min(1.5*spread(lead-doubt, stamp.Millisecond/2), loose) + min(1.5*spread(lag-doubt, stamp.Millisecond/2), loose)
	// Internal work has no handler, so a storage block needs at least one edge that agrees.
	return cost, cost < 2*loose || part.AuditID != "" || part.top.Role.IsWebhook()
}

func partFits(part *apiTree, fields []record.Field, owner *apiTree) bool {
	taken := false
	owner.main().Walk(func(s *layout.Span) {
		isRival := s.Role == part.top.Role && s.Role != kube.ValidatingWebhook
		taken = taken || isRival && overlap(s, part.top) > 2*stamp.Millisecond
	})
	switch role := part.top.Role; {
	case taken:
		return false
	case part.AuditID != "", role == kube.KMS:
		return true
	case role == kube.Serialize:
		return part.Path == owner.Path
	case role == kube.StorageList || role == kube.CacheList:
		lists := owner.Verb == "list" || owner.Verb == "deletecollection"
		return lists && (!part.Keyed || part.Namespace == owner.Namespace)
	case role.IsWebhook():
		switch record.Value(fields, "operation") {
		case "CREATE":
			return owner.Verb == "create" || owner.Verb == "patch" || owner.Verb == "update"
		case "UPDATE":
			return owner.Verb == "patch" || owner.Verb == "update"
		case "DELETE":
			return owner.Verb == "delete" || owner.Verb == "deletecollection"
		}
		return true
	}
	// A POST updates only through a subresource, such as a pod's binding.
	onlyReads := owner.Verb == "get" || owner.Verb == "list"
	return !onlyReads && (owner.Verb != "create" || owner.Subresource != "")
}
