package check

import (
	"context"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

// dueToPostRenderers tells of each hit whether the release has it only with its post-renderers. For that it renders the
// release again without them.
func dueToPostRenderers(ctx context.Context, r change.Request, hits []rule.Hit) []bool {
	isDue := make([]bool, len(hits))
	hasPostRenderers := len(r.Chart.PostRenderers) > 0 || r.Previous != nil && len(r.Previous.PostRenderers) > 0
	if !hasPostRenderers || len(hits) == 0 {
		return isDue
	}
	r.Chart = withoutPostRenderers(r.Chart)
	r.Previous = withoutPostRenderers(r.Previous)
	r.ProbesValues = false
	bare, err := rule.Analyse(ctx, r)
	if err != nil {
		return isDue // nothing then speaks against the chart's own lines
	}
	objects := bare.Owners[0].Install.All()
	for i, hit := range hits {
		// An object with another name there, be it patched or random, cannot be compared.
		isComparable := slices.ContainsFunc(objects, func(o *plan.Object) bool { return o.ID == hit.Object.ID })
		isAboutValue := hit.Value != nil
		isDue[i] = isComparable && !isAboutValue && !slices.ContainsFunc(bare.Hits, hit.IsSame)
	}
	return isDue
}

// withoutPostRenderers gives a copy of a chart, or nil for nil.
func withoutPostRenderers(chart *render.Source) *render.Source {
	if chart == nil {
		return nil
	}
	bare := *chart
	bare.PostRenderers = nil
	return &bare
}
