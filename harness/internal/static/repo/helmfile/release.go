package helmfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

type releaseSpec struct {
	settings                                   `yaml:",inline"`
	Name, Namespace, Chart, Version, Condition string

	Labels             map[string]string
	Needs              []string
	Installed          *bool
	InstalledTemplate  string `yaml:"installedTemplate"`
	MissingFileHandler string `yaml:"missingFileHandler"`

	Values, Secrets []entry
	ValuesTemplate  []entry `yaml:"valuesTemplate"`
	Set             []assignment
	SetTemplate     []assignment `yaml:"setTemplate"`
	SetString       []assignment `yaml:"setString"`

	Hooks, Transformers, Dependencies []yaml.Node
	JSONPatches                       []yaml.Node `yaml:"jsonPatches"`
	StrategicMergePatches             []yaml.Node `yaml:"strategicMergePatches"`
}

type assignment struct {
	Name, Value, File string
	Values            []string
}

// readReleases adds the releases of the state, which can need only each other.
func (l *loader) readReleases() {
	var all, installed []*graph.Release
	var specs []releaseSpec
	for i, node := range l.Releases {
		spec, err := l.specOf(node)
		r := &graph.Release{
			ID:    plan.ID{Group: "helmfile", Kind: "Release", Namespace: cmp.Or(spec.Namespace, "default"), Name: spec.Name},
			Place: l.places[i], Cluster: spec.KubeContext, After: slices.Clone(l.earlier),
		}
		r.Name, r.Namespace, all = r.ID.Name, r.ID.Namespace, append(all, r)
		if err != nil {
			r.Failf("%s", l.Brief(err))
		} else if !l.isInstalled(spec) {
			continue
		}
		l.readRelease(r, spec)
		installed, specs = append(installed, r), append(specs, spec)
	}
	for i, r := range installed {
		for _, need := range specs[i].Needs {
			order(r, need, all)
		}
	}
	if len(installed) > 0 {
		l.Group.Releases, l.earlier = append(l.Group.Releases, installed...), nil
	}
	for _, r := range installed {
		l.earlier = append(l.earlier, r.ID)
	}
}

// order takes one of needs, which is written [[context/]namespace/]name.
func order(r *graph.Release, need string, all []*graph.Release) {
	id, namespace := r.ID, path.Base(path.Dir(need))
	if id.Name = path.Base(need); namespace != "." {
		id.Namespace = namespace
	}
	i := slices.IndexFunc(all, func(other *graph.Release) bool { return other.ID == id })
	if i < 0 && namespace == "." {
		i = slices.IndexFunc(all, func(other *graph.Release) bool { return other.Name == id.Name })
	}
	if i < 0 {
		r.Dangling = append(r.Dangling, graph.Dangling{ID: id, Certain: true})
	} else {
		r.After = append(r.After, all[i].ID)
	}
}

// specOf gives a release with what it inherits, and with its templates rendered.
func (l *loader) specOf(node yaml.Node) (spec releaseSpec, err error) {
	fields, err := l.inherited(node, len(l.Templates))
	if err != nil {
		return spec, err
	}
	// A field may use another, such as the name, which may be a template itself.
	for pass := 0; pass < 3 && err == nil; pass++ {
		spec = releaseSpec{}
		var encoded yaml.Node
		if err = errors.Join(encoded.Encode(fields), encoded.Decode(&spec)); err != nil {
			break
		}
		spec.Namespace, spec.settings = cmp.Or(l.Namespace, spec.Namespace), spec.or(l.HelmDefaults)
		spec.KubeContext = cmp.Or(spec.KubeContext, l.kubeContext)
		if pass < 2 {
			err = l.renderFields(fields, spec.scope())
		}
	}
	return spec, err
}

func (s releaseSpec) scope() *releaseScope {
	return &releaseScope{Name: s.Name, Namespace: s.Namespace, Chart: s.Chart, KubeContext: s.KubeContext, Labels: s.Labels}
}

// renderFields renders the fields that may be templates. Values that are written in place are not.
func (l *loader) renderFields(fields tree.Fields, release *releaseScope) (failure error) {
	render := func(text string) string {
		text, err := l.render(release.Name, text, release)
		failure = cmp.Or(failure, err)
		return text
	}
	for _, key := range strings.Fields(`name namespace chart version labels needs secrets kubeContext valuesTemplate
		setTemplate installedTemplate`) {
		fields[key] = tree.MapStrings(fields[key], render)
	}
	values, _ := fields["values"].([]any)
	for i, value := range values {
		if file, isName := value.(string); isName {
			values[i] = render(file)
		}
	}
	return failure
}

