package check

import (
	"cmp"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

const maxRelated = 20

// word makes a finding of a hit in the release. It has no place yet.
func (o *outcome) word(hit rule.Hit, majors []int) finding.Finding {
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
	return f
}
