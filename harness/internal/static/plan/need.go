package plan

import (
	"cmp"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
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
	data, err := json.Marshal(spec)
	if err == nil {
		o.pod = &corev1.PodSpec{}
		err = json.Unmarshal(data, o.pod)
	}

	if account := o.Account(); account.Name != "default" {
		o.need(Need{Use: AtAdmission}, "", account.Kind, account.Name, nil)
	}
	o.need(Need{Use: AtAdmission}, "scheduling.k8s.io", "PriorityClass", o.Pod().PriorityClassName, nil)
	if o.Pod().RuntimeClassName != nil {
		o.need(Need{Use: AtAdmission}, "node.k8s.io", "RuntimeClass", *o.Pod().RuntimeClassName, nil)
	}
	for _, container := range o.Containers() {
		o.needEnvironment(container)
	}
	for _, volume := range o.Pod().Volumes {
		o.needVolume(volume)
	}
	slices.SortStableFunc(o.Needs, func(a, b Need) int { return int(a.Use - b.Use) })
	return err
}

// need adds a need of the named object, used as how says. An empty name is no need.
func (o *Object) need(how Need, group, kind, name string, optional *bool) {
	how.ID, how.Optional = ID{Group: group, Kind: kind, Name: name}, optional != nil && *optional
	if !kube.ClusterWide(kind) {
		how.Namespace = o.Namespace
	}
	if name != "" {
		o.Needs = append(o.Needs, how)
	}
}

func (o *Object) needEnvironment(container corev1.Container) {
	key := func(key string) Need { return Need{Use: AsEnvironment, ReadOnce: true, Key: key} }
	for _, source := range container.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil {
			o.need(key(""), "", "ConfigMap", ref.Name, ref.Optional)
		}
		if ref := source.SecretRef; ref != nil {
			o.need(key(""), "", "Secret", ref.Name, ref.Optional)
		}
	}
	for _, variable := range container.Env {
		source := cmp.Or(variable.ValueFrom, &corev1.EnvVarSource{})
		if ref := source.ConfigMapKeyRef; ref != nil {
			o.need(key(ref.Key), "", "ConfigMap", ref.Name, ref.Optional)
		}
		if ref := source.SecretKeyRef; ref != nil {
			o.need(key(ref.Key), "", "Secret", ref.Name, ref.Optional)
		}
	}
}

func (o *Object) needVolume(volume corev1.Volume) {
	// The scheduler wants every claim, but the kubelet sets up only the volumes that a container mounts.
	if claim := volume.PersistentVolumeClaim; claim != nil {
		o.need(Need{Use: AsClaim}, "", "PersistentVolumeClaim", claim.ClaimName, nil)
	}
	mounted, bySubPath := o.mounts(volume.Name)
	if !mounted {
		return
	}

	files := Need{Use: AsVolume, ReadOnce: bySubPath}
	if source := volume.ConfigMap; source != nil {
		o.need(files, "", "ConfigMap", source.Name, source.Optional)
	}
	if source := volume.Secret; source != nil {
		o.need(files, "", "Secret", source.SecretName, source.Optional)
	}
	for _, projected := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
		if source := projected.ConfigMap; source != nil {
			o.need(files, "", "ConfigMap", source.Name, source.Optional)
		}
		if source := projected.Secret; source != nil {
			o.need(files, "", "Secret", source.Name, source.Optional)
		}
	}
	if csi := volume.CSI; csi != nil {
		if csi.NodePublishSecretRef != nil {
			o.need(Need{Use: AsVolume}, "", "Secret", csi.NodePublishSecretRef.Name, nil)
		}
		o.need(Need{Use: AsVolume}, ClassGroup, "SecretProviderClass", csi.VolumeAttributes["secretProviderClass"], nil)
	}
}

// mounts reports whether any container mounts the volume, and whether any does so by a subPath.
func (o *Object) mounts(volume string) (mounted, bySubPath bool) {
	for _, container := range o.Containers() {
		for _, mount := range container.VolumeMounts {
			if mount.Name == volume {
				mounted, bySubPath = true, bySubPath || mount.SubPath != "" || mount.SubPathExpr != ""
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

// PodPath is where the object has the spec of its pods.
func (o *Object) PodPath() kube.Path { return kube.PodTemplatePath(o.Kind).To("spec") }

// ContainerPath is where it has the one at that place of Containers.
func (o *Object) ContainerPath(i int) kube.Path {
	if first := len(o.Pod().InitContainers); i >= first {
		return o.PodPath().To("containers").Item(i - first)
	}
	return o.PodPath().To("initContainers").Item(i)
}

// references match the ends of the paths at which a pod names an object of each kind.
var references = map[string]*regexp.Regexp{
	"ConfigMap":             regexp.MustCompile(`configMap(Ref|KeyRef)?\.name$`),
	"Secret":                regexp.MustCompile(`([sS]ecret(Ref|KeyRef)?\.name|secretName)$`),
	"ServiceAccount":        regexp.MustCompile(`serviceAccount(Name)?$`),
	"PersistentVolumeClaim": regexp.MustCompile(`claimName$`),
	"PriorityClass":         regexp.MustCompile(`priorityClassName$`),
	"RuntimeClass":          regexp.MustCompile(`runtimeClassName$`),
	"SecretProviderClass":   regexp.MustCompile(`secretProviderClass$`),
}

// PathsTo lists the fields in which the object's pods name another object.
func (o *Object) PathsTo(other ID) []kube.Path {
	return o.PodPath().Search(o.Fields, func(at kube.Path, value any) bool {
		return value == other.Name && references[other.Kind] != nil && references[other.Kind].MatchString(at.String())
	})
}

// PathOfKey is where a Secret or a ConfigMap has one of its keys.
func (o *Object) PathOfKey(key string) kube.Path {
	for _, mapping := range []string{"stringData", "binaryData"} {
		if kube.Field(o.Fields, mapping, key) != nil {
			return kube.Path{mapping, key}
		}
	}
	return kube.Path{"data", key}
}