// inherited gives the fields of a release or a template, on top of those of the templates that it names.
func (l *loader) inherited(node yaml.Node, depth int) (fields tree.Fields, err error) {
	var own struct {
		Version string // as it is written, for 1.10 is not 1.1
		Inherit []struct {
			Template string
			Except   []string
		}
	}
	if err := errors.Join(node.Decode(&fields), node.Decode(&own)); err != nil || fields == nil {
		return nil, cmp.Or(err, errors.New("it is empty"))
	}
	if own.Version != "" {
		fields["version"] = own.Version
	}
	for _, from := range slices.Backward(own.Inherit) {
		template, known := l.Templates[from.Template]
		if !known || depth == 0 {
			return nil, fmt.Errorf("its template %s is not there, or inherits from itself", from.Template)
		}
		base, err := l.inherited(template, depth-1)
		if err != nil {
			return nil, err
		}
		for key, value := range base {
			list, isList := value.([]any)
			more, _ := fields[key].([]any)
			if _, has := fields[key]; slices.Contains(from.Except, key) || has && !isList {
				continue
			}
			if fields[key] = value; isList {
				fields[key] = slices.Concat(list, more)
			}
		}
	}
	return fields, nil
}

func (l *loader) isInstalled(spec releaseSpec) bool {
	isOff := spec.Condition != "" && kube.Field(l.values, strings.Split(spec.Condition, ".")...) != true
	return !isOff && *cmp.Or(spec.Installed, new(true)) && strings.TrimSpace(spec.InstalledTemplate) != "false"
}

func (l *loader) readRelease(r *graph.Release, spec releaseSpec) {
	waits := *cmp.Or(spec.Wait, new(false)) || *cmp.Or(spec.Atomic, new(false))
	r.Options = deployer.Options{Wait: &waits, TakeOwnership: spec.TakeOwnership}
	l.readChart(r, spec)
	if len(spec.Hooks) > 0 {
		r.Warnf("what the commands of its hooks do, as they are not run")
	}
	changes := slices.Concat(spec.Transformers, spec.Dependencies, spec.JSONPatches, spec.StrategicMergePatches)
	if spec.PostRenderer != "" || len(changes) > 0 {
		r.Warnf("what helmfile adds to its chart or patches in it")
	}

	var err error
	required := isRequired(cmp.Or(spec.MissingFileHandler, l.MissingFileHandler))
	r.Layers, err = l.layers(slices.Concat(spec.ValuesTemplate, spec.Values, spec.Secrets), spec.scope(), required)
	if errors.As(err, new(missingFile)) {
		r.Missf("%v", err)
	} else if err != nil {
		r.Failf("%s", l.Brief(err))
	}
	for _, a := range slices.Concat(spec.SetTemplate, spec.Set) {
		if a.File == "" {
			r.Flags.Set = append(r.Flags.Set, a.String())
		} else if text, err := l.Text(path.Join(l.folder, a.File)); err == nil {
			r.Flags.SetLiteral = append(r.Flags.SetLiteral, a.Name+"="+string(text))
		} else {
			r.Missf("%v", missingFile(a.File))
		}
	}
	for _, a := range spec.SetString {
		r.Flags.SetString = append(r.Flags.SetString, a.String())
	}
	if strings.Contains(fmt.Sprint(r.Flags), graph.Unknown) || slices.ContainsFunc(r.Layers, func(layer graph.Layer) bool {
		return bytes.Contains(layer.Data, []byte(graph.Unknown))
	}) {
		r.Missf("a value is encrypted, or comes from a command, a secret store or the environment")
	}
}

// String is the argument of --set.
func (a assignment) String() string {
	escape := strings.NewReplacer(",", `\,`, "{", `\{`, "}", `\}`).Replace
	if len(a.Values) == 0 {
		return a.Name + "=" + escape(secretReference.ReplaceAllString(a.Value, graph.Unknown))
	}
	items := make([]string, len(a.Values))
	for i, value := range a.Values {
		items[i] = escape(value)
	}
	return a.Name + "={" + strings.Join(items, ",") + "}"
}

func (l *loader) readChart(r *graph.Release, spec releaseSpec) {
	folder := path.Join(l.folder, spec.Chart)
	alias, name, _ := strings.Cut(spec.Chart, "/")
	i := slices.IndexFunc(l.Repositories, func(repo repository) bool { return repo.Name == alias })
	switch {
	case spec.Chart == "":
		r.Failf("it names no chart")
	case strings.HasPrefix(spec.Chart, "oci://"):
		r.Chart = graph.OCI(spec.Chart, spec.Version)
	case strings.Contains(spec.Chart, "://"):
		r.Failf("its chart is at %s, which is no chart repository or registry", plain.URL(spec.Chart))
	case l.IsChart(folder) || path.Ext(folder) == ".tgz" && l.Has(folder):
		r.Chart.Path = folder
	case i >= 0 && l.Repositories[i].OCI:
		r.Chart = graph.OCI("oci://"+strings.TrimPrefix(l.Repositories[i].URL, "oci://")+"/"+name, spec.Version)
		r.Chart.PlainHTTP = l.Repositories[i].PlainHTTP
	case i >= 0:
		r.Chart = graph.Chart{Repository: l.Repositories[i].URL, Name: name, Version: spec.Version}
	case l.Has(folder):
		r.Failf("%s is no chart, and helmfile would make one of its manifests", folder)
	case strings.HasPrefix(alias, ".") || name == "":
		r.Failf("the repository has no chart in %s", folder)
	default:
		r.Chart = graph.Chart{Repository: "@" + alias, Name: name, Version: spec.Version}
	}
}
