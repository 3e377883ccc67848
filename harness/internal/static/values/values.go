// Package values finds out what a chart makes of the values that it is given: which it ignores, and which it reads
// otherwise than the chart before it.
//
// The templates' text gives the suspects, and renderings with and without each of them decide. A chart that knows all
// the keys that it is given costs no rendering.
package values

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

// Probe fills in the Values of the owners, which are one release under each of the request's deployers. What it cannot
// read or render, it says nothing about.
func Probe(ctx context.Context, r change.Request, owners []*change.Owner) {
	owner := owners[0]
	given, err := r.Values.Merge(owner.Deployer.Traits().Major)
	isChart := r.Chart.Manifests == nil
	if err != nil || !isChart {
		return
	}
	found := change.Values{Given: given}
	hasPreviousChart := owner.Previous != nil && r.Previous.Manifests == nil
	if r.ProbesValues && (len(given) > 0 || hasPreviousChart) {
		p := &prober{lab: newLab(ctx, r, owner), owner: owner, given: given}
		p.fillIn(&found, hasPreviousChart)
	}
	for _, o := range owners {
		o.Values = found
	}
}

// prober looks into the values of one release.
type prober struct {
	*lab
	owner *change.Owner
	given map[string]any
	// before is nil unless the previous revision has another chart.
	now, before *vocabulary
}

func (p *prober) fillIn(found *change.Values, hasPreviousChart bool) {
	files, err := p.request.Renderers.Files(p.ctx, p.request.Chart)
	if err != nil {
		return
	}
	p.now = vocabularyOf(files)
	if p.now == nil {
		return
	}
	p.now.addValues(p.given, top) // one value may read another, through tpl
	if hasPreviousChart {
		previousFiles, _ := p.request.Renderers.Files(p.ctx, p.request.Previous) // it has been rendered
		found.IsSameChart = reflect.DeepEqual(files, previousFiles)
		if !found.IsSameChart {
			p.before = vocabularyOf(previousFiles)
		}
	}

	found.Strays = p.ignored()
	if p.before != nil {
		found.Strays = append(found.Strays, p.misread(found.Strays)...)
		found.ReuseFailure = p.reuseFailure()
		found.NewDefaults = p.newDefaults()
	}
}

// reuseFailure renders as `helm upgrade --reuse-values` does, with the previous chart's defaults in place of the new.
func (p *prober) reuseFailure() string {
	isByHand := p.owner.Deployer.Traits().TakesFlags && !p.request.Declared
	if !isByHand || len(p.now.addedSince(p.before)) == 0 {
		return ""
	}
	earlier, err := p.request.PreviousValues.Merge(p.major)
	if err != nil {
		return ""
	}
	reusing := *p.request.Chart
	reusing.Defaults, _ = json.Marshal(p.before.defaults) // they came from YAML
	_, err = p.render(&reusing, merged(earlier, p.given))
	if err == nil || errors.Is(err, errSpent) {
		return ""
	}
	return secret.Hide(err.Error())
}
