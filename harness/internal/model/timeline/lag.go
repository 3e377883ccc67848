package timeline

import (
	"regexp"
	"strings"
)

// lag is what a kubelet says when one of the cluster's caches has not caught up with a pod. It then tries again. This
// says nothing of the chart, so it counts only for a pattern that asks for a text.
var lag = regexp.MustCompile(strings.Join([]string{
	// The kubelet's watch of a ConfigMap or a Secret is slow to start, or has ended because the pod is going.
	`failed to sync (configmap|secret) cache`,
	`object "[^"]*"/"[^"]*" not registered`,
	// The node authorizer's graph does not have the pod's binding yet.
	`no relationship found between node '[^']*' and this object`,
	// The cache of NodeRestriction admission has the pod unbound, lacks it, or has an earlier one of that name.
	`node requested token bound to a pod scheduled on a different node`,
	`failed to fetch token: pods? "[^"]*" not found`,
	`the UID in the bound object reference \S+ does not match the UID in record`,
}, "|"))

// IsLag reports whether the entry is such a warning.
func (e Entry) IsLag() bool { return e.Warning && lag.MatchString(e.Text) }
