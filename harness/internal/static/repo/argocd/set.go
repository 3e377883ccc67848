package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	jsonpatch "github.com/evanphx/json-patch/v5"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

type setSpec struct {
	GoTemplate        bool
	GoTemplateOptions []string
	Generators        []tree.Fields
	Template          tree.Fields
	TemplatePatch     string
}

// set expands one ApplicationSet.
type set struct {
	*tree.Walk
	setSpec
}

// readSet reads the Applications that an ApplicationSet makes. It is listed itself only if some of them are unknown.
func (r *reader) readSet(parent *graph.Release, o tree.Object) {
	declared := r.declare(parent, o)
	if declared == nil {
		return
	}
	spec, err := tree.Decode[setSpec](o)
	if err != nil {
		declared.Failf("its spec cannot be read: %v", err)
	}
	// Its Applications are in its own namespace, and come when it does.
	maker := &graph.Release{ID: parent.ID, Namespace: declared.ID.Namespace}
	for _, generator := range spec.Generators {
		applications, err := set{r.Walk, spec}.applications(generator)
		if err != nil {
			declared.Failf("%v", err)
		}
		for _, application := range applications {
			application.SetNamespace(declared.ID.Namespace)
			r.readApplication(maker, tree.Object{Object: application, Place: o.Place})
		}
	}
	if declared.Why != "" {
		r.Releases = append(r.Releases, declared)
	}
}

func (s set) applications(generator tree.Fields) ([]*kube.Object, error) {
	all, err := s.generate(generator)
	if err != nil {
		return nil, err
	}
	pattern := loader4.MergeMaps(s.Template, kube.Map(generator, kindOf(generator), "template"))
	var applications []*kube.Object
	for _, params := range all {
		fields, err := s.fill(pattern, params)
		if err == nil && s.TemplatePatch != "" {
			fields, err = s.patch(fields, params)
		}
		if err != nil {
			return applications, fmt.Errorf("its template does not render: %w", err)
		}
		fields["apiVersion"], fields["kind"] = group+"/v1alpha1", applicationKind
		applications = append(applications, &kube.Object{Object: fields})
	}
	return applications, nil
}

// patch applies templatePatch. An Application has no list that is merged by a key, so a merge patch does the same.
func (s set) patch(fields, params tree.Fields) (patched tree.Fields, err error) {
	text, err := s.execute(s.TemplatePatch, params)
	if err != nil || strings.TrimSpace(text) == "" {
		return fields, err
	}
	patch, patchErr := yaml.YAMLToJSON([]byte(text))
	data, err := json.Marshal(fields)
	if err = cmp.Or(patchErr, err); err == nil {
		data, err = jsonpatch.MergePatch(data, patch)
	}
	if err == nil {
		err = json.Unmarshal(data, &patched)
	}
	return patched, err
}

// fill renders each string by itself, as the controller does.
func (s set) fill(fields, params tree.Fields) (filled tree.Fields, failure error) {
	filled, _ = tree.MapStrings(fields, func(text string) string {
		text, err := s.execute(text, params)
		failure = cmp.Or(failure, err)
		return text
	}).(tree.Fields)
	return filled, failure
}

var placeholder = regexp.MustCompile(`\{\{.*?\}\}`)

func (s set) execute(text string, params tree.Fields) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !s.GoTemplate {
		return placeholder.ReplaceAllStringFunc(text, func(tag string) string {
			if value, known := params[strings.TrimSpace(tag[2:len(tag)-2])]; known {
				return fmt.Sprint(value)
			}
			return tag
		}), nil
	}
	t := template.New("").Funcs(functions())
	if slices.Contains(s.GoTemplateOptions, "missingkey=error") {
		t.Option("missingkey=error")
	}
	var out strings.Builder
	_, err := t.Parse(text)
	if err == nil {
		err = t.Execute(&out, params)
	}
	return out.String(), err
}

var functions = sync.OnceValue(func() template.FuncMap {
	all := tree.Functions()
	all["normalize"] = normalised
	all["slugify"] = func(args ...any) string { return normalised(fmt.Sprint(args[len(args)-1])) }
	all["fromYamlArray"] = func(text string) (items []any, err error) {
		err = yaml.Unmarshal([]byte(text), &items)
		return items, err
	}
	return all
})

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

// normalised makes a text fit for the name of an object.
func normalised(text string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-.")
}
