package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
)

// refusedAtOnce explains the user's error, if it is one that Helm gives before it stores a revision or sends anything.
func (p *patient) refusedAtOnce() (Cause, bool) {
	reported := p.Reported
	c := Cause{Certain: true, Evidence: []string{quote("Your error", reported.Error)}, isUnrecorded: true}
	switch {
	case reported.InTheWay.Name != "":
		c = p.inTheWay(c, reported.InTheWay)
	case reported.Unserved.Kind != "":
		c = p.unserved(c)
	case recordTooLarge.MatchString(reported.Error):
		c.Object = "Secret/" + recordTooLarge.FindStringSubmatch(reported.Error)[1]
		c = c.because("too-large", "Helm's record of the revision is over the 1 MiB that a Secret may have. It holds the "+
			"manifests, the values and the chart's files.")
	case templateFailed.MatchString(reported.Error):
		c = p.unrendered(c, templateFailed.FindStringSubmatch(reported.Error)[1])
	default:
		return Cause{}, false
	}
	c.Message += " Helm has stopped before it changed anything."
	return c, true
}

var (
	recordTooLarge = regexp.MustCompile(`"(sh\.helm\.release\.v1\.[^"]+)" is invalid: data: Too long`)
	// templateFailed matches the forms of Helm 3 and of Helm 4, and has the template's path.
	templateFailed = regexp.MustCompile(`(?:template: |error at \(|parse error on |: )(\S+/templates/[^\s:]+):`)
	otherRelease   = regexp.MustCompile(`release-name(?:space)?" must equal "[^"]*": current value is "([^"]*)"`)
)

// inTheWay tells whose an object is that Helm may not take over. Only one that is nobody's may be adopted.
func (p *patient) inTheWay(c Cause, id snapshot.ID) Cause {
	c.Object = id.String()
	live := p.Find(id)
	owner := ownerOf(live)
	if match := otherRelease.FindStringSubmatch(p.Reported.Error); live == nil && match != nil {
		owner = "another release (" + match[1] + ")"
	}
	switch {
	case p.Lacks(id) || p.isMarked(live):
		c.Certain = false
		return c.because("ownership-conflict",
			id.String()+" is no longer in the way, so the same command should get past it.")
	case owner != "":
		name := finding.Rule("shared-object")
		if id.Namespace == "" {
			name = "fixed-name"
		}
		return c.because(name, fmt.Sprintf("%s belongs to %s. Do not take it over: it would then be deleted with either.",
			id, owner))
	case id.Kind == "Namespace":
		c = c.because("ownership-conflict", "The chart renders "+id.String()+", which was there before the release.")
		c.Remedy = "Leave the Namespace out of the chart. If the release adopted it, an uninstall would delete all in it."
		return c
	}
	origin := "was made outside the release"
	if live != nil && live.GetAnnotations()[hookAnnotation] != "" {
		origin = "has been left by a hook"
	} else if id.Kind == kube.CRD {
		origin = "has come from a crds/ folder, or from outside Helm"
	}
	c.workload = id
	c = c.because("ownership-conflict", fmt.Sprintf("%s %s, and so lacks Helm's marks of ownership.", id, origin))
	c.Remedy += " Under Helm 4, add --force-conflicts if the chart has other values than the object."
	return c
}

const hookAnnotation = "helm.sh/hook"

// isMarked reports whether Helm takes an object for this release's. The object may be nil.
func (p *patient) isMarked(o *kube.Object) bool {
	if o == nil {
		return false
	}
	name, namespace := snapshot.ReleaseOf(o)
	return name == p.name && namespace == p.namespace && o.GetLabels()[managedBy] == "Helm"
}

const managedBy = "app.kubernetes.io/managed-by"

