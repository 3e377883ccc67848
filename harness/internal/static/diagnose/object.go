package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// symptoms gives the ordinary cause for each object of the release that is not as it should be.
func (p *patient) symptoms() []Cause {
	var symptoms []Cause
	parts := p.parts()
	for _, claim := range p.doomedClaims() { // those of a StatefulSet are no parts
		parts = append(parts, part{ID: claim})
	}
	for _, o := range parts {
		if c, isAmiss := p.examine(o); isAmiss {
			c.workload = o.ID
			c.Object = cmp.Or(c.Object, o.String())
			symptoms = append(symptoms, c)
		}
	}
	return symptoms
}

func (p *patient) examine(o part) (Cause, bool) {
	live := p.Find(o.ID)
	isFinite := o.Kind == "Job" || o.Kind == "Pod" // these may be gone once they have run
	switch {
	case live == nil:
		return p.missing(o), p.Lacks(o.ID) && !isFinite && p.hasSucceeded() && p.via() != scenario.ViaArgoCD
	case live.GetDeletionTimestamp() != nil && len(live.GetFinalizers()) > 0:
		return p.undeleted(live), true
	case o.Kind == "CronJob" || o.Kind == "PersistentVolumeClaim": // a pod that waits for a claim tells of that
		return Cause{}, false
	case kube.MakesPods(o.Kind):
		return p.examineWorkload(o, live)
	}
	if !kube.BuiltInGroup(o.Group) { // an operator's kind may have pods, and no condition that tells of them
		if c, isAmiss := p.examinePods(o, p.presentPods(o)); isAmiss {
			return c, true
		}
	}
	if reason := kube.Ready(live); reason != nil && !o.IsHook {
		return unknown(reason), true
	}
	return Cause{}, false
}

func unknown(unready error) Cause {
	return Cause{
		Rule:     Unknown,
		Message:  "It is not ready, and the cluster shows no fault. It may still be rolling out.",
		Evidence: []string{quote("Its status", unready.Error())},
	}
}

func (p *patient) missing(o part) Cause {
	return Cause{
		Rule:    MissingObject,
		Certain: true,
		Message: fmt.Sprintf("The release has %s, and the cluster does not. Something else has deleted it, such as "+
			"a person, or the uninstall of another release that had it too.", o),
		lacks: o.ID,
	}
}

func (p *patient) undeleted(live *kube.Object) Cause {
	c := Cause{
		Rule:    Finalizer,
		Certain: p.Time.Sub(live.GetDeletionTimestamp().Time) > usualStart,
		Message: fmt.Sprintf("%s is being deleted, and waits for the controller behind its finalizer %s.",
			kube.Name(live), plain.SeriesOf(live.GetFinalizers())),
		Evidence: []string{quote("Its deletion began", live.GetDeletionTimestamp().UTC().Format(time.RFC3339))},
		Remedy:   "If that controller still runs, its log says why it does not finish.",

		isDeleting: true,
	}
	isOfUninstall := p.latest == nil || p.latest.Status == snapshot.Uninstalling
	if isOfUninstall && p.hasNoPods() {
		c = c.because("stuck-finalizer", c.Message+" If that was a part of the release, the uninstall has removed it first.")
	}
	if live.GetKind() == "PersistentVolumeClaim" {
		c.Rule = Finalizer
		c.Certain = true
		c.Message = kube.Name(live) + " is being deleted. It stays only while a pod uses it, and its volume may go with it."
		c.Remedy = "Copy its data before any pod that uses it is replaced."
	}
	return c
}

func (p *patient) hasNoPods() bool {
	return !slices.ContainsFunc(p.parts(), func(o part) bool { return len(p.Pods(o.ID)) > 0 })
}

