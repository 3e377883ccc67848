package diagnose

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// withOperation adds to the causes in the objects what the state of the deployer's operation has to say.
func (p *patient) withOperation(causes []Cause) []Cause {
	switch {
	case p.via() == scenario.ViaArgoCD:
		return p.withSync(causes)
	case p.latest == nil:
		return p.withoutRecord(causes)
	case p.latest.IsPending():
		return p.withPending(causes)
	case p.latest.Status == snapshot.Uninstalling:
		return append([]Cause{p.uninstalling(causes)}, causes...)
	case p.latest.Status == snapshot.Uninstalled:
		return append([]Cause{p.uninstalled()}, causes...)
	case p.failure() == "":
		return causes
	case len(causes) == 0 && p.via() == scenario.ViaFlux && p.hasSucceeded(): // as after Flux's own rollback
		const message = "Flux's last try has failed, and an earlier revision is running."
		return []Cause{{Rule: Unknown, Object: kube.Name(p.declaration), Message: message, Evidence: p.conditions()}}
	case len(causes) == 0:
		return []Cause{p.failedForNothingSeen()}
	}
	if reported := quote("The deployer's error", p.failure()); !slices.Contains(causes[0].Evidence, reported) {
		causes[0].Evidence = append(causes[0].Evidence, reported)
	}
	return causes
}

// ofRelease starts a cause that is about the release as a whole.
func (p *patient) ofRelease(name finding.Rule, message string) Cause {
	state := fmt.Sprintf("Revision %d is %s since %s",
		p.latest.Revision, p.latest.Status, p.latest.Started.UTC().Format(time.RFC3339))
	return Cause{
		Rule:     name,
		Object:   "Release/" + p.name,
		Certain:  true,
		Message:  message,
		Evidence: []string{quote(state, p.latest.Description)},
	}
}

// withoutRecord is for a release that Flux has not begun, or of which only objects are to be seen.
func (p *patient) withoutRecord(causes []Cause) []Cause {
	if p.isOnlyReported() && len(causes) == 0 {
		return []Cause{{
			Rule:   Unknown,
			Object: "Release/" + p.name,
			Message: "The release has no record and no object to look at. If the install had --atomic or " +
				"--rollback-on-failure, run it without that, so that the failure stays.",
			Evidence: []string{quote("Your error", p.failure())},
		}}
	}
	if p.via() != scenario.ViaFlux || len(causes) > 0 || p.readiness().Status == "True" {
		return causes
	}
	return []Cause{{
		Rule:     Unknown,
		Object:   kube.Name(p.declaration),
		Message:  "The HelmRelease is not ready, and no record of Helm's is to be seen.",
		Evidence: p.conditions(),
	}}
}

const (
	// reaction is far more than a Helm that is alive takes to notice that it has nothing left to wait for.
	reaction = 30 * time.Second
	// longestOperation is three times Helm's usual timeout, for its hooks before, its wait, and its hooks after.
	longestOperation = 15 * time.Minute
)

// withPending tells an operation that is running from one that has died, as far as a cluster can show that. Helm's lock
// has no owner and no heartbeat.
func (p *patient) withPending(causes []Cause) []Cause {
	age := p.Time.Sub(p.latest.Started).Round(time.Second)
	const blocks = " Until its record says otherwise, Helm refuses every upgrade."
	c := p.ofRelease(PendingRelease, "")
	c.Certain = false
	switch {
	case p.via() == scenario.ViaFlux:
		c.Message = fmt.Sprintf("Flux has been at this operation for %s. It takes up no newer commit until that has "+
			"ended or timed out, and clears the record by itself if it has died.", age)
		c.Evidence = append(c.Evidence, p.conditions()...)
	case p.hasDied(causes):
		c.Certain = true
		c.Message = fmt.Sprintf("The Helm that began this operation %s ago has died, since nothing is left that it "+
			"could be waiting for.", age) + blocks
	case age > longestOperation:
		c.Message = fmt.Sprintf("The Helm that began this operation %s ago has most likely died, unless it was given a "+
			"longer timeout.", age) + blocks
		return append([]Cause{c}, causes...)
	default:
		c.Message = fmt.Sprintf("The operation began %s ago, and its Helm may still be at work.", age) + blocks
	}
	isVague := len(causes) > 0 && causes[0].Rule == Unknown
	if isVague || p.isLockReported() {
		return append([]Cause{c}, causes...)
	}
	return append(causes, c)
}

