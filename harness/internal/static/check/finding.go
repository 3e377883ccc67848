package check

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const maxRelated = 20

// Findings words the hits. location is the chart as the user named it.
func (a *Analysis) Findings(location string) []finding.Finding {
	findings := make([]finding.Finding, len(a.Hits))
	templates := &templates{location: location, texts: map[string]string{}}
	for i, hit := range a.Hits {
		f := finding.Finding{
			Rule:     hit.Rule.Name,
			Severity: hit.Severity,
			Object:   hit.Object.String(),
			Template: hit.Object.Template,
			Message:  hit.Message,
			Remedy:   hit.Remedy,
			Scenario: hit.Rule.Scenario,
			Chart:    cmp.Or(a.Name, "-"),
			Helm:     hit.Majors,
			Hit:      i,
		}
		if len(hit.Majors) < len(a.Inputs) {
			f.Message += fmt.Sprintf(" (Helm %d only.)", hit.Majors[0])
		}
		for _, other := range hit.Others[:min(len(hit.Others), maxRelated)] {
			f.Related = append(f.Related, other.String())
		}
		f.File, f.Line = templates.position(hit.Object)
		findings[i] = f
	}
	return findings
}

// templates reads each template of a chart on disk once.
type templates struct {
	location string
	texts    map[string]string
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
	if _, read := t.texts[file]; !read {
		data, _ := plain.ReadFile(file, kube.MaxManifestBytes) // a template that is not there has no text
		t.texts[file] = strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	if t.texts[file] == "" {
		return filepath.ToSlash(filepath.Join(t.location, "Chart.yaml")), 1
	}
	return file, lineOf(o, t.texts[file])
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
