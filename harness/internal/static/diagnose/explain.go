package diagnose

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

// explain looks behind a symptom. It returns the symptom itself if nothing is behind it.
func (p *patient) explain(symptom Cause) Cause {
	explanations := []func(Cause) (Cause, bool){
		p.byStuckPod, p.byOldPods, p.byDoomedClaim, p.byFinding, p.byOrder, p.byDeletion, p.byMove, p.byUninstall,
		p.byChangedSecret, p.byEmptiedKey, byText,
	}
	for _, by := range explanations {
		if c, isExplained := by(symptom); isExplained {
			return c
		}
	}
	return symptom
}

// because makes a rule of `shoal check` the cause of a symptom.
func (c Cause) because(name finding.Rule, message string) Cause {
	c.Rule = name
	c.Message = message
	if r := rule.Named(name); r != nil {
		c.Remedy = r.Remedy
	}
	return c
}

func (c Cause) becauseOf(hit rule.Hit) Cause {
	c.Rule = hit.Rule.Name
	c.Object = hit.Object.String()
	c.Message = hit.Message
	c.Remedy = hit.Remedy
	return c
}

// isOfProgram reports whether the symptom is what a running program does, for which there can be many reasons.
func (c Cause) isOfProgram() bool {
	return slices.Contains([]finding.Rule{Crash, FailedJob, FailingProbe, Unknown}, c.Rule)
}

// byFinding takes a finding about the same objects, if the cluster shows a sign of its rule.
func (p *patient) byFinding(symptom Cause) (Cause, bool) {
	shown := strings.Join(symptom.Evidence, "\n")
	for _, hit := range p.findings() {
		if !concerns(hit, symptom) {
			continue
		}
		if hit.Rule.ShowsIn(shown) {
			c := symptom.becauseOf(hit)
			c.Certain = symptom.Certain && !symptom.isOfProgram()
			return c, true
		}
	}
	for _, hit := range p.findings() {
		isLikely := symptom.isOfProgram() && hit.Severity != finding.Note && hit.Rule.MayShowIn(p.failure())
		if isLikely && concerns(hit, symptom) {
			c := symptom.becauseOf(hit)
			c.Certain = false
			return c, true
		}
	}
	return Cause{}, false
}

// concerns demands the very object that is missing, where one is.
func concerns(hit rule.Hit, symptom Cause) bool {
	involved := sets.New(hit.Object.String(), hit.Need.String())
	for _, other := range hit.Others {
		involved.Insert(other.String())
	}
	if symptom.lacks.Name != "" {
		return involved.Has(symptom.lacks.String())
	}
	return involved.Has(symptom.workload.String())
}

// byOrder tells of an object that Argo CD has not sent yet, because it waits for what needs that object.
func (p *patient) byOrder(symptom Cause) (Cause, bool) {
	lacks, isOfRelease := p.findPart(symptom.lacks.Kind, symptom.lacks.Name)
	if !isOfRelease || p.via() != scenario.ViaArgoCD || p.hasSucceeded() || p.Find(lacks.ID) != nil {
		return Cause{}, false
	}
	symptom.Evidence = append(symptom.Evidence, p.syncEvidence()...)
	workload, _ := p.findPart(symptom.workload.Kind, symptom.workload.Name)
	if workload.IsHook {
		c := symptom.because("hook-needs-resource",
			fmt.Sprintf("The hook %s needs %s, which Argo CD sends only when that hook has ended.", workload, lacks))
		c.Remedy = rule.Named(c.Rule).SyncRemedy
		return c, true
	}
	message := fmt.Sprintf("%s needs %s, whose later wave waits for it to be healthy.", workload, lacks)
	return symptom.because("wave-deadlock", message), lacks.Wave > workload.Wave
}

// byDeletion tells of an object that the last upgrade has taken away.
func (p *patient) byDeletion(symptom Cause) (Cause, bool) {
	isDropped := p.previous.Find(symptom.lacks) != nil && p.latest.Find(symptom.lacks) == nil
	if !isDropped || !p.Lacks(symptom.lacks) {
		return Cause{}, false
	}
	c := symptom.because("deleted-on-upgrade", fmt.Sprintf("Revision %d no longer has %s, so Helm has deleted it. "+
		"The pods of %s still need it.", p.latest.Revision, symptom.lacks, symptom.workload))
	c.Object = symptom.lacks.String()
	if template := p.previous.Templates[c.Object]; slices.Contains(p.latest.Asking, template) {
		c = c.because("rendered-once", c.Message+" Its template, "+template+", asks what is installed, and seems to "+
			"render it only while it is not there.")
		c.Certain = false
	}
	return c, true
}