// hasDied reports whether a Helm that is alive would have ended the operation by now.
func (p *patient) hasDied(causes []Cause) bool {
	_, isWaitingInVain := p.endlessWait()
	lastChange := p.latest.Started
	for _, o := range p.parts() {
		if live := p.Find(o.ID); live != nil && o.Kind == "Job" && !kube.Is(live, "Complete") {
			return false // --wait-for-jobs waits for it
		}
		for _, pod := range p.Pods(o.ID) {
			for _, condition := range pod.Status.Conditions {
				if condition.LastTransitionTime.After(lastChange) {
					lastChange = condition.LastTransitionTime.Time
				}
			}
		}
	}
	return len(causes) == 0 && !p.IsBlind && !isWaitingInVain && p.Time.Sub(lastChange) > reaction
}

// endlessWait finds an object that harms nothing, and that --wait waits for in vain.
func (p *patient) endlessWait() (Cause, bool) {
	for _, o := range p.parts() {
		live := p.Find(o.ID)
		if live == nil || o.IsHook {
			continue
		}
		phase := kube.Text(live.Object, "status", "phase")
		lacksAddress := len(kube.Maps(live.Object, "status", "loadBalancer", "ingress")) == 0
		var state string
		switch {
		case o.Kind == "PersistentVolumeClaim" && phase == string(corev1.ClaimPending):
			state = "is not bound, and no pod waits for it"
		case o.Kind == "Service" && kube.Text(live.Object, "spec", "type") == "LoadBalancer" && lacksAddress:
			state = "is a LoadBalancer that has been given no address"
		case o.Kind == "Pod" && phase == string(corev1.PodSucceeded):
			state = "has ended, and so is never ready"
		default:
			continue
		}
		c := Cause{Object: o.String(), Symptom: timeline.Pattern{Helm: timeline.Failed}, workload: o.ID}
		return c.because("misleading-wait", fmt.Sprintf("%s %s. Helm has nothing else to wait for.", o, state)), true
	}
	return Cause{}, false
}

func (p *patient) failedForNothingSeen() Cause {
	if c, isTooEarly := p.cameTooEarly(); isTooEarly {
		c.Evidence = append(c.Evidence, quote("The deployer's error", p.failure()))
		return c
	}
	c, isWaitingInVain := p.endlessWait()
	if !isWaitingInVain {
		c = Cause{
			Rule:    Unknown,
			Object:  "Release/" + p.name,
			Message: "The operation has failed, and nothing is amiss now. Its timeout may have been too short.",
		}
	}
	if p.isOnlyReported() && !isWaitingInVain {
		c.Message = "The release is deployed and nothing is amiss now, so a rollback or a later upgrade has taken the " +
			"evidence away."
	}
	if hook, isNamed := p.partNamedIn(p.failure()); isNamed && hook.IsHook && !isWaitingInVain {
		c.Rule = FailedJob
		c.Object = hook.String()
		c.Message = fmt.Sprintf("The hook %s has failed, and is gone with its log.", hook)
		c.Remedy = "Take hook-failed out of its helm.sh/hook-delete-policy, so that the next failure can be read."
	}
	c.Evidence = []string{quote("The deployer's error", p.failure())}
	return c
}

func (p *patient) uninstalling(causes []Cause) Cause {
	c := p.ofRelease(StuckUninstall, "An uninstall has begun and not ended. Until it has, an upgrade fails with "+
		"\"has no deployed releases\".")
	if len(causes) > 0 {
		c.Object = causes[0].Object
		c.Message += " It has stopped at " + causes[0].Object + "."
	}
	return c
}

func (p *patient) uninstalled() Cause {
	c := p.ofRelease(NothingDeployed, "The release has been uninstalled with its history kept, so an upgrade without "+
		"--install fails with \"has no deployed releases\".")
	for _, hook := range p.latest.Hooks {
		if live := p.Find(snapshot.IDOf(hook.Object)); live != nil && kube.Is(live, "Failed") {
			c.Object = kube.Name(live)
			c.Message += " Its hook " + c.Object + " had failed, and a new install runs that again."
		}
	}
	return c
}
