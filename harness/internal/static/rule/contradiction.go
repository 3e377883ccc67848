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

// flaw is a reason for which the API server refuses an object, with the field that it is about.
type flaw struct {
	field kube.Path
	text  string
}

func flawAt(field kube.Path, format string, args ...any) *flaw {
	return &flaw{field, fmt.Sprintf(format, args...)}
}

// contradiction gives the first flaw of an object whose types are right, or nil. Kubernetes' own validation cannot be
// imported, so this repeats the parts that values are known to run into.
func contradiction(o *plan.Object) *flaw {
	switch {
	case o.Custom():
		return nil
	case o.Kind == "Service":
		return inService(kube.Map(o.Fields, "spec"))
	case o.Kind == "ConfigMap" || o.Kind == "Secret":
		return inData(o)
	case o.Kind == "PodDisruptionBudget":
		if given := kube.Map(o.Fields, "spec"); given["minAvailable"] != nil && given["maxUnavailable"] != nil {
			return flawAt(kube.ParsePath("spec.maxUnavailable"), "it has both minAvailable and maxUnavailable")
		}
		return nil
	case o.PodTemplate() == nil:
		return nil
	}
	wrong := cmp.Or(inStrategy(o), inSelector(o), inPod(o))
	for i, container := range o.Containers() {
		wrong = cmp.Or(wrong, inMounts(o, container, o.ContainerPath(i)), inContainer(container, o.ContainerPath(i)))
	}
	return wrong
}

func inData(o *plan.Object) *flaw {
	for _, key := range slices.Sorted(maps.Keys(content(o))) {
		if len(validation.IsConfigMapKey(key)) > 0 {
			return flawAt(o.PathOfKey(key), "the key %q may hold only letters, digits, '-', '_' and '.'", key)
		}
	}
	return nil
}

func inStrategy(o *plan.Object) *flaw {
	rolling := kube.Map(o.Fields, rollingField...)
	update := kube.Map(o.Fields, "spec", "updateStrategy")
	switch {
	case recreates(o) && rolling != nil:
		return flawAt(rollingField, "its strategy is Recreate, and has a rollingUpdate all the same")
	case isZero(rolling["maxSurge"]) && isZero(rolling["maxUnavailable"]):
		return flawAt(rollingField.To("maxUnavailable"), "maxSurge and maxUnavailable are both 0")
	case o.Kind == "StatefulSet" && update["type"] == "OnDelete" && update["rollingUpdate"] != nil:
		return flawAt(kube.ParsePath("spec.updateStrategy.rollingUpdate"),
			"its strategy is OnDelete, and has a rollingUpdate all the same")
	}
	return nil
}

func inSelector(o *plan.Object) *flaw {
	selector := kube.Map(o.Fields, "spec", "selector")
	if o.Group == "apps" && len(podLabels(o)) > 0 && !selectorOf(selector).Matches(podLabels(o)) {
		return flawAt(kube.ParsePath("spec.selector"), "its selector does not match the labels of its pods")
	}
	return nil
}

func inPod(o *plan.Object) *flaw {
	if o.Group == "batch" && o.Pod().RestartPolicy == corev1.RestartPolicyAlways {
		return flawAt(o.PodPath().To("restartPolicy"), "the restartPolicy of a Job's pod must be Never or OnFailure")
	}
	if i := repeated(o.Containers(), func(c corev1.Container) string { return c.Name }); i >= 0 {
		return flawAt(o.ContainerPath(i), "it has two containers named %s", o.Containers()[i].Name)
	}
	if i := repeated(o.Pod().Volumes, func(v corev1.Volume) string { return v.Name }); i >= 0 {
		return flawAt(o.PodPath().To("volumes").Item(i), "it has two volumes named %s", o.Pod().Volumes[i].Name)
	}
	return nil
}

