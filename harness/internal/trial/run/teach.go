package run

import (
	"context"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/live/helm"
	"github.com/helm-shoal/shoal/harness/internal/live/rig"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/sys/patience"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

// teach explains the scenarios of the cases, for the results.
func teach(ctx context.Context, cases []scenario.Case) []lesson.Lesson {
	var lessons []lesson.Lesson
	seen := map[*scenario.Scenario]bool{}
	for _, c := range cases {
		if seen[c.Scenario] {
			continue
		}
		seen[c.Scenario] = true
		l := lesson.Of(c.Scenario)
		if !c.Scenario.BuiltIn && l.QuotesCharts() {
			l = l.Hide(hider(ctx, c.Scenario))
		}
		lessons = append(lessons, l)
	}
	return lessons
}

// hider hides the values of the Secrets that a user's charts render, since a lesson quotes those charts. If one of them
// cannot be rendered its secrets are unknown, and nothing is quoted.
func hider(ctx context.Context, s *scenario.Scenario) func(string) string {
	ctx, cancel := context.WithTimeout(ctx, render.DefaultTimeLimit)
	defer cancel()
	secrets, err := patience.Abandon(ctx, func() (*secret.Redactor, error) { return secretsOf(ctx, s) })
	if err != nil {
		return func(string) string { return " (not shown, as it may hold a secret)" }
	}
	return secrets.Text
}

func secretsOf(ctx context.Context, s *scenario.Scenario) (*secret.Redactor, error) {
	secrets := &secret.Redactor{}
	for _, variant := range s.Variants {
		for _, step := range variant.AllSteps() {
			if step.Source() == nil {
				continue
			}
			chart, values := s.Open(*step.Source())
			// A chart's own values may hold a secret too, even where the step replaces it.
			for i, values := range []chartfile.Values{values, {}} {
				rendered, err := helm.Template(ctx, chart, values, step.Source().Release, "default")
				if err != nil && i == 0 {
					return nil, err
				}
				rig.LearnSecrets(secrets, slices.Concat(rendered.Manifests, rendered.Hooks))
			}
		}
	}
	return secrets, nil
}
