package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// Use is how a pod uses another object. The uses are in the order in which a starting pod meets them.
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
	Key      string // the one key that is read into a variable, or ""
}

// ClassGroup is the API group of SecretProviderClass.
const ClassGroup = "secrets-store.csi.x-k8s.io"

// Required lists, once each, what the object's pods cannot start without.
func (o *Object) Required() []Need {
	var needs []Need
	seen := map[ID]bool{}
	for _, n := range o.Needs {
		if !n.Optional && !seen[n.ID] {
			seen[n.ID] = true
			needs = append(needs, n)
		}
	}
	return needs
}

// Containers lists the init containers and then the others.
func (o *Object) Containers() []corev1.Container {
	return slices.Concat(o.Pod().InitContainers, o.Pod().Containers)
}

// Account is the ServiceAccount that the object's pods run as.
func (o *Object) Account() ID {
	name := cmp.Or(o.Pod().ServiceAccountName, o.Pod().DeprecatedServiceAccount, "default")
	return ID{Kind: "ServiceAccount", Namespace: o.Namespace, Name: name}
}

// readPod fills in Pod and Needs. After an error they hold all that could be read.
func (o *Object) readPod() error {
	spec := kube.Map(o.PodTemplate(), "spec")
	if spec == nil {
		return nil
	}
	var err error
	o.pod, err = decodePod(spec)
	if err != nil {
		o.pod, _ = decodePod(withoutBadQuantities(spec)) // the first error stands for both
	}
	o.readNeeds()
	return err
}

// decodePod goes on past a field of the wrong type, but stops at a bad quantity.
func decodePod(spec map[string]any) (*corev1.PodSpec, error) {
	pod := &corev1.PodSpec{}
	data, err := json.Marshal(spec)
	if err != nil {
		return pod, err
	}
	return pod, json.Unmarshal(data, pod)
}

func (o *Object) readNeeds() {
	pod := o.Pod()
	account := o.Account()
	if account.Name != "default" { // every namespace has that one
		o.addNeed(Need{ID: account, Use: AtAdmission})
	}
	if pod.PriorityClassName != "" {
		priorityClass := ID{Group: "scheduling.k8s.io", Kind: "PriorityClass", Name: pod.PriorityClassName}
		o.addNeed(Need{ID: priorityClass, Use: AtAdmission})
	}
	if pod.RuntimeClassName != nil {
		runtimeClass := ID{Group: "node.k8s.io", Kind: "RuntimeClass", Name: *pod.RuntimeClassName}
		o.addNeed(Need{ID: runtimeClass, Use: AtAdmission})
	}
	for _, container := range o.Containers() {
		o.addEnvironmentNeeds(container)
	}
	for _, volume := range pod.Volumes {
		o.addVolumeNeeds(volume)
	}
	slices.SortStableFunc(o.Needs, func(a, b Need) int { return cmp.Compare(a.Use, b.Use) })
}

// addNeed adds a need in the object's own namespace. One with no name is no need.
func (o *Object) addNeed(n Need) {
	if n.Name == "" {
		return
	}
	if !kube.ClusterWide(n.Kind) {
		n.Namespace = o.Namespace
	}
	o.Needs = append(o.Needs, n)
}

func configMapNamed(name string) ID { return ID{Kind: "ConfigMap", Name: name} }
func secretNamed(name string) ID    { return ID{Kind: "Secret", Name: name} }

func isTrue(field *bool) bool { return field != nil && *field }

func (o *Object) addEnvironmentNeeds(container corev1.Container) {
	const everyKey = ""
	add := func(id ID, key string, optional *bool) {
		o.addNeed(Need{ID: id, Use: AsEnvironment, Optional: isTrue(optional), ReadOnce: true, Key: key})
	}
	for _, source := range container.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil {
			add(configMapNamed(ref.Name), everyKey, ref.Optional)
		}
		if ref := source.SecretRef; ref != nil {
			add(secretNamed(ref.Name), everyKey, ref.Optional)
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if ref := variable.ValueFrom.ConfigMapKeyRef; ref != nil {
			add(configMapNamed(ref.Name), ref.Key, ref.Optional)
		}
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			add(secretNamed(ref.Name), ref.Key, ref.Optional)
		}
	}
}

func (o *Object) addVolumeNeeds(volume corev1.Volume) {
	// The scheduler wants every claim, but the kubelet sets up only the volumes that a container mounts.
	if source := volume.PersistentVolumeClaim; source != nil {
		claim := ID{Kind: "PersistentVolumeClaim", Name: source.ClaimName}
		o.addNeed(Need{ID: claim, Use: AsClaim})
	}
	mounted, bySubPath := o.mounts(volume.Name)
	if !mounted {
		return
	}

	addFiles := func(id ID, optional *bool) {
		o.addNeed(Need{ID: id, Use: AsVolume, Optional: isTrue(optional), ReadOnce: bySubPath})
	}
	if source := volume.ConfigMap; source != nil {
		addFiles(configMapNamed(source.Name), source.Optional)
	}
	if source := volume.Secret; source != nil {
		addFiles(secretNamed(source.SecretName), source.Optional)
	}
	if volume.Projected != nil {
		for _, projected := range volume.Projected.Sources {
			if source := projected.ConfigMap; source != nil {
				addFiles(configMapNamed(source.Name), source.Optional)
			}
			if source := projected.Secret; source != nil {
				addFiles(secretNamed(source.Name), source.Optional)
			}
		}
	}
	if csi := volume.CSI; csi != nil {
		if ref := csi.NodePublishSecretRef; ref != nil {
			o.addNeed(Need{ID: secretNamed(ref.Name), Use: AsVolume})
		}
		if name := csi.VolumeAttributes["secretProviderClass"]; name != "" {
			class := ID{Group: ClassGroup, Kind: "SecretProviderClass", Name: name}
			o.addNeed(Need{ID: class, Use: AsVolume})
		}
	}
}

// mounts reports whether any container mounts the volume, and whether any does so by a subPath.
func (o *Object) mounts(volume string) (mounted, bySubPath bool) {
	for _, container := range o.Containers() {
		for _, mount := range container.VolumeMounts {
			if mount.Name != volume {
				continue
			}
			mounted = true
			if mount.SubPath != "" || mount.SubPathExpr != "" {
				bySubPath = true
			}
		}
	}
	return mounted, bySubPath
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
