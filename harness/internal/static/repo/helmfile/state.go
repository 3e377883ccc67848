package helmfile

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// state is what a helmfile says, as far as it bears on the releases.
type state struct {
	Bases              []string
	Helmfiles          []nested
	Environments       map[string]environment
	Values             []entry
	Repositories       []repository
	Templates          map[string]yaml.Node
	Releases           []yaml.Node
	Namespace          string
	HelmDefaults       settings `yaml:"helmDefaults"`
	MissingFileHandler string   `yaml:"missingFileHandler"`
}

type environment struct {
	Values, Secrets    []entry
	KubeContext        string `yaml:"kubeContext"`
	MissingFileHandler string `yaml:"missingFileHandler"`
}

type repository struct {
	Name, URL string
	OCI       bool
	PlainHTTP bool `yaml:"plainHttp"`
}

// settings are those of a release, which helmDefaults can give for all.
type settings struct {
	Wait, Atomic  *bool
	TakeOwnership *bool  `yaml:"takeOwnership"`
	KubeContext   string `yaml:"kubeContext"`
	PostRenderer  string `yaml:"postRenderer"`
}

func (s settings) or(defaults settings) settings {
	return settings{
		Wait: cmp.Or(s.Wait, defaults.Wait), Atomic: cmp.Or(s.Atomic, defaults.Atomic),
		TakeOwnership: cmp.Or(s.TakeOwnership, defaults.TakeOwnership),
		KubeContext:   cmp.Or(s.KubeContext, defaults.KubeContext),
		PostRenderer:  cmp.Or(s.PostRenderer, defaults.PostRenderer),
	}
}

// entry is the name of a file of values, or the values themselves.
type entry struct {
	file   string
	inline tree.Fields
}

func (e *entry) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&e.file)
	}
	return node.Decode(&e.inline)
}

// nested is a helmfile that another includes.
type nested struct {
	Path   string
	Values []entry
}

func (n *nested) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&n.Path)
	}
	type fields nested
	return node.Decode((*fields)(n))
}

// loader builds the state of one helmfile from its bases and its parts, each rendered with the values of those before.
type loader struct {
	*run
	state
	folder    string
	overrides tree.Fields // from the helmfile that includes this one

	values      tree.Fields
	kubeContext string        // of the environment
	places      []graph.Place // of each of the state's releases
	ofBases     int           // how many of them come from bases
}

var (
	partMark          = regexp.MustCompile(`(?m)^---[ \t]*$`)
	namesEnvironments = regexp.MustCompile(`(?m)^environments:`)
)

// load takes in a file. parents lists the files of which it is a base.
func (l *loader) load(file string, parents []string) error {
	data, err := l.Text(file)
	if l.Reach(file); err != nil || slices.Contains(parents, file) {
		return cmp.Or(err, fmt.Errorf("%s is a base of itself", file))
	}
	l.values = loader4.MergeMaps(l.values, l.overrides)
	line := 0
	for _, text := range partMark.Split(strings.ReplaceAll(string(data), "\r\n", "\n"), -1) {
		text, line = strings.Repeat("\n", line)+text, line+strings.Count(text, "\n") // lines then count from the top
		part, err := l.parse(file, text)
		for i := 0; i < len(part.Bases) && err == nil; i++ {
			err = l.load(path.Join(l.folder, part.Bases[i]), append(parents, file))
		}
		if err == nil {
			err = l.take(part)
		}
		if err != nil {
			return err
		}
		if len(part.Releases) > 0 && len(parents) == 0 {
			l.Releases, l.places = l.Releases[:l.ofBases], l.places[:l.ofBases] // a later part replaces the list
		}
		for _, node := range part.Releases {
			l.Releases, l.places = append(l.Releases, node), append(l.places, placeOf(node, file, text))
		}
		if len(parents) > 0 {
			l.ofBases = len(l.Releases)
		}
	}
	return nil
}

// placeOf finds a release in a text whose lines a template may have moved.
func placeOf(node yaml.Node, file, text string) graph.Place {
	var release struct{ Name string }
	_ = node.Decode(&release) // readReleases says what is wrong with it
	_, releases, _ := strings.Cut(text, "releases:")
	named := regexp.MustCompile(`\bname: *["']?` + regexp.QuoteMeta(release.Name) + `["']?\s`).FindStringIndex(releases)
	if strings.Contains(text, "{{") && named != nil {
		return graph.Place{File: file, Line: 1 + strings.Count(text[:len(text)-len(releases)+named[0]], "\n")}
	}
	return graph.Place{File: file, Line: min(node.Line, 1+strings.Count(text, "\n"))}
}

