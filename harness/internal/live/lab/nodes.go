package lab

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/host/cluster"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// Spread returns the nodes for a case that asks for that many: the main one, and then workers. It is nil if Shoal's
// cluster has too few, or the user's has another number.
func (l *Lab) Spread(count int) []string {
	switch {
	case l.Kind == nil && len(l.all) == count:
		return l.all
	case l.Kind == nil || count > 1+len(l.Workers):
		return nil
	}
	return append([]string{l.Main}, l.Workers[:count-1]...)
}

// confine returns the annotations by which admission sends a namespace's pods to just those nodes. Without any, the
// workers' taint leaves them the main node.
func (l *Lab) confine(ctx context.Context, nodes []string) (map[string]string, error) {
	if !sets.New(l.Workers...).HasAny(nodes...) {
		return nil, nil
	}
	// Such a selector can only ask for one value of a label, so a set of nodes needs a label of its own.
	selector := corev1.LabelHostname + "=" + nodes[0]
	if len(nodes) > 1 {
		label := "shoal.local/set-" + store.Key(nodes...)
		selector = label + "=true"
		for _, node := range nodes {
			ref, err := l.Client.RefTo("Node", "", node)
			if err == nil {
				err = l.Client.Merge(ctx, ref, fmt.Sprintf(`{"metadata":{"labels":{%q:"true"}}}`, label))
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return map[string]string{
		"scheduler.alpha.kubernetes.io/node-selector":      selector,
		"scheduler.alpha.kubernetes.io/defaultTolerations": `[{"key":"` + cluster.WorkerTaint + `","operator":"Exists"}]`,
	}, nil
}
