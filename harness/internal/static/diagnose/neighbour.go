package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
)

// The explanations of this file find the cause in another release, or in one that is gone.

// byMove tells of an object of the release that another release has had too, and has since let go of.
func (p *patient) byMove(symptom Cause) (Cause, bool) {
	if symptom.Rule != MissingObject || p.latest.Find(symptom.lacks) == nil {
		return Cause{}, false
	}
	records := slices.Concat(p.Records, p.Neighbours)
	for _, before := range records {
		hasDropped := func(after snapshot.Record) bool {
			isLater := after.Name == before.Name && after.Namespace == before.Namespace && after.Revision > before.Revision
			return isLater && after.Status == snapshot.Deployed && after.Find(symptom.lacks) == nil &&
				!after.Started.Before(p.latest.Started)
		}
		if before.Name != p.name && before.Find(symptom.lacks) != nil && slices.ContainsFunc(records, hasDropped) {
			c := symptom.because("moved-object", fmt.Sprintf("The release %s has had %s too. Its upgrade has dropped "+
				"that, and so has deleted it for both.", before.Name, symptom.lacks))
			c.Evidence = append(c.Evidence, fmt.Sprintf("Revision %d of %s has it, and a later one does not.",
				before.Revision, before.Name))
			return c, true
		}
	}
	return Cause{}, false
}

// cameTooEarly tells of an operation that has failed while its pods lacked what another release has made since.
func (p *patient) cameTooEarly() (Cause, bool) {
	for _, o := range p.parts() {
		for _, symptom := range p.pastSymptoms(o.ID) {
			live := p.Find(symptom.lacks)
			if live == nil {
				continue
			}
			if maker, _ := snapshot.ReleaseOf(live); maker != "" && maker != p.name {
				symptom.Object = o.String()
				return symptom.because("unordered-release", fmt.Sprintf("%s needs %s, which the release %s has made too "+
					"late for this operation. It is there now.", o, symptom.lacks, maker)), true
			}
		}
	}
	return Cause{}, false
}

// isLeftByUninstall reports whether an object is a post-delete hook that has not completed, and may be the release's.
func isLeftByUninstall(o *kube.Object, release string) bool {
	instance := o.GetLabels()["app.kubernetes.io/instance"]
	return o.GetKind() == "Job" && strings.Contains(o.GetAnnotations()[hookAnnotation], "post-delete") &&
		!kube.Is(o, "Complete") && cmp.Or(instance, release) == release
}

// byUninstall tells of such a hook whose pods lack an object.
func (p *patient) byUninstall(symptom Cause) (Cause, bool) {
	if !slices.Contains(p.leftHooks, symptom.workload) || symptom.lacks.Name == "" {
		return Cause{}, false
	}
	symptom.Certain = false // no record says whose hook it is
	return symptom.because("hook-needs-resource", fmt.Sprintf("The post-delete hook %s needs %s, and runs only when the "+
		"uninstall has deleted all the release's objects.", symptom.workload, symptom.lacks)), true
}

func (p *patient) abandonHook(id snapshot.ID) []Rescue {
	return []Rescue{{
		Command: p.kubectl("delete", id),
		Cost:    "First make sure that it is this release's. Its clean-up has not run, so you must do that work by hand.",
	}}
}
