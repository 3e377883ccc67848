package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/release"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

// The statuses of a record that Shoal tells apart. The three that are pending have IsPending.
const (
	Deployed       = "deployed"
	Superseded     = "superseded"
	Failed         = "failed"
	PendingInstall = "pending-install"
	Uninstalling   = "uninstalling"
	Uninstalled    = "uninstalled"
)

// Record is one revision of a release, as Helm has stored it.
type Record struct {
	Name, Namespace string
	Revision        int
	Status          string
	Description     string
	Started         time.Time
	// Stored is the Secret or the ConfigMap that holds it.
	Stored ID

	Ordinary []*kube.Object
	Hooks    []Hook
	// Templates gives the path of the template behind each ordinary object, by its Kind/name.
	Templates map[string]string
	// Asking lists the paths of the chart's own templates that ask whether something is installed already.
	Asking []string
	// CRDs gives a digest of the file in the chart's crds folder that defines each kind.
	CRDs map[string]string
	// ServerSide says that Helm 4 has sent it by server-side apply.
	ServerSide bool
}

// Hook is one hook of a revision.
type Hook struct {
	Object    *kube.Object
	Events    []string
	Succeeded bool
}

// IsPending reports whether an operation has begun the revision, and not ended it.
func (r *Record) IsPending() bool { return strings.HasPrefix(r.Status, "pending-") }

// Objects lists the ordinary objects, and then the hooks.
func (r *Record) Objects() []*kube.Object {
	objects := slices.Clone(r.Ordinary)
	for _, hook := range r.Hooks {
		objects = append(objects, hook.Object)
	}
	return objects
}

// Find returns the revision's ordinary object of that identity, or nil. The record may be nil.
func (r *Record) Find(id ID) *kube.Object {
	if r == nil {
		return nil
	}
	for _, o := range r.Ordinary {
		if IDOf(o) == id {
			return o
		}
	}
	return nil
}

// stored is the JSON of a record, which both majors of Helm write.
type stored struct {
	Name, Namespace string
	Version         int
	Info            struct {
		Status, Description string
		LastDeployed        string `json:"last_deployed"` // Helm writes "" for no time
	}
	Chart struct {
		Metadata         struct{ Name string }
		Templates, Files []struct {
			Name string
			Data []byte
		}
	}
	Config   json.RawMessage
	Manifest string
	Hooks    []struct {
		Manifest string
		Events   []string
		LastRun  struct{ Phase string } `json:"last_run"`
	}
	ApplyMethod string `json:"apply_method"`
}

// definedKind matches the kind among the names of a CRD. To decode the CRDs of every revision would take seconds.
// It is too large to compile at the start of every command.
var definedKind = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\bnames:.{0,400}?\bkind: "?(\w+)`)
})

// ReadRecord decodes the Secret or the ConfigMap of a revision. The secrets among its values are hidden from then on.
func ReadRecord(o *kube.Object) (Record, error) {
	payload := kube.Text(o.Object, "data", "release")
	if o.GetKind() == "Secret" {
		payload = kube.SecretValues(o)["release"]
	}
	data, err := release.Unpack([]byte(payload))
	if err != nil {
		return Record{}, err
	}
	var s stored
	if err := json.Unmarshal(data, &s); err != nil {
		return Record{}, err
	}
	values, _ := yaml.JSONToYAML(s.Config) // a release may have none
	secret.Notice(string(values))
	secret.Notice(s.Manifest)

	r := Record{
		Name:        s.Name,
		Namespace:   s.Namespace,
		Revision:    s.Version,
		Status:      s.Info.Status,
		Description: s.Info.Description,
		Stored:      IDOf(o),
		ServerSide:  s.ApplyMethod == "ssa",
	}
	r.Started, _ = time.Parse(time.RFC3339, s.Info.LastDeployed)
	r.Templates = templatesIn(s.Manifest)
	for _, template := range s.Chart.Templates {
		if bytes.Contains(template.Data, []byte("lookup ")) || bytes.Contains(template.Data, []byte(".IsInstall")) {
			r.Asking = append(r.Asking, s.Chart.Metadata.Name+"/"+template.Name)
		}
	}
	r.CRDs = map[string]string{}
	for _, file := range s.Chart.Files {
		if strings.HasPrefix(file.Name, "crds/") {
			for _, match := range definedKind().FindAllSubmatch(file.Data, -1) {
				r.CRDs[string(match[1])] = fmt.Sprintf("%x", sha256.Sum256(file.Data))
			}
		}
	}
	r.Ordinary, err = kube.Decode([]byte(s.Manifest))
	for _, hook := range s.Hooks {
		secret.Notice(hook.Manifest)
		objects, hookErr := kube.Decode([]byte(hook.Manifest))
		err = errors.Join(err, hookErr)
		for _, object := range objects {
			r.Hooks = append(r.Hooks, Hook{Object: object, Events: hook.Events, Succeeded: hook.LastRun.Phase == "Succeeded"})
		}
	}
	return r, err
}

func templatesIn(manifest string) map[string]string {
	templates := map[string]string{}
	documents, _ := kube.Documents([]byte(manifest)) // decoding it says what is wrong
	for _, d := range documents {
		var head metav1.PartialObjectMetadata
		if json.Unmarshal(d.JSON, &head) == nil {
			templates[head.Kind+"/"+head.Name] = d.Source
		}
	}
	return templates
}
