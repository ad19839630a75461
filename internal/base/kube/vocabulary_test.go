package kube

import "testing"

func TestPathsAndKeysNameTheSameObject(t *testing.T) {
	for path, key := range map[string]string{
		"/api/v1/namespaces/shop/pods/web":              "/registry/pods/shop/web",
		"/api/v1/nodes/n1":                              "/registry/minions/n1",
		"/apis/apps/v1/namespaces/shop/deployments/web": "/registry/deployments/shop/web",
	} {
		a, isPath := ParsePath(path)
		b, isKey := ParseEtcdKey(key, "")
		if !isPath || !isKey || a.Resource != b.Resource || a.Namespace != b.Namespace || a.Name != b.Name || a.Name == "" {
			t.Errorf("%s is %+v, and %s is %+v", path, a, key, b)
		}
	}
}

func TestTheControlPlanesOwnPods(t *testing.T) {
	for pod, want := range map[string]string{"etcd-cp0": "etcd", "kube-scheduler-cp0": "kube-scheduler", "coredns-5d78c-x2": ""} {
		if got := ProgramOfPod(pod); got != want {
			t.Errorf("%s runs %q, want %q", pod, got, want)
		}
	}
}
