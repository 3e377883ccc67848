package rule

import (
	"context"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/values"
)

// Analysis is what the rules have found in one owner.
type Analysis struct {
	Owners []*change.Owner // the same owner, once for each deployer
	Hits   []Hit           // the most severe first
	Gaps   []finding.Gap
}

// Analyse builds the change, probes its values, and applies the rules.
func Analyse(ctx context.Context, request change.Request) (*Analysis, error) {
	owners, err := change.Build(ctx, request)
	if err != nil {
		return nil, err
	}
	values.Probe(ctx, request, owners)
	return Apply(owners), nil
}

// Apply runs the rules over one owner under each of its deployers. Hits that say the same under several become one.
func Apply(owners []*change.Owner) *Analysis {
	type identity struct {
		rule               *Rule
		namespace, message string
	}
	a := &Analysis{Owners: owners}
	indexOf := map[identity]int{} // in a.Hits
	flaws := knownFlaws{}
	for _, owner := range owners {
		hits, gaps := run(owner, flaws)
		a.Gaps = finding.AddGaps(a.Gaps, gaps...)
		major := owner.Deployer.Traits().Major
		for _, hit := range hits {
			id := identity{rule: hit.Rule, namespace: hit.Object.Namespace, message: hit.Message}
			if _, isKnown := indexOf[id]; !isKnown {
				indexOf[id] = len(a.Hits)
				a.Hits = append(a.Hits, hit)
			}
			known := &a.Hits[indexOf[id]]
			if !slices.Contains(known.Majors, major) {
				known.Majors = append(known.Majors, major)
			}
		}
	}
	mostSevereFirst := func(x, y Hit) int { return y.Severity.Rank() - x.Severity.Rank() }
	slices.SortStableFunc(a.Hits, mostSevereFirst)
	return a
}