// byDoomedClaim tells why Helm has deleted a claim that a pod still needs. The claim may be gone already.
func (p *patient) byDoomedClaim(symptom Cause) (Cause, bool) {
	claim := symptom.lacks
	if symptom.isDeleting {
		claim = symptom.workload
	}
	if claim.Kind != "PersistentVolumeClaim" || p.latest == nil || p.latest.Find(claim) != nil {
		return Cause{}, false
	}
	isReplaced := func(hook snapshot.Hook) bool {
		return snapshot.IDOf(hook.Object) == claim && slices.Contains(hook.Events, "pre-upgrade")
	}
	c := symptom
	switch {
	case p.latest.Revision > 1 && slices.ContainsFunc(p.latest.Hooks, isReplaced):
		c = c.because("unmanaged-dependency", "The claim is a hook, which each upgrade deletes. "+c.Message)
	case p.previous.Find(claim) != nil && symptom.isDeleting:
		c = c.because("deleted-on-upgrade", fmt.Sprintf("Revision %d no longer has the claim as an ordinary object, so "+
			"Helm has deleted it. %s", p.latest.Revision, c.Message))
	default:
		return Cause{}, false
	}
	c.Object = claim.String()
	if symptom.isDeleting {
		c.Remedy = symptom.Remedy + " " + c.Remedy
	}
	return c, true
}

// byEmptiedKey tells of a program that fails, and reads a key which an upgrade seems to have emptied.
func (p *patient) byEmptiedKey(symptom Cause) (Cause, bool) {
	if !symptom.isOfProgram() || symptom.pod == nil || p.previous == nil {
		return Cause{}, false
	}
	for _, hit := range p.findings() {
		if hit.Rule.Name != "emptied-field" || !reads(symptom.pod, hit.Object.Kind, hit.Object.Name) {
			continue
		}
		live := p.Find(snapshot.ID(hit.Object.ID))
		if live != nil && kube.Field(live.Object, hit.Field...) == "" {
			c := symptom.becauseOf(hit)
			c.Certain = false
			c.Message += " The key is empty now, and " + symptom.workload.String() + " reads it."
			return c, true
		}
	}
	return Cause{}, false
}

// reads reports whether a pod names a Secret or a ConfigMap.
func reads(pod *corev1.Pod, kind, name string) bool {
	if kind == "Secret" {
		return slices.Contains(kube.SecretsOf(pod.Spec), name)
	}
	isIt := func(volume corev1.Volume) bool { return volume.ConfigMap != nil && volume.ConfigMap.Name == name }
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, source := range container.EnvFrom {
			if source.ConfigMapRef != nil && source.ConfigMapRef.Name == name {
				return true
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil && from.ConfigMapKeyRef.Name == name {
				return true
			}
		}
	}
	return slices.ContainsFunc(pod.Spec.Volumes, isIt)
}

// byChangedSecret tells of a program that has failed since a Secret of its own has been given another value.
func (p *patient) byChangedSecret(symptom Cause) (Cause, bool) {
	regenerated := rule.Named("regenerated-secret")
	if symptom.pod == nil || !regenerated.ShowsIn(strings.Join(symptom.Evidence, "\n")) {
		return Cause{}, false
	}
	changed := snapshot.ChangedSecrets(symptom.pod, p.previous, p.latest)
	if len(changed) == 0 {
		return Cause{}, false
	}
	c := symptom.because(regenerated.Name, fmt.Sprintf("Revision %d has given %s another value, and what checks "+
		"it seems still to expect that of revision %d.", p.latest.Revision, changed[0], p.previous.Revision))
	c.Object = changed[0].String()
	c.Certain = false
	return c, true
}

// byText takes the rule that the evidence settles by itself. A program may only be passing on another's error.
func byText(symptom Cause) (Cause, bool) {
	settled := rule.SettledBy(strings.Join(symptom.Evidence, "\n"))
	if settled == nil {
		return Cause{}, false
	}
	c := symptom.because(settled.Name, settled.Summary+".")
	c.Certain = !symptom.isOfProgram()
	return c, true
}

// byStuckPod tells of a StatefulSet that has been corrected, and does not replace the pod that is broken.
func (p *patient) byStuckPod(symptom Cause) (Cause, bool) {
	if symptom.workload.Kind != "StatefulSet" {
		return Cause{}, false
	}
	set := p.Find(symptom.workload)
	// Under these, an old pod is meant to stay.
	if set == nil || kube.Text(set.Object, "spec", "updateStrategy", "type") == "OnDelete" || hasPartition(set) {
		return Cause{}, false
	}
	wanted := kube.Text(set.Object, "status", "updateRevision")
	for _, pod := range p.Pods(symptom.workload) {
		has := pod.Labels[appsv1.StatefulSetRevisionLabel]
		if has == wanted || wanted == "" || snapshot.IsSound(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		c := symptom.because(StuckPod, fmt.Sprintf("Pod/%s is still made from an earlier template, and is not ready. "+
			"%s replaces no pod until that one is, so no upgrade or rollback reaches it.", pod.Name, symptom.workload))
		c.Certain = true
		c.Evidence = append(c.Evidence, quote("Pod/"+pod.Name, "its revision is "+has+", and the set's is "+wanted))
		c.Remedy = ""
		c.pod = pod
		return c, true
	}
	return Cause{}, false
}

func hasPartition(statefulSet *kube.Object) bool {
	partition := kube.Field(statefulSet.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
	return partition != nil && fmt.Sprint(partition) != "0"
}
