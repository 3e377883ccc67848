package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/helm"
)

// renderer works in the child. It parses each distinct document once.
type renderer struct {
	Request
	result *Result
	known  map[string]int // place in result.Contents, by text
	size   int
}

func renderAll(r Request) (*Result, error) {
	p := &renderer{Request: r, result: &Result{}, known: map[string]int{}}
	result := p.result
	if r.Previous != nil {
		previous, err := p.open(r.Previous, r.PreviousValues)
		if err == nil {
			result.Previous, err = previous.render(false, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("the previous chart: %w", err)
		}
	}
	chart, err := p.open(r.Chart, r.Values)
	if err != nil {
		return nil, err
	}
	if result.Install, err = chart.render(false, nil); err != nil {
		return nil, err
	}
	result.Name, result.Upgrade = chart.name, result.Install
	if r.Chart.Manifests != nil {
		p.unchecked("regenerated-secret: it takes the chart, to render it twice")
	}
	if chart.varies {
		p.renderUpgrade(chart)
	}
	return result, nil
}

func (p *renderer) renderUpgrade(chart *opened) {
	result, cluster := p.result, p.result.Install
	if p.Previous != nil {
		cluster = result.Previous
	}
	upgrade, err := chart.render(true, cluster)
	if err == nil && !slices.Equal(upgrade, result.Install) {
		result.Upgrade = upgrade
		if p.Previous != nil {
			cluster = upgrade // a Secret that is new in this revision is random once, and rightly
			upgrade, err = chart.render(true, cluster)
		}
		if result.Again = upgrade; err == nil && p.Previous == nil {
			result.Again, err = chart.render(true, cluster)
		}
	}
	if err != nil {
		result.Again = nil
		p.unchecked("what the chart renders on upgrade, which failed: " + err.Error())
	}
}

func (p *renderer) unchecked(what string) {
	if !slices.Contains(p.result.Unchecked, what) {
		p.result.Unchecked = append(p.result.Unchecked, what)
	}
}

// opened is a chart or a stream of manifests, ready to render.
type opened struct {
	name   string
	varies bool // an upgrade may render something else than an install
	render func(upgrade bool, cluster []Document) ([]Document, error)
}

func (p *renderer) open(source *Source, values helm.Values) (*opened, error) {
	if source.Manifests == nil {
		return p.openChart(source, values)
	}
	return &opened{render: func(bool, []Document) ([]Document, error) { return p.stream(source.Manifests) }}, nil
}

var sourceComment = regexp.MustCompile(`(?m)^# Source: (.+?)\r?$`)

// stream reads the output of `helm template`, whose comments name the templates.
func (p *renderer) stream(manifests []byte) ([]Document, error) {
	var documents []Document
	text, template, line := lineEnds.Replace(string(manifests)), "", 1
	for _, content := range split(text) {
		before, after, _ := strings.Cut(text, content)
		line += strings.Count(before, "\n")
		if comment := sourceComment.FindStringSubmatch(content); comment != nil {
			template = comment[1]
		}
		var err error
		d := Document{Template: template, Line: line, InCRDs: inCRDs.MatchString(template) && !strings.Contains(template, "/templates/")}
		if documents, err = p.add(documents, d, content); err != nil {
			return nil, fmt.Errorf("the document that starts at line %d: %w", line, err)
		}
		text, line = after, line+strings.Count(content, "\n")
	}
	if len(documents) == 0 {
		return nil, errors.New("the input holds no manifest; did the command before the pipe fail?")
	}
	return documents, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

var inCRDs = regexp.MustCompile(`(^|/)crds/`)

// split cuts a file into documents as Helm does.
func split(file string) []string {
	parts := releaseutil.SplitManifests(file)
	documents := make([]string, len(parts))
	for i := range documents {
		documents[i] = parts[fmt.Sprintf("manifest-%d", i)]
	}
	return documents
}

// files turns rendered files into documents, in the order of their names.
func (p *renderer) files(documents []Document, files map[string]string, crds bool) ([]Document, error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "NOTES.txt") || strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		for _, content := range split(files[name]) {
			var err error
			if documents, err = p.add(documents, Document{Template: name, InCRDs: crds}, content); err != nil {
				return nil, fmt.Errorf("%s renders bad YAML: %w; `helm template --debug` shows it", name, err)
			}
		}
	}
	return documents, nil
}

// add leaves out a document that holds only comments.
func (p *renderer) add(documents []Document, d Document, content string) ([]Document, error) {
	var known bool
	if d.Content, known = p.known[content]; !known {
		if p.size += len(content); p.size > MaxManifestBytes {
			return nil, errors.New("the manifests pass the limit of 64 MiB")
		}
		data, err := yaml.YAMLToJSON([]byte(content))
		if err != nil {
			return nil, err
		}
		if string(data) == "null" {
			return documents, nil
		} else if data[0] != '{' {
			return nil, errors.New("a document is not a mapping")
		}
		d.Content = len(p.result.Contents)
		p.known[content], p.result.Contents = d.Content, append(p.result.Contents, json.RawMessage(data))
	}
	return append(documents, d), nil
}