// presentPods leaves out those that are going or have been evicted, and all but a Job's last try.
func (p *patient) presentPods(o part) []*corev1.Pod {
	pods := slices.DeleteFunc(p.Pods(o.ID), func(pod *corev1.Pod) bool {
		isEvicted := pod.Status.Phase == corev1.PodFailed && o.Kind != "Job" && o.Kind != "Pod"
		return pod.DeletionTimestamp != nil || isEvicted
	})
	if o.Kind == "Job" && len(pods) > 0 && !p.hasSucceeded() {
		return pods // an earlier try may have a log, where the last has only just begun
	}
	if o.Kind == "Job" {
		return pods[:min(1, len(pods))]
	}
	return pods
}

func (p *patient) examinePods(o part, pods []*corev1.Pod) (Cause, bool) {
	for _, pod := range pods {
		if c, isAmiss := p.examinePod(pod); isAmiss {
			c.pod = pod
			if c.Symptom != (timeline.Pattern{}) {
				c.Symptom.Of = o.String()
			}
			return c, true
		}
	}
	return Cause{}, false
}

// usualStart is how long a pod may take to start, in a release that has long been deployed.
const usualStart = 2 * time.Minute

// isOnlyScaling reports whether a workload is serving, and only has young pods that are not ready, as after a scale-up
// or a drain.
func (p *patient) isOnlyScaling(pods []*corev1.Pod) bool {
	isSettled := p.hasSucceeded() && p.latest != nil && p.Time.Sub(p.latest.Started) > longestOperation
	isOverdue := func(pod *corev1.Pod) bool {
		return !snapshot.IsSound(pod) && p.Time.Sub(pod.CreationTimestamp.Time) > usualStart
	}
	isStarting := func(pod *corev1.Pod) bool { return !snapshot.IsSound(pod) }
	return isSettled && slices.ContainsFunc(pods, snapshot.IsSound) && slices.ContainsFunc(pods, isStarting) &&
		!slices.ContainsFunc(pods, isOverdue)
}

func (p *patient) examineWorkload(o part, live *kube.Object) (Cause, bool) {
	pods := p.presentPods(o)
	unready := kube.Ready(live)
	if o.Kind == "Pod" && len(pods) > 0 && pods[0].Status.Phase == corev1.PodRunning && o.IsHook {
		return p.examineJob(o, live, pods)
	}
	isDone := o.Kind == "Job" && unready == nil || o.Kind == "Pod" && len(pods) > 0 && snapshot.IsSound(pods[0])
	if isDone || kube.Field(live.Object, "spec", "suspend") == true || p.isOnlyScaling(pods) {
		return Cause{}, false
	}
	if c, isAmiss := p.examinePods(o, pods); isAmiss {
		return c, true
	}
	if unready == nil {
		return p.lockedOut(pods)
	}
	if c, isRefused := p.refusedPods(o.ID); isRefused {
		return c, true
	}
	if o.Kind != "Job" {
		return unknown(unready), true
	}
	return p.examineJob(o, live, pods)
}

// lockedOut finds a program that is ready, and whose last line says that its password is refused.
func (p *patient) lockedOut(pods []*corev1.Pod) (Cause, bool) {
	if len(pods) == 0 {
		return Cause{}, false
	}
	log := p.logOf(pods[0])
	return p.byChangedSecret(Cause{Evidence: log[max(0, len(log)-1):], pod: pods[0]})
}

// examineJob takes a Job whose pods show no fault. One that is still running is amiss only as a hook.
func (p *patient) examineJob(o part, live *kube.Object, pods []*corev1.Pod) (Cause, bool) {
	for _, condition := range kube.Conditions(live) {
		if condition.Type == "Failed" && condition.Status == "True" {
			return Cause{
				Rule:     FailedJob,
				Certain:  true,
				Message:  o.String() + " has failed, and no pod is left to say why.",
				Evidence: []string{quote(condition.Reason, condition.Message)},
				Symptom:  timeline.Pattern{State: "Failed", Of: o.String()},
			}, true
		}
	}
	c := Cause{Rule: Unknown, Message: "The hook " + o.String() + " is still running."}
	if len(pods) > 0 {
		c.Evidence = p.logOf(pods[0])
	}
	return c, o.IsHook
}

