package rule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// contradiction gives the first reason for which the API server refuses an object whose types are right, or "".
// Kubernetes' own validation cannot be imported, so this repeats the parts that values are known to run into.
func contradiction(o *plan.Object) string {
	switch {
	case o.Custom():
		return ""
	case o.Kind == "Service":
		return inService(kube.Map(o.Fields, "spec"))
	case o.Kind == "ConfigMap" || o.Kind == "Secret":
		return inData(o)
	case o.Kind == "PodDisruptionBudget":
		if given := kube.Map(o.Fields, "spec"); given["minAvailable"] != nil && given["maxUnavailable"] != nil {
			return "it has both minAvailable and maxUnavailable"
		}
		return ""
	case o.PodTemplate() == nil:
		return ""
	}
	wrong := cmp.Or(inStrategy(o), inSelector(o), inPod(o))
	for _, container := range o.Containers() {
		wrong = cmp.Or(wrong, inContainer(o, container))
	}
	return wrong
}

func inData(o *plan.Object) string {
	for _, key := range slices.Sorted(maps.Keys(content(o))) {
		if len(validation.IsConfigMapKey(key)) > 0 {
			return fmt.Sprintf("the key %q may hold only letters, digits, '-', '_' and '.'", key)
		}
	}
	return ""
}

func inStrategy(o *plan.Object) string {
	rolling := kube.Map(o.Fields, "spec", "strategy", "rollingUpdate")
	update := kube.Map(o.Fields, "spec", "updateStrategy")
	switch {
	case recreates(o) && rolling != nil:
		return "its strategy is Recreate, and has a rollingUpdate all the same"
	case isZero(rolling["maxSurge"]) && isZero(rolling["maxUnavailable"]):
		return "maxSurge and maxUnavailable are both 0"
	case o.Kind == "StatefulSet" && update["type"] == "OnDelete" && update["rollingUpdate"] != nil:
		return "its strategy is OnDelete, and has a rollingUpdate all the same"
	}
	return ""
}

func inSelector(o *plan.Object) string {
	selector := kube.Map(o.Fields, "spec", "selector")
	if o.Group == "apps" && len(podLabels(o)) > 0 && !selectorOf(selector).Matches(podLabels(o)) {
		return "its selector does not match the labels of its pods"
	}
	return ""
}

func inPod(o *plan.Object) string {
	if o.Group == "batch" && o.Pod.RestartPolicy == corev1.RestartPolicyAlways {
		return "the restartPolicy of a Job's pod must be Never or OnFailure"
	}
	if name := repeated(o.Containers(), func(c corev1.Container) string { return c.Name }); name != "" {
		return "it has two containers named " + name
	}
	if name := repeated(o.Pod.Volumes, func(v corev1.Volume) string { return v.Name }); name != "" {
		return "it has two volumes named " + name
	}
	return ""
}

func inContainer(o *plan.Object, c corev1.Container) string {
	volumes := sets.New[string]()
	for _, volume := range o.Pod.Volumes {
		volumes.Insert(volume.Name)
	}
	for _, claim := range kube.Maps(o.Fields, "spec", "volumeClaimTemplates") {
		volumes.Insert(kube.Text(claim, "metadata", "name"))
	}
	for _, mount := range c.VolumeMounts {
		// A bare pod is validated after admission, which may add the volume.
		if !volumes.Has(mount.Name) && o.Kind != "Pod" {
			return fmt.Sprintf("the container %s mounts the volume %s, which the pod does not have", c.Name, mount.Name)
		}
	}
	if path := repeated(c.VolumeMounts, func(m corev1.VolumeMount) string { return m.MountPath }); path != "" {
		return fmt.Sprintf("the container %s has two mounts at %s", c.Name, path)
	}
	if slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.ContainerPort == 0 }) {
		return fmt.Sprintf("a port of the container %s has no containerPort", c.Name)
	}
	for _, variable := range c.Env {
		if variable.Name == "" {
			return fmt.Sprintf("a variable of the container %s has no name", c.Name)
		}
		if variable.Value != "" && variable.ValueFrom != nil {
			return fmt.Sprintf("the variable %s has both a value and a valueFrom", variable.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
		if request := c.Resources.Requests[name]; request.Cmp(c.Resources.Limits[name]) > 0 {
			return fmt.Sprintf("the container %s requests more %s than its limit", c.Name, name)
		}
	}
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil && handlers(probe) != 1 {
			return fmt.Sprintf("a probe of the container %s needs exactly one of exec, httpGet, tcpSocket and grpc", c.Name)
		}
	}
	if name := repeated(c.Ports, func(port corev1.ContainerPort) string { return port.Name }); name != "" {
		return fmt.Sprintf("the container %s has two ports named %s", c.Name, name)
	}
	return ""
}

func handlers(probe *corev1.Probe) (n int) {
	for _, given := range []bool{probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil} {
		if given {
			n++
		}
	}
	return n
}

func inService(fields map[string]any) string {
	ports := kube.Maps(fields, "ports")
	for _, port := range ports {
		if len(ports) > 1 && kube.Text(port, "name") == "" {
			return "it has several ports, and one has no name"
		}
		if name := kube.Text(port, "targetPort"); name != "" && len(validation.IsValidPortName(name)) > 0 {
			return fmt.Sprintf("its targetPort %q is a string, and no valid name of a port", name)
		}
		if number, _ := port["nodePort"].(int64); number > 0 && cmp.Or(kube.Text(fields, "type"), "ClusterIP") == "ClusterIP" {
			return "it has a nodePort, and its type is ClusterIP"
		}
	}
	if name := repeated(ports, func(port map[string]any) string { return kube.Text(port, "name") }); name != "" {
		return "it has two ports named " + name
	}
	if port := repeated(ports, func(port map[string]any) string {
		return fmt.Sprint(port["port"], "/", cmp.Or(kube.Text(port, "protocol"), "TCP"))
	}); port != "" {
		return "it has the port " + port + " twice"
	}
	return ""
}

// repeated gives the first key that two of the items have, or "".
func repeated[T any](items []T, key func(T) string) string {
	seen := sets.New[string]()
	for _, item := range items {
		if k := key(item); k != "" && seen.Has(k) {
			return k
		}
		seen.Insert(key(item))
	}
	return ""
}
