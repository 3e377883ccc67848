// Package stub swaps a chart's containers for placeholders, so that any chart runs in seconds with nothing pulled.
package stub

import (
	"encoding/json"
	"fmt"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// Manifests rewrites a stream of manifests. Volumes, environment references and accounts stay as they are.
func Manifests(manifests []byte, image string) ([]byte, error) {
	objects, err := kube.Decode(manifests)
	if err != nil {
		return nil, err
	}
	var out []byte
	for _, o := range objects {
		switch o.GetKind() {
		case "APIService":
			continue // with no server behind it, discovery would fail for the whole cluster
		case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
			for _, webhook := range kube.Maps(o.Object, "webhooks") {
				delete(webhook, "rules") // a placeholder answers no review
			}
		case "Service":
			if spec := kube.Map(o.Object, "spec"); spec["type"] == "LoadBalancer" {
				spec["type"] = "NodePort" // kind gives no address, and --wait would wait for one
				delete(spec, "loadBalancerClass")
				delete(spec, "loadBalancerSourceRanges")
				delete(spec, "allocateLoadBalancerNodePorts")
			}
		}
		if spec := kube.Map(kube.PodTemplate(o), "spec"); spec != nil {
			if err := pod(spec, image); err != nil {
				return nil, err
			}
		}
		data, err := kube.Encode(o.Object)
		if err != nil {
			return nil, err
		}
		// The comment keeps Helm from taking the stream for JSON.
		out = fmt.Appendf(out, "# stubbed\n---\n%s\n", data)
	}
	return out, nil
}

func pod(spec map[string]any, image string) error {
	original, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	// The one node has none of the labels, zones or runtimes that the chart may ask for.
	for _, key := range []string{"nodeSelector", "affinity", "topologySpreadConstraints", "runtimeClassName",
		"schedulerName", "resources"} {
		delete(spec, key)
	}
	spec["terminationGracePeriodSeconds"] = 1
	finite := spec["restartPolicy"] == "Never" || spec["restartPolicy"] == "OnFailure"
	hasUser := kube.Field(spec, "securityContext", "runAsUser") != nil
	for _, list := range []string{"initContainers", "containers"} {
		for _, c := range kube.Maps(spec, list) {
			ends := finite && list == "containers" || list == "initContainers" && c["restartPolicy"] != "Always"
			container(c, image, store.Key(string(original)), ends, hasUser)
		}
	}
	return nil
}

// container takes the digest of the real pod as its last argument, so that an upgrade which changes anything of that
// pod still changes the template.
func container(c map[string]any, image, digest string, ends, podHasUser bool) {
	for _, key := range []string{"args", "workingDir", "resources", "lifecycle", "livenessProbe", "readinessProbe",
		"startupProbe"} {
		delete(c, key)
	}
	for _, port := range kube.Maps(c, "ports") {
		delete(port, "hostPort")
	}
	script := "trap exit TERM; sleep 2147483647 & wait"
	if ends {
		script = "true"
	}
	c["image"], c["imagePullPolicy"], c["command"] = image, "IfNotPresent", []string{"/bin/sh", "-c", script, digest}
	if security := kube.Map(c, "securityContext"); !podHasUser && security["runAsUser"] == nil {
		if security == nil {
			security = map[string]any{}
		}
		security["runAsUser"], c["securityContext"] = 65534, security // runAsNonRoot would refuse the image's root
	}
}
