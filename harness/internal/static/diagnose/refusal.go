package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/glob"
)

// failure is the deployer's own error for its last operation, or else the one that the user has given, or "".
func (p *patient) failure() string {
	if p.isOnlyReported() {
		return p.Reported.Error
	}
	return strings.Join(strings.Fields(p.recordedFailure()), " ") // Helm breaks its errors into lines
}

func (p *patient) recordedFailure() string {
	switch {
	case p.via() == scenario.ViaArgoCD:
		return p.syncFailure()
	case p.via() == scenario.ViaFlux && p.readiness().Status == "False":
		return p.releaseFailure()
	case p.latest != nil && p.latest.Status == snapshot.Failed:
		return p.latest.Description
	}
	return ""
}

// ofWaiting matches the errors which say only that something did not end well. The objects tell why.
var ofWaiting = regexp.MustCompile(`(?i)` + rule.TimedOut + `|not ready|Job Failed|job \S+ failed|pod \S+ failed|` +
	`backoff limit|stalled resources|context canceled|Operation terminated|waiting for`)

// ofRefusing matches the errors of an API server that has answered, unlike one that could not be reached.
var ofRefusing = regexp.MustCompile(`(?i)invalid|forbidden|denied|conflict|already exists`)

// refusal explains an error with which the deployer or the API server has turned an object down.
func (p *patient) refusal() (Cause, bool) {
	failure := p.failure()
	if p.via() == scenario.ViaFlux && p.readiness().Reason == "DependencyNotReady" {
		return p.brokenDependency(), true
	}
	if p.via() == scenario.ViaFlux && p.readiness().Reason == "SourceNotReady" {
		const message = "Flux does not begin, since it cannot get the chart from its source."
		return Cause{Rule: Refused, Object: kube.Name(p.declaration), Message: message, Evidence: p.conditions()}, true
	}
	if failure == "" || ofWaiting.MatchString(failure) && !strings.Contains(failure, "failed calling webhook") {
		return Cause{}, false
	}
	c := Cause{
		Rule:     Refused,
		Object:   "Release/" + p.name,
		Message:  "The operation has failed with an error for which Shoal knows no cause.",
		Evidence: []string{quote("The deployer's error", failure)},
		Symptom:  timeline.Pattern{Helm: timeline.Failed},
	}
	named, isNamed := p.partNamedIn(failure)
	if isNamed {
		c.Object = named.String()
		c.Certain = ofRefusing.MatchString(failure)
		c.Message = fmt.Sprintf("The operation has failed at %s.", named)
		c.Symptom.Text = named.Name
		c.workload = named.ID
	}
	for _, hit := range p.findings() {
		if p.foretells(hit, failure, named) {
			c = c.becauseOf(hit)
			c.Certain = true
			c.workload = snapshot.ID(hit.Object.ID)
			return c, true
		}
	}
	if stale := rule.Named("crd-not-upgraded"); stale.ShowsIn(failure) && p.bringsChangedCRD(named.Kind) {
		c.Certain = true
		return c.because(stale.Name, fmt.Sprintf("Revision %d has another CRD for %s in crds/, but Helm applies that "+
			"folder only on install. The cluster still has the old one, which refuses %s.",
			p.latest.Revision, named.Kind, named)), true
	}
	if r := rule.SettledBy(failure); r != nil {
		c = c.because(r.Name, r.Summary+".")
	}
	if conflict := applyConflict.FindStringSubmatch(failure); conflict != nil {
		c.Remedy = fmt.Sprintf("To keep what %s has set, leave the field out of the chart or give it the same value. To "+
			"have the chart's value, run your command once with --force-conflicts.", conflict[1])
	}
	return c, true
}

// bringsChangedCRD reports whether the last revision defines a kind in its crds folder, and not as the one before did.
func (p *patient) bringsChangedCRD(kind string) bool {
	return p.latest != nil && p.previous != nil && p.latest.CRDs[kind] != "" &&
		p.latest.CRDs[kind] != p.previous.CRDs[kind]
}

// foretells reports whether the error is the one that a finding expects, of the object that it names if it names one.
func (p *patient) foretells(hit rule.Hit, failure string, named part) bool {
	isExpected := hit.Refusal != "" && glob.Match("*"+hit.Refusal+"*", failure)
	isOfObject := named.Name == "" || concerns(hit, Cause{workload: named.ID})
	return isOfObject && (isExpected || hit.Rule.ShowsIn(failure))
}

// partNamedIn finds the object that an error names first, with its kind.
func (p *patient) partNamedIn(failure string) (part, bool) {
	var named part
	earliest := len(failure)
	for _, o := range p.parts() {
		kind, name := regexp.QuoteMeta(o.Kind), regexp.QuoteMeta(o.Name)
		// These are the forms of the API server, of Helm 3, of Helm 4 and of a wait.
		forms := fmt.Sprintf(`(?i)\b%[1]s\w*(\.[\w.]+)? "?%[2]s("|\s|$)|"%[2]s" with kind %[1]s\b|`+
			`/%[2]s \S+, Kind=%[1]s\b|\b%[1]s/(\S+/)?%[2]s\b`, kind, name)
		if at := regexp.MustCompile(forms).FindStringIndex(failure); at != nil && at[0] < earliest {
			named = o
			earliest = at[0]
		}
	}
	return named, named.Name != ""
}