func inMounts(o *plan.Object, c corev1.Container, container kube.Path) *flaw {
	volumes, mounts := sets.New[string](), container.To("volumeMounts")
	for _, volume := range o.Pod().Volumes {
		volumes.Insert(volume.Name)
	}
	for _, claim := range kube.Maps(o.Fields, "spec", "volumeClaimTemplates") {
		volumes.Insert(kube.Text(claim, "metadata", "name"))
	}
	for i, mount := range c.VolumeMounts {
		// A bare pod is validated after admission, which may add the volume.
		if !volumes.Has(mount.Name) && o.Kind != "Pod" {
			return flawAt(mounts.Item(i), "the container %s mounts the volume %s, which the pod does not have", c.Name, mount.Name)
		}
	}
	if i := repeated(c.VolumeMounts, func(m corev1.VolumeMount) string { return m.MountPath }); i >= 0 {
		return flawAt(mounts.Item(i), "the container %s has two mounts at %s", c.Name, c.VolumeMounts[i].MountPath)
	}
	return nil
}

func inContainer(c corev1.Container, at kube.Path) *flaw {
	if i := slices.IndexFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.ContainerPort == 0 }); i >= 0 {
		return flawAt(at.To("ports").Item(i), "a port of the container %s has no containerPort", c.Name)
	}
	for i, variable := range c.Env {
		if variable.Name == "" {
			return flawAt(at.To("env").Item(i), "a variable of the container %s has no name", c.Name)
		}
		if variable.Value != "" && variable.ValueFrom != nil {
			return flawAt(at.To("env").Item(i), "the variable %s has both a value and a valueFrom", variable.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
		if request := c.Resources.Requests[name]; request.Cmp(c.Resources.Limits[name]) > 0 {
			return flawAt(at.To("resources", "requests", string(name)), "the container %s requests more %s than its limit",
				c.Name, name)
		}
	}
	keys := []string{"startupProbe", "livenessProbe", "readinessProbe"}
	for i, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil && handlers(probe) != 1 {
			return flawAt(at.To(keys[i]), "a probe of the container %s needs exactly one of exec, httpGet, tcpSocket and grpc",
				c.Name)
		}
	}
	if i := repeated(c.Ports, func(port corev1.ContainerPort) string { return port.Name }); i >= 0 {
		return flawAt(at.To("ports").Item(i), "the container %s has two ports named %s", c.Name, c.Ports[i].Name)
	}
	return nil
}

func handlers(probe *corev1.Probe) (n int) {
	for _, given := range []bool{probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil} {
		if given {
			n++
		}
	}
	return n
}

func inService(fields map[string]any) *flaw {
	ports, at := kube.Maps(fields, "ports"), kube.ParsePath("spec.ports")
	for i, port := range ports {
		if len(ports) > 1 && kube.Text(port, "name") == "" {
			return flawAt(at.Item(i), "it has several ports, and one has no name")
		}
		if name := kube.Text(port, "targetPort"); name != "" && len(validation.IsValidPortName(name)) > 0 {
			return flawAt(at.Item(i).To("targetPort"), "its targetPort %q is a string, and no valid name of a port", name)
		}
		if number, _ := port["nodePort"].(int64); number > 0 && cmp.Or(kube.Text(fields, "type"), "ClusterIP") == "ClusterIP" {
			return flawAt(at.Item(i).To("nodePort"), "it has a nodePort, and its type is ClusterIP")
		}
	}
	if i := repeated(ports, func(port map[string]any) string { return kube.Text(port, "name") }); i >= 0 {
		return flawAt(at.Item(i), "it has two ports named %s", ports[i]["name"])
	}
	number := func(port map[string]any) string {
		return fmt.Sprint(port["port"], "/", cmp.Or(kube.Text(port, "protocol"), "TCP"))
	}
	if i := repeated(ports, number); i >= 0 {
		return flawAt(at.Item(i), "it has the port %s twice", number(ports[i]))
	}
	return nil
}

// repeated gives the place of the first item whose key an earlier one has, or -1.
func repeated[T any](items []T, key func(T) string) int {
	seen := sets.New[string]()
	for i, item := range items {
		if k := key(item); k != "" && seen.Has(k) {
			return i
		}
		seen.Insert(key(item))
	}
	return -1
}
