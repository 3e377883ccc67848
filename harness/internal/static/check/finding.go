package check

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const maxRelated = 20

// placer finds where the user writes an object.
type placer func(*plan.Object) (file string, line int)

func nowhere(*plan.Object) (string, int) { return "", 0 }

// word makes a finding of a hit in the release.
func (o *outcome) word(hit rule.Hit, majors []int, place placer) finding.Finding {
	f := finding.Finding{
		Rule:        hit.Rule.Name,
		Severity:    hit.Severity,
		Object:      hit.Object.String(),
		Namespace:   hit.Object.Namespace,
		Template:    hit.Object.Template,
		Message:     hit.Message,
		Remedy:      hit.Remedy,
		Scenario:    hit.Rule.Scenario,
		Chart:       cmp.Or(o.Chart, "-"),
		Release:     o.Name,
		Declaration: o.Declaration,
		Helm:        majors,
		Reason:      strings.TrimSpace(hit.Object.Annotation(ignorePrefix + string(hit.Rule.Name))),
		Hit:         -1,
	}
	if o.Cluster != "" {
		f.Clusters = []string{o.Cluster}
	}
	for _, other := range hit.Others[:min(len(hit.Others), maxRelated)] {
		f.Related = append(f.Related, other.String())
	}
	f.File, f.Line = place(hit.Object)
	return f
}

// templates reads each template of a chart on disk once.
type templates struct {
	location string // the chart, as the user would name it
	texts    map[string]string
}

func newTemplates(location string) *templates { return &templates{location, map[string]string{}} }

// text is "" for a file that is not there.
func (t *templates) text(file string) string {
	if _, read := t.texts[file]; !read {
		data, _ := plain.ReadFile(file, kube.MaxManifestBytes)
		t.texts[file] = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	return t.texts[file]
}

// position finds an object's template on disk, and in it the line that most likely begins the object. A template that
// is not there, being in an archive or in the previous chart, is placed at Chart.yaml.
func (t *templates) position(o *plan.Object) (file string, line int) {
	if info, err := os.Stat(t.location); err != nil || !info.IsDir() {
		if t.location == "-" && o.Template != "" {
			return o.Template, 1
		}
		return filepath.ToSlash(t.location), max(1, o.Line)
	}
	_, inside, _ := strings.Cut(o.Template, "/")
	file = filepath.ToSlash(filepath.Join(t.location, inside))
	if t.text(file) == "" {
		return filepath.ToSlash(filepath.Join(t.location, "Chart.yaml")), 1
	}
	return file, lineOf(o, t.text(file))
}

// lineOf finds the line that gives the object's kind. Of several objects of that kind, the one that spells out the name
// is meant, and else the first.
func lineOf(o *plan.Object, template string) int {
	text := "\n" + template
	search := strings.Index
	if name := strings.Index(text, "\n  name: "+o.Name+"\n"); name >= 0 {
		text, search = text[:name+1], strings.LastIndex
	}
	for _, quote := range []string{"", `"`, "'"} {
		for _, end := range []string{"\n", " "} {
			if at := search(text, "\nkind: "+quote+o.Kind+quote+end); at >= 0 {
				return 1 + strings.Count(text[:at], "\n")
			}
		}
	}
	return 1
}
