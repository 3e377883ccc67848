package snapshot

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

// HideSecrets gives each value of a Secret a stand-in, and hides it wherever else it occurs. Equal values get equal
// stand-ins, so that a change still shows.
func (s *Snapshot) HideSecrets() {
	objects := slices.Clone(s.Objects)
	for _, r := range slices.Concat(s.Records, s.Neighbours) {
		objects = append(objects, r.Objects()...)
	}
	standIns := standIns{}
	for _, o := range objects {
		if o.GetKind() == "Secret" {
			standIns.replaceIn(o)
		}
	}
	for _, o := range objects {
		hideIn(o)
	}
	for i := range s.Records {
		s.Records[i].Description = secret.Hide(s.Records[i].Description)
	}
	for i := range s.Neighbours {
		s.Neighbours[i].Description = ""
	}
	secret.Notice(s.Reported.Error)
	s.Reported.Error = hiddenText(s.Reported.Error)
	for i := range s.Warnings {
		s.Warnings[i].Message = hiddenText(s.Warnings[i].Message)
	}
	for i := range s.Logs {
		secret.Notice(s.Logs[i].Lines)
		s.Logs[i].Lines = secret.HideLine(s.Logs[i].Lines)
	}
}

// WithholdOutput takes out all that a program in the namespace has printed. It is for one whose Secrets are not known.
func (s *Snapshot) WithholdOutput(namespace string) {
	for i, w := range s.Warnings {
		if w.Reason == "Unhealthy" && w.About.Namespace == namespace {
			s.Warnings[i].Message, _, _ = strings.Cut(w.Message, ": ") // which keeps the name of the probe
		}
	}
	isLastWords := func(at kube.Path, _ any) bool { return at.Last() == "terminated" }
	for _, o := range s.Objects {
		if o.GetKind() != "Pod" || o.GetNamespace() != namespace {
			continue
		}
		for _, at := range (kube.Path{}).Search(o.Object, isLastWords) {
			ending, _ := at.In(o.Object)
			if fields, isMapping := ending.(map[string]any); isMapping {
				delete(fields, "message")
			}
		}
	}
}

// standIns has one for each value that has been seen. They are numbered, so none tells anything of its value.
type standIns map[string]string

func (s standIns) replaceIn(o *kube.Object) {
	values := kube.SecretValues(o)
	data := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		secret.Learn(value)
		secret.Notice(value) // it may be a file of settings, of which only the password is quoted
		if s[value] == "" {
			s[value] = fmt.Sprint("replaced-", len(s)+1)
		}
		standIn := s[value]
		if key == corev1.DockerConfigJsonKey || key == corev1.DockerConfigKey {
			standIn = "{}" // the API server demands JSON
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(standIn))
	}
	delete(o.Object, "stringData")
	o.Object["data"] = data
}

// freeText has the keys below which an object may repeat a secret. Elsewhere it has names, which must stay as they are
// even if a Secret holds the same word, as one with a user's name often does.
var freeText = sets.New("value", "values", "valuesObject", "args", "command", "data", "binaryData", "message", "url",
	"repoURL", "parameters", "patch", "httpGet", "volumeAttributes")

func hideIn(o *kube.Object) {
	o.SetManagedFields(nil)
	annotations := kube.Map(o.Object, "metadata", "annotations")
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	for key, value := range annotations {
		if !strings.Contains(key, "helm.sh/") && !strings.Contains(key, "argoproj.io/") {
			annotations[key] = hidden(value, true)
		}
	}
	if o.GetKind() == "Secret" {
		return
	}
	isCustom := !kube.BuiltInGroup(o.GroupVersionKind().Group)
	_, isDeclaration := DeclaredBy(o)
	for key, value := range o.Object {
		isFreeText := freeText.Has(key) || key == "spec" && isCustom && !isDeclaration
		o.Object[key] = hidden(value, isFreeText)
	}
}

// missingName matches how Kubernetes names an object that a pod lacks.
var missingName = regexp.MustCompile(`(?i)(secret|configmap) "[a-z0-9.-]+" not found`)

// hiddenText keeps the name of a missing object, which a key such as secret may have made look like a password.
func hiddenText(text string) string {
	at := missingName.FindStringIndex(text)
	if at == nil {
		return secret.HideKnown(text)
	}
	return secret.HideKnown(text[:at[0]]) + text[at[0]:at[1]] + secret.HideKnown(text[at[1]:])
}

// hidden returns a value of an object's fields with no secret in its free text.
func hidden(value any, isFreeText bool) any {
	switch value := value.(type) {
	case string:
		if isFreeText {
			return hiddenText(value)
		}
	case []any:
		for i, item := range value {
			value[i] = hidden(item, isFreeText)
		}
	case map[string]any:
		for key, field := range value {
			value[key] = hidden(field, isFreeText || freeText.Has(key))
		}
	}
	return value
}
