package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helm-shoal/shoal/harness/internal/helm"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/store"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

// object is what was last seen of an object, enough to tell what a new version changes.
type object struct {
	ref      kube.Ref
	watch    kube.Ref
	version  string
	ofChart  bool              // it is neither the harness's nor made by a controller
	content  map[string]string // digests of its top-level fields, or of a Secret's keys
	reported map[string]string // the last status and text of each aspect
}

// observe turns one version of an object into entries. With quiet it only remembers.
func (r *Recorder) observe(watch kube.Ref, o *kube.Object, deleted, quiet bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if watch.Kind == "Event" {
		if !deleted && !quiet {
			r.event(o)
		}
		return
	}
	known, isNew := r.objects[o.GetUID()], false
	if known == nil {
		known, isNew = &object{watch: watch, reported: map[string]string{}}, true
		known.ref = kube.Ref{Type: watch.Type, Namespace: o.GetNamespace(), Name: o.GetName()}
		known.ofChart = !quiet && len(o.GetOwnerReferences()) == 0 && o.GetLabels()[FixtureLabel] == "" && !r.fixtures[known.ref.String()]
		r.objects[o.GetUID()] = known
	}
	if known.version = o.GetResourceVersion(); deleted {
		delete(r.objects, o.GetUID())
		r.deleted[o.GetUID()] = true
	}
	base := timeline.Entry{Type: timeline.State, Object: known.ref.String()}
	if watch.Kind == "Pod" {
		base = r.identify(o).entry(timeline.State)
	}
	report := func(aspect string, e timeline.Entry) {
		if now := e.Status + " " + e.Text; known.reported[aspect] != now {
			if known.reported[aspect] = now; !quiet {
				r.Add(e)
			}
		}
	}
	state := func(aspect, status, text string, warning bool) {
		e := base
		e.Status, e.Text, e.Warning = status, text, warning
		report(aspect, e)
	}

	if kube.Text(o.Object, "type") == string(helm.RecordType) && watch.Kind == "Secret" {
		known.ofChart = false
		report("release", releaseEntry(o, deleted))
		return
	}
	content := r.digests(o)
	if isNew {
		state("exists", "Created", "", false)
	} else if changed := differences(known.content, content); changed != "" && watch.Kind != "Pod" {
		delete(known.reported, "content")
		state("content", "Updated", "changed "+changed, false)
	}
	known.content = content
	if watch.Kind == "Pod" {
		r.podStates(o, state, quiet)
	} else {
		conditions(o, state)
	}
	if deleted {
		state("exists", "Deleted", "", false)
	} else if o.GetDeletionTimestamp() != nil {
		state("exists", "Deleting", strings.Join(o.GetFinalizers(), ", "), false)
	}
}

// stateFunc reports one aspect of an object, if it has changed.
type stateFunc func(aspect, status, text string, warning bool)

func conditions(o *kube.Object, state stateFunc) {
	for _, c := range kube.Conditions(o) {
		text := strings.Trim(c.Reason+": "+c.Message, ": ")
		switch c.Status {
		case "True":
			state(c.Type, c.Type, text, c.Type == "Failed" || c.Type == "Stalled")
		case "False":
			state(c.Type, "Not"+c.Type, text, c.Type == "Ready")
		}
	}
}

func releaseEntry(o *kube.Object, deleted bool) timeline.Entry {
	labels := o.GetLabels()
	e := timeline.Entry{
		Type: timeline.Release, Object: "Release/" + labels["name"], Status: labels["status"],
		Text: "revision " + labels["version"], Warning: labels["status"] == timeline.Failed,
	}
	if deleted {
		e.Status, e.Warning = "removed", false
	} else if secret, err := kube.As[corev1.Secret](o); err == nil {
		e.Text += ", " + helm.Description(secret)
	}
	return e
}

// digests also teaches the redactor a Secret's values. The digests stay in memory.
func (r *Recorder) digests(o *kube.Object) map[string]string {
	content := map[string]string{}
	if o.GetKind() == "Secret" {
		for key, value := range kube.SecretValues(o) {
			r.Secrets.Learn(value)
			content[key] = store.Key(value)
		}
		return content
	}
	for key, value := range o.Object {
		if key != "metadata" && key != "status" {
			data, _ := json.Marshal(value) // it was decoded from JSON
			content[key] = store.Key(string(data))
		}
	}
	return content
}

func differences(before, after map[string]string) string {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	keys = slices.DeleteFunc(keys, func(key string) bool { return before[key] == after[key] })
	slices.Sort(keys)
	return strings.Join(slices.Compact(keys), ", ")
}

// dropAllBut records the deletion of the watch's objects that a new list no longer has.
func (r *Recorder) dropAllBut(watch kube.Ref, alive map[types.UID]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for uid, known := range r.objects {
		if known.watch == watch && !alive[uid] {
			delete(r.objects, uid)
			r.deleted[uid] = true
			r.Add(timeline.Entry{Type: timeline.State, Object: known.ref.String(), Status: "Deleted"})
		}
	}
}

func (r *Recorder) event(o *kube.Object) {
	event, err := kube.As[corev1.Event](o)
	if err != nil {
		r.Faultf("unreadable event: %v", err)
		return
	}
	if event.Reason == markReason {
		r.markSeen[event.Name] = true
		return
	}
	about := event.InvolvedObject
	e := timeline.Entry{
		Type: timeline.Event, Status: event.Reason, Object: fmt.Sprintf("%s/%s", about.Kind, about.Name),
		Text: strings.TrimSpace(event.Message), Warning: event.Type == corev1.EventTypeWarning,
	}
	switch p := r.pods[about.UID]; {
	case p != nil:
		e.Owner, e.Pod = p.owner, p.number
	case about.Kind == "Pod" && about.UID != "":
		r.early[about.UID] = append(r.early[about.UID], e)
		return
	case about.Kind == "ReplicaSet":
		e.Owner = deploymentOf(about.Name)
	}
	r.Add(e)
}

// Existing lists the recorded objects that exist. With ofChart it leaves out what the harness or a controller made.
func (r *Recorder) Existing(ofChart bool) []kube.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	var refs []kube.Ref
	for _, known := range r.objects {
		if known.ofChart || !ofChart {
			refs = append(refs, known.ref)
		}
	}
	slices.SortFunc(refs, func(a, b kube.Ref) int { return strings.Compare(a.String(), b.String()) })
	return refs
}
