package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/glob"
)

// arrivalInterval is how often the cluster is asked for a kind that an expectation names and that it does not serve
// yet.
const arrivalInterval = 500 * time.Millisecond

// watchNamedObjects records what the patterns and the expectations speak of, even if a controller creates it. A kind
// whose CRD is not there yet is watched when that has come.
func (s *liveStage) watchNamedObjects(ctx context.Context, patterns []timeline.Pattern) error {
	patterns = slices.Clone(patterns)
	for _, step := range s.Steps {
		if check := step.Check(); check != nil {
			patterns = append(patterns, check.Pattern, *cmp.Or(check.Before, &timeline.Pattern{}))
		}
		if step.Settle != nil { // a pod may make these, and no request through the proxy would start their watch
			for _, object := range append([]string{"ConfigMap/*"}, step.Settle.With...) {
				patterns = append(patterns, timeline.Pattern{State: "*", Of: object})
			}
		}
	}
	for _, p := range patterns {
		served, err := s.watchNamed(p, s.rig.Watch)
		if err != nil {
			return err
		}
		if !served {
			s.background.Go(func() { s.watchOnArrival(ctx, p) })
		}
	}
	return nil
}

func (s *liveStage) watchOnArrival(ctx context.Context, p timeline.Pattern) {
	// The poll ends with the stage. An expectation that needs the watch tries once more, and reports what went wrong.
	_ = wait.PollUntilContextCancel(ctx, arrivalInterval, false, func(context.Context) (bool, error) {
		served, err := s.watchNamed(p, s.rig.WatchNew)
		return served && err == nil, nil
	})
}

// watchNamed starts the watch that a pattern needs, if it needs one. It reports false if the cluster does not serve the
// kind. Cluster-wide objects with no exact name are left to the proxy, since those of other cases would be among them.
func (s *liveStage) watchNamed(p timeline.Pattern, watch func(kube.Ref) error) (served bool, err error) {
	if p.State == "" || p.Kind() == "" {
		return true, nil
	}
	ref, err := s.rig.Locate(p.Of)
	if err == nil && (ref.Namespaced || glob.IsLiteral(ref.Name)) {
		err = watch(ref)
	}
	if errors.Is(err, apiserver.ErrUnknownType) || apierrors.IsNotFound(err) {
		return false, nil
	}
	return true, err
}

// checkVisible fails for a pattern about objects that the case could not have seen, since their absence proves nothing.
func (s *liveStage) checkVisible(p timeline.Pattern) error {
	kind := p.Kind()
	if kind == "" || kind == "Release" {
		return nil
	}
	ref, err := s.rig.Locate(p.Of)
	switch {
	case errors.Is(err, apiserver.ErrUnknownType) && s.Scenario.Mentions(kind):
		return nil // its CRD was never installed, or is gone
	case err == nil && p.State != "" && !ref.Namespaced && !glob.IsLiteral(ref.Name) && !s.Scenario.Mentions(kind):
		return fmt.Errorf("no chart of the scenario makes a %s, and another's is watched only by its exact name", kind)
	}
	return err
}