// ownerOf words who manages an object. It is "" for nobody, and for a nil object.
func ownerOf(o *kube.Object) string {
	if o == nil {
		return ""
	}
	name, namespace := snapshot.ReleaseOf(o)
	manager := o.GetLabels()[managedBy]
	switch owners := o.GetOwnerReferences(); {
	case len(owners) > 0:
		return owners[0].Kind + "/" + owners[0].Name
	case name != "" && namespace != "":
		return fmt.Sprintf("the release %s in the namespace %s", name, namespace)
	case o.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "":
		return "an Application of Argo CD's"
	case o.GetLabels()["kustomize.toolkit.fluxcd.io/name"] != "":
		return "Flux's Kustomization " + o.GetLabels()["kustomize.toolkit.fluxcd.io/name"]
	case manager != "Helm":
		return manager
	}
	return ""
}

// adopt marks one object as the release's, where --take-ownership would take every object of the chart.
func (p *patient) adopt(id snapshot.ID) []Rescue {
	live := p.Find(id)
	if live == nil {
		return nil
	}
	marks := []string{
		"--overwrite", "meta.helm.sh/release-name=" + p.name, "meta.helm.sh/release-namespace=" + p.namespace,
	}
	cost := fmt.Sprintf("First make sure that nothing else relies on %s. Your own command then makes it as the chart "+
		"has it. Under Helm 4 that takes --force-conflicts, if a value differs. From then on an uninstall DELETES it, and "+
		"so does a rollback to an earlier revision", id)
	if id.Kind == kube.CRD {
		cost += ", with every object of its kind"
	} else if holdsData(live) {
		cost += ", with the data"
	}
	return []Rescue{{
		Command: inTurn(p.kubectl("label", id, "--overwrite", managedBy+"=Helm"), p.kubectl("annotate", id, marks...)),
		Cost:    cost + ", unless its template has helm.sh/resource-policy: keep.",
	}}
}

func (p *patient) unserved(c Cause) Cause {
	id, asked, served := p.Reported.Unserved, p.Reported.Asked, p.Reported.Served
	c.Object = strings.TrimSuffix(id.String(), "/")
	switch {
	case served == asked:
		c.Certain = false
		return c.because("unserved-api", fmt.Sprintf("The cluster serves %s of %s now, so the same command should get "+
			"past it.", id.Kind, asked))
	case served != "":
		c = c.because("unserved-api", fmt.Sprintf("%s is of %s, and the cluster serves that kind as %s.",
			c.Object, asked, served))
		c.Remedy = "Write apiVersion: " + served + " in its template."
		if strings.Contains(p.Reported.Error, "current release manifest") {
			c.Remedy += " The stored revision has the old version too, which Helm's plugin mapkubeapis corrects."
		}
		return c
	}
	c = c.because("unserved-api", fmt.Sprintf("The cluster has no kind %s of %s.", id.Kind, asked))
	if !kube.BuiltInGroup(id.Group) {
		c.Remedy = "Install its CRD first. If that is in this chart's templates/, move it to a release of its own, since " +
			"Helm looks up every kind before it sends anything."
	}
	return c
}

// unrendered names the object that the template has given before, if the release has a record.
func (p *patient) unrendered(c Cause, template string) Cause {
	c.Object = "Release/" + p.name
	if p.latest != nil {
		for _, o := range slices.Backward(p.latest.Ordinary) {
			if p.latest.Templates[kube.Name(o)] == template {
				c.Object = kube.Name(o)
			}
		}
	}
	if p.latest != nil && strings.Contains(p.Reported.Error, "nil pointer evaluating") {
		c.Certain = false
		return c.because("reused-values", "The template "+template+" reads a key of a mapping that the values lack. With "+
			"--reuse-values that is so for every mapping that is new in the chart.")
	}
	c = c.because("render-failure", "The template "+template+" does not render with these values.")
	c.Remedy = "Do what the template's message asks for, or correct the template."
	return c
}

// isOnlyReported says that the failure is known from the user's error alone. The history is then as it should be, and
// no rescue may touch it.
func (p *patient) isOnlyReported() bool {
	return p.Reported.Error != "" && !p.isErrorExplained && p.recordedFailure() == ""
}

// isLockReported reports whether the user's error is that of a revision which is pending.
func (p *patient) isLockReported() bool {
	return strings.Contains(p.Reported.Error, "another operation")
}
