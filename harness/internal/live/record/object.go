package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/release"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// object is what was last seen of an object, enough to tell what a new version changes.
type object struct {
	ref      kube.Ref
	watch    kube.Ref
	version  string
	deleting bool
	ofChart  bool              // it is neither Shoal's nor made by a controller
	content  map[string]string // digests of its top-level fields, or of a Secret's keys
	reported map[string]string // the last status and text of each aspect
	standing timeline.Entry    // what it would have come to, if nothing changed any more
}

// changes notes what is now said of one aspect of the object, and reports whether that is new.
func (o *object) changes(aspect string, e timeline.Entry) bool {
	before := o.reported[aspect]
	o.reported[aspect] = e.Status + " " + e.Text
	return before != o.reported[aspect]
}

// remember brings the list of existing objects up to date, and reports whether this one is new to it.
func (r *Recorder) remember(watch kube.Ref, o *kube.Object, deleted, quiet bool) (known *object, isNew bool) {
	known, seen := r.objects[o.GetUID()]
	if !seen {
		known = &object{ref: watch.Ref(o.GetNamespace(), o.GetName()), watch: watch, reported: map[string]string{}}
		fixture := o.GetLabels()[kube.FixtureLabel] != "" || r.fixtures[known.ref.String()]
		known.ofChart = !quiet && !fixture && len(o.GetOwnerReferences()) == 0
		r.objects[o.GetUID()] = known
	}
	known.version, known.deleting = o.GetResourceVersion(), o.GetDeletionTimestamp() != nil
	if deleted {
		delete(r.objects, o.GetUID())
		r.deleted[o.GetUID()] = true
	}
	return known, !seen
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

	quiet = quiet || watch.Kind == "Secret" && o.GetName() == timeline.ProxySecret
	known, isNew := r.remember(watch, o, deleted, quiet)
	report := func(aspect string, e timeline.Entry) {
		if known.changes(aspect, e) && !quiet {
			r.Add(e)
		}
	}
	if watch.Kind == "Secret" && kube.Text(o.Object, "type") == string(release.SecretType) {
		known.ofChart = false
		report("release", releaseEntry(o, deleted))
		return
	}

	about := timeline.Entry{Type: timeline.State, Object: known.ref.String()}
	if watch.Kind == "Pod" {
		about = r.identify(o).entry(timeline.State)
	}
	state := func(aspect, status, text string, warning bool) {
		e := about
		e.Status, e.Text, e.Warning = status, text, warning
		report(aspect, e)
	}
	before := known.content
	known.content = r.digests(o)
	if isNew {
		state("exists", "Created", "", false)
	} else if changed := differences(before, known.content); changed != "" && watch.Kind != "Pod" {
		delete(known.reported, "content")
		state("content", "Updated", "changed "+changed, false)
	}

	r.noteStanding(known, o)
	switch {
	case watch.Kind == "Pod":
		r.podStates(o, state, quiet)
	case watch.Kind == "Application" && watch.Group == "argoproj.io":
		applicationStates(o, state)
	default:
		conditions(o, state)
	}
	if deleted {
		state("exists", "Deleted", "", false)
	} else if known.deleting {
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

// applicationStates reports what Argo CD says of an Application, which it does not put into conditions.
func applicationStates(o *kube.Object, state stateFunc) {
	if health := kube.Text(o.Object, "status", "health", "status"); health != "" {
		state("health", health, "", health == "Degraded")
	}
	if sync := kube.Text(o.Object, "status", "sync", "status"); sync != "" {
		state("sync", sync, "", false)
	}
	if operation := kube.Map(o.Object, "status", "operationState"); kube.Text(operation, "phase") == "Running" {
		state("operation", "Syncing", kube.Text(operation, "message"), false)
	}
}

func releaseEntry(o *kube.Object, deleted bool) timeline.Entry {
	labels := o.GetLabels()
	e := timeline.Entry{
		Type:   timeline.Release,
		Object: "Release/" + labels["name"],
		Status: "removed",
		Text:   "revision " + labels["version"],
	}
	if deleted {
		return e
	}
	e.Status, e.Warning = labels["status"], labels["status"] == timeline.Failed
	if secret, err := kube.As[corev1.Secret](o); err == nil {
		record, _ := release.Read(secret) // the labels are enough where it cannot be read
		e.Text += ", " + record.Info.Description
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

// Existing lists the recorded objects that exist.
func (r *Recorder) Existing() []kube.Ref { return r.refs(func(*object) bool { return true }) }

// OfChart is Existing without what Shoal or a controller made.
func (r *Recorder) OfChart() []kube.Ref { return r.refs(func(o *object) bool { return o.ofChart }) }

func (r *Recorder) refs(wanted func(*object) bool) []kube.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	var refs []kube.Ref
	for _, known := range r.objects {
		if wanted(known) {
			refs = append(refs, known.ref)
		}
	}
	return refs
}