// refusedPods finds why the API server does not take the workload's pods.
func (p *patient) refusedPods(workload snapshot.ID) (Cause, bool) {
	refusal := p.lastWarning(workload, "FailedCreate")
	for _, child := range p.Children(workload) { // a ReplicaSet says whether it still fails
		for _, condition := range kube.Conditions(child) {
			if condition.Type == "ReplicaFailure" && condition.Status == "True" {
				refusal = condition.Message
			}
		}
	}
	if refusal == "" {
		return Cause{}, false
	}
	c := Cause{
		Rule:     Refused,
		Certain:  true,
		Message:  fmt.Sprintf("The API server refuses the pods of %s.", workload),
		Evidence: []string{quote("FailedCreate", refusal)},
		Symptom:  timeline.Pattern{Event: "FailedCreate"},
	}
	if quota := quotaName.FindStringSubmatch(refusal); quota != nil {
		c.Rule = Quota
		c.Message = fmt.Sprintf("ResourceQuota/%s refuses the pods of %s.", quota[1], workload)
		c.Remedy = "Raise the quota, or have the pods ask for what it allows."
		c.Symptom.Text = "quota"
		if strings.Contains(refusal, "exceeded quota") {
			c.quota = quota[1]
		}
		if p.Lacks(snapshot.ID{Kind: "ResourceQuota", Namespace: workload.Namespace, Name: quota[1]}) {
			return Cause{}, false
		}
	}
	return p.orLack(c, refusal, workload.Namespace), true
}

var quotaName = regexp.MustCompile(`(?:exceeded|failed) quota: ([\w.-]+)`)

// lastWarning gives the message of an object's last event with one of the reasons, or "".
func (p *patient) lastWarning(about snapshot.ID, reasons ...string) string {
	var created time.Time
	if o := p.Find(about); o != nil {
		created = o.GetCreationTimestamp().Time // an earlier object of the name may have had events too
	}
	for _, w := range slices.Backward(p.Warnings) {
		if w.About == about && slices.Contains(reasons, w.Reason) && !w.Last.Before(created) {
			return w.Message
		}
	}
	return ""
}

// notFound matches how the kubelet, the scheduler and the API server say that a pod lacks an object.
var notFound = regexp.MustCompile(
	`(?i)(secret|configmap|serviceaccount|persistentvolumeclaim|SecretProviderClass)(?:\.[\w.-]+)? "([^"]+)" not found`)

// kindsThatPodsNeed goes by the word in such a message.
var kindsThatPodsNeed = map[string]snapshot.ID{
	"secret":                {Kind: "Secret"},
	"configmap":             {Kind: "ConfigMap"},
	"serviceaccount":        {Kind: "ServiceAccount"},
	"persistentvolumeclaim": {Kind: "PersistentVolumeClaim"},
	"secretproviderclass":   {Group: "secrets-store.csi.x-k8s.io", Kind: "SecretProviderClass"},
}

// lackIn reports false for a message that names no missing object.
func lackIn(message, namespace string) (snapshot.ID, bool) {
	match := notFound.FindStringSubmatch(message)
	if match == nil {
		return snapshot.ID{}, false
	}
	id := kindsThatPodsNeed[strings.ToLower(match[1])]
	id.Namespace = namespace
	id.Name = match[2]
	return id, true
}

// orLack makes the cause a missing object, if the message names one.
func (p *patient) orLack(c Cause, message, namespace string) Cause {
	id, isNamed := lackIn(message, namespace)
	if !isNamed {
		return c
	}
	c.Rule = MissingObject
	c.lacks = id
	c.Message = fmt.Sprintf("Its pods need %s, which does not exist.", id)
	c.Remedy = "Create it, or correct its name in the values."
	c.Symptom.Text = `"` + id.Name + `" not found`
	if p.Find(id) != nil {
		c.Certain = false
		c.Message = fmt.Sprintf("Its pods have lacked %s. That is there now, so the next try should succeed.", id)
		c.Remedy = ""
	}
	return c
}
