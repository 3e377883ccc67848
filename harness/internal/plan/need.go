package plan

import (
	"cmp"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/kube"
)

// Use is how a pod uses another object. The order is that in which a missing object stops the pod.
type Use int

// The uses.
const (
	AtAdmission Use = iota // its account, priority class or runtime class
	AsClaim
	AsVolume
	AsEnvironment
)

// Need is a reference from a pod to another object.
type Need struct {
	ID
	Use      Use
	Optional bool
	// ReadOnce marks what a running container never sees change: variables, and files mounted by subPath.
	ReadOnce bool
	Key      string // where one key is read into a variable
}

// ClassGroup is the API group of SecretProviderClass.
const ClassGroup = "secrets-store.csi.x-k8s.io"

// Required lists, once each, what the object's pods cannot start without.
func (o *Object) Required() []Need {
	var needs []Need
	seen := map[ID]bool{}
	for _, n := range o.Needs {
		if !n.Optional && !seen[n.ID] {
			seen[n.ID], needs = true, append(needs, n)
		}
	}
	return needs
}

// Containers lists the init containers and then the others.
func (o *Object) Containers() []map[string]any {
	spec := kube.Map(o.PodTemplate(), "spec")
	return slices.Concat(kube.Maps(spec, "initContainers"), kube.Maps(spec, "containers"))
}

// Account is the ServiceAccount that the object's pods run as.
func (o *Object) Account() ID {
	spec := kube.Map(o.PodTemplate(), "spec")
	return ID{Kind: "ServiceAccount", Namespace: o.Namespace, Name: cmp.Or(kube.Text(spec, "serviceAccountName"), kube.Text(spec, "serviceAccount"), "default")}
}

type collector struct {
	namespace string
	needs     []Need
}

// add notes the object that from names in its field key, if it names one.
func (c *collector) add(group, kind string, from map[string]any, key string, use Use, readOnce bool) {
	need := Need{ID{group, kind, c.namespace, kube.Text(from, key)}, use, from["optional"] == true, readOnce, kube.Text(from, "key")}
	if clusterScoped[kind] {
		need.Namespace = ""
	}
	if need.Name != "" {
		c.needs = append(c.needs, need)
	}
}

func needsOf(o *Object) []Need {
	spec := kube.Map(o.PodTemplate(), "spec")
	if spec == nil {
		return nil
	}
	c := &collector{namespace: o.Namespace}
	if account := o.Account().Name; account != "default" {
		c.add("", "ServiceAccount", map[string]any{"name": account}, "name", AtAdmission, false)
	}
	c.add("scheduling.k8s.io", "PriorityClass", spec, "priorityClassName", AtAdmission, false)
	c.add("node.k8s.io", "RuntimeClass", spec, "runtimeClassName", AtAdmission, false)

	mounted, bySubPath := map[string]bool{}, map[string]bool{}
	for _, container := range o.Containers() {
		for _, mount := range slices.Concat(kube.Maps(container, "volumeMounts"), kube.Maps(container, "volumeDevices")) {
			name := kube.Text(mount, "name")
			mounted[name], bySubPath[name] = true, bySubPath[name] || kube.Text(mount, "subPath")+kube.Text(mount, "subPathExpr") != ""
		}
		for _, source := range kube.Maps(container, "envFrom") {
			c.add("", "ConfigMap", kube.Map(source, "configMapRef"), "name", AsEnvironment, true)
			c.add("", "Secret", kube.Map(source, "secretRef"), "name", AsEnvironment, true)
		}
		for _, variable := range kube.Maps(container, "env") {
			c.add("", "ConfigMap", kube.Map(variable, "valueFrom", "configMapKeyRef"), "name", AsEnvironment, true)
			c.add("", "Secret", kube.Map(variable, "valueFrom", "secretKeyRef"), "name", AsEnvironment, true)
		}
	}
	for _, volume := range kube.Maps(spec, "volumes") {
		c.add("", "PersistentVolumeClaim", kube.Map(volume, "persistentVolumeClaim"), "claimName", AsClaim, false)
		// The scheduler wants every claim, but the kubelet sets up only the volumes that a container mounts.
		if name := kube.Text(volume, "name"); mounted[name] {
			c.volume(volume, bySubPath[name])
		}
	}
	slices.SortStableFunc(c.needs, func(a, b Need) int { return int(a.Use - b.Use) })
	return c.needs
}

func (c *collector) volume(volume map[string]any, readOnce bool) {
	c.add("", "ConfigMap", kube.Map(volume, "configMap"), "name", AsVolume, readOnce)
	c.add("", "Secret", kube.Map(volume, "secret"), "secretName", AsVolume, readOnce)
	for _, source := range kube.Maps(volume, "projected", "sources") {
		c.add("", "ConfigMap", kube.Map(source, "configMap"), "name", AsVolume, readOnce)
		c.add("", "Secret", kube.Map(source, "secret"), "name", AsVolume, readOnce)
	}
	c.add("", "Secret", kube.Map(volume, "csi", "nodePublishSecretRef"), "name", AsVolume, false)
	c.add(ClassGroup, "SecretProviderClass", kube.Map(volume, "csi", "volumeAttributes"), "secretProviderClass", AsVolume, false)
}

// secretsMadeBy lists the Secrets that well-known controllers make from the object.
func secretsMadeBy(o *Object) []string {
	switch o.Kind {
	case "Certificate":
		return []string{kube.Text(o.Fields, "spec", "secretName")}
	case "ExternalSecret":
		return []string{cmp.Or(kube.Text(o.Fields, "spec", "target", "name"), o.Name)}
	case "SealedSecret":
		return []string{o.Name}
	case "SecretProviderClass":
		var names []string
		for _, synced := range kube.Maps(o.Fields, "spec", "secretObjects") {
			names = append(names, kube.Text(synced, "secretName"))
		}
		return names
	}
	return nil
}