// parse reads one part. Since version 1 only a .gotmpl file is a template. Before that every file was, and so one that
// is no YAML without rendering is taken for such a file.
func (l *loader) parse(file, text string) (part state, err error) {
	isTemplate := strings.Contains(text, "{{") &&
		(path.Ext(file) == ".gotmpl" || yaml.Unmarshal([]byte(text), &state{}) != nil || olderTemplate.MatchString(text))
	if isTemplate && namesEnvironments.MatchString(text) { // it may use the values that it defines
		var first struct{ Environments map[string]environment }
		draft, _ := l.execute(file, text, l.scope(nil), "missingkey=zero")
		_ = yaml.Unmarshal([]byte(draft), &first) // the second pass says what is wrong
		_ = l.take(state{Environments: first.Environments})
	}
	if isTemplate {
		if text, err = l.render(file, text, nil); err != nil {
			return part, err
		}
	}
	if err := yaml.Unmarshal([]byte(text), &part); err != nil {
		return part, fmt.Errorf("%s: %w", file, err)
	}
	return part, nil
}

// olderTemplate matches an action that only a template of the whole file can have: one that is no part of a quoted
// string, or one that escapes another.
var olderTemplate = regexp.MustCompile("(?m)^[^#\"'\\n]*(: |- |^ *)\\{\\{|\\{\\{ *`")

// take merges a part into the state, but for its releases.
func (l *loader) take(part state) error {
	l.environments.Insert(slices.Collect(maps.Keys(part.Environments))...)
	l.Helmfiles, l.Repositories = append(l.Helmfiles, part.Helmfiles...), append(l.Repositories, part.Repositories...)
	l.Namespace, l.HelmDefaults = cmp.Or(part.Namespace, l.Namespace), part.HelmDefaults.or(l.HelmDefaults)
	l.MissingFileHandler = cmp.Or(part.MissingFileHandler, l.MissingFileHandler)
	if l.Templates == nil {
		l.Templates = map[string]yaml.Node{}
	}
	maps.Copy(l.Templates, part.Templates)

	chosen := part.Environments[l.environment]
	l.kubeContext = cmp.Or(chosen.KubeContext, l.kubeContext)
	defaults, err := l.merge(part.Values, true)
	l.values = loader4.MergeMaps(defaults, l.values)
	for _, e := range slices.Concat(chosen.Values, chosen.Secrets) { // each may use those before it
		values, unreadable := l.merge([]entry{e}, isRequired(chosen.MissingFileHandler))
		l.values, err = loader4.MergeMaps(l.values, values), cmp.Or(err, unreadable)
	}
	l.values = loader4.MergeMaps(l.values, l.overrides)
	return err
}

func isRequired(missingFileHandler string) bool {
	return cmp.Or(missingFileHandler, "Error") == "Error"
}

// merge reads entries of the helmfile's own values.
func (l *loader) merge(entries []entry, required bool) (tree.Fields, error) {
	layers, err := l.layers(entries, nil, required)
	values := chartfile.Values{}
	for _, layer := range layers {
		values.Files = append(values.Files, layer.Data)
	}
	merged, mergeErr := values.Merge(3)
	return merged, cmp.Or(err, mergeErr)
}

var secretReference = regexp.MustCompile(`\b(secret)?ref\+[a-z0-9]+://[^\s"']*`)

// layers reads entries of values. of is the release that they are for, or nil.
func (l *loader) layers(entries []entry, of *releaseScope, required bool) (layers []graph.Layer, err error) {
	add := func(file string, data []byte) {
		data = tree.StandIn(secretReference.ReplaceAll(data, []byte(graph.Unknown)))
		layers = append(layers, graph.Layer{Data: data, File: file})
	}
	for _, e := range entries {
		if e.file == "" {
			data, _ := yaml.Marshal(e.inline) // it came from YAML
			add("", data)
			continue
		}
		files, _ := fs.Glob(l.FS(), path.Join(l.folder, e.file)) // a bad pattern matches nothing
		if len(files) == 0 && required {
			err = cmp.Or[error](err, missingFile(plain.URL(e.file)))
		}
		for _, file := range files {
			data, unreadable := l.Text(file)
			text := string(data)
			if unreadable == nil && path.Ext(file) == ".gotmpl" {
				beside := *l // such a template names other files from its own folder
				beside.folder = path.Dir(file)
				text, unreadable = beside.render(file, text, of)
			}
			if unreadable != nil {
				return nil, unreadable
			}
			add(file, []byte(text))
		}
	}
	return layers, err
}

// missingFile is the error for a file of values that is not there.
type missingFile string

func (m missingFile) Error() string {
	return "the values in " + string(m) + " are not in the repository"
}
