package incident

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hindspan/hindspan/internal/base/kube"
)

// flowControl sends one user's requests to a small priority level of its own, which may borrow no seats.
// Precedence 500 comes after the schemas of leader election and of nodes' heartbeats, and before those of ordinary service accounts and users.
const flowControl = `apiVersion: flowcontrol.apiserver.k8s.io/%[1]s
kind: PriorityLevelConfiguration
metadata:
  name: %[2]s
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5
    lendablePercent: 0
    borrowingLimitPercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/%[1]s
kind: FlowSchema
metadata:
  name: %[2]s
spec:
  priorityLevelConfiguration: {name: %[2]s}
  matchingPrecedence: 500
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: User
      user: {name: %[3]q}
    resourceRules:
    - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
`

var (
	// plainUser leaves out any name that could be more than text in YAML, and the wildcard that would match everybody.
	plainUser = regexp.MustCompile(`^[\w@.:/#+=-]{1,253}$`)
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
)

// flowControlFor returns a manifest that caps a client, or "" if that is not safe. minor is Kubernetes', or 0.
func flowControlFor(client, user string, minor int) string {
	const firstWithBorrowing, firstStable = 26, 29
	account, isAccount := strings.CutPrefix(user, "system:serviceaccount:")
	// Administrators are exempt from the queues, and all other users named system: are the cluster's own.
	isClustersOwn := strings.HasPrefix(user, "system:") && !isAccount || user == "kubernetes-admin" ||
		strings.HasPrefix(account, "kube-system:") || strings.HasPrefix(account, "openshift-") || strings.HasPrefix(user, "eks:") || user == "aksService"
	if isClustersOwn || kube.IsEssentialProgram(client) || !plainUser.MatchString(user) || minor != 0 && minor < firstWithBorrowing {
		return ""
	}
	version := "v1"
	if minor != 0 && minor < firstStable {
		version = "v1beta3"
	}
	name := strings.TrimRight("cap-"+strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(account[:min(len(account), 50)]), "-"), "-"), "-")
	return fmt.Sprintf(flowControl, version, name, user)
}
